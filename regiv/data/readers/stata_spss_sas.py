"""Stata, SPSS and SAS files, with their labels."""

import re
from pathlib import Path

import pandas as pd

from regiv.data.dates import period_starts
from regiv.data.header import Header
from regiv.data.readers.selection import Wanted, check_size
from regiv.data.stata_labels import OF_VALUES, OF_VARIABLES

READERS = {
    ".dta": "read_dta",
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}
# Stata counts these from 1960, and pyreadstat leaves them as numbers.
_STATA_PERIOD = re.compile(r"%-?t([wmqh])")


def read(path: Path, wanted: Wanted) -> pd.DataFrame:
    import pyreadstat

    reader = getattr(pyreadstat, READERS[path.suffix.lower()])
    _, about = reader(str(path), metadataonly=True)
    names = [about.column_names[position] for position in wanted.positions(Header(about.column_names))]
    check_size((about.number_rows or 0) * len(names))
    frame, about = reader(str(path), usecols=names)
    for name in names:
        if period := _STATA_PERIOD.match(about.original_variable_types.get(name) or ""):
            frame[name] = period_starts(1960, frame[name], period[1])
    frame = wanted.tidied(frame[names])
    frame.attrs = {
        OF_VARIABLES: {name: label for name in names if (label := about.column_names_to_labels.get(name))},
        OF_VALUES: {name: labels for name in names if (labels := about.variable_value_labels.get(name))},
    }
    return frame
