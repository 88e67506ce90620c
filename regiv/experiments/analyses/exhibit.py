"""What an analysis produces."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from regiv.results.layout import Layout, standard_tables
from regiv.results.summary import CellSummary
from regiv.results.table import Table


class Exhibit(NamedTuple):
    name: str
    """The stem of the tables' files."""
    tables: list[Table]
    figures: dict[str, Figure]
    frame: pd.DataFrame | None = None
    """The CSV file, where it is not the first table."""


def nothing_to_compare(name: str, cells: Sequence[CellSummary]) -> Exhibit:
    """For an experiment whose settings were swept to where its theory says nothing."""
    return Exhibit(name, standard_tables(cells, Layout()), {})
