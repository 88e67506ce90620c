"""What `exhibit=` names, and what it makes."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple, Protocol

import pandas as pd
from matplotlib.figure import Figure

from regiv.reporting.presentation import Presentation
from regiv.reporting.tables.standard import standard_tables
from regiv.reporting.tables.table import Table
from regiv.results.measures.summary import CellSummary
from regiv.results.results import Results


class Exhibit(NamedTuple):
    """Several `tables`, and `figures` by the names of their files.

    name: of the tables' files. frame: the CSV file, where it is not the first table.
    """

    name: str
    tables: Sequence[Table] = ()
    figures: Mapping[str, Figure] = MappingProxyType({})
    frame: pd.DataFrame | None = None


class ExhibitMaker(Protocol):
    """What `exhibit=` names. From the `results` it makes a `Table`, a matplotlib figure or an `Exhibit`."""

    def make(self, results: Results) -> Exhibit | Table | Figure: ...


def nothing_to_compare(name: str, cells: Sequence[CellSummary]) -> Exhibit:
    """For an experiment whose settings were swept to where its theory says nothing."""
    return Exhibit(name, standard_tables(cells, Presentation()))
