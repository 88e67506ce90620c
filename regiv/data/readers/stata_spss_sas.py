"""Stata, SPSS and SAS files, with their labels."""

import functools
import re
from pathlib import Path

import pandas as pd

from regiv.data.columns import VALUE_LABELS, VARIABLE_LABELS, typed
from regiv.data.dates import period_starts
from regiv.data.header import Header
from regiv.data.readers.selection import Wanted, check_size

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
# pyreadstat knows how each program stores a date, but only some of the formats that say that a column is one.
_STATA = {"date": r"%-?t?d.*", "datetime": r"%-?t[cC].*"}
_SPSS = {"date": r"([AEJS]?DATE|MOYR|QYR|WKYR)[\d.]*", "datetime": r"(DATETIME|YMDHMS)[\d.]*"}
_SAS = {
    "date": r"(DATE|DAY|MONTH|YEAR|QTR|MONYY|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?"
    r"|MONNAME|YYMON|JULIAN|WEEKDAT[EX]|WORDDAT[EX]|NLDATE|[BE]8601DA|IS8601DA)[\d.]*",
    "datetime": r"(DATETIME|DATEAMPM|DTDATE|DTMONYY|NLDATM|[BE]8601D[TNZ]|IS8601D[TNZ])[\d.]*",
}
_DATE_FORMATS = {"read_dta": _STATA, "read_sav": _SPSS, "read_por": _SPSS}


def read(path: Path, wanted: Wanted, encoding: str | None) -> pd.DataFrame:
    import pyreadstat

    name = READERS[path.suffix.lower()]
    reader = functools.partial(
        getattr(pyreadstat, name), str(path), **({"encoding": encoding} if encoding else {})
    )
    _, about = reader(metadataonly=True)
    names = [about.column_names[position] for position in wanted.positions(Header(about.column_names))]
    check_size((about.number_rows or 0) * len(names))
    formats = {name: about.original_variable_types.get(name) or "" for name in names}
    dates = {
        f"extra_{kind}_formats": [own for own in formats.values() if re.fullmatch(pattern, own)]
        for kind, pattern in _DATE_FORMATS.get(name, _SAS).items()
    }
    frame = pd.DataFrame(reader(usecols=names, **dates)[0][names].apply(typed))
    for name in names:
        if period := _STATA_PERIOD.match(formats[name]):
            frame[name] = period_starts(1960, frame[name], period[1])
        elif about.readstat_variable_types[name] == "float" and frame[name].dtype == float:
            frame[name] = frame[name].astype("float32")
    frame.attrs = {
        VARIABLE_LABELS: {name: label for name in names if (label := about.column_names_to_labels.get(name))},
        VALUE_LABELS: {name: labels for name in names if (labels := about.variable_value_labels.get(name))},
    }
    return frame
