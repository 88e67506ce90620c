"""The names of stored columns."""

import subprocess
import sys

import pytest

from regiv.results.store import columns, migration


@pytest.mark.parametrize("name", ["beta", "a:b", "metric:x:lower", "x:"])
def test_a_name_is_stored_as_the_format_says_and_read_back_whole(name):
    stored = {
        "alpha": None,
        columns.functional_column(name, "se"): f"functional:{name}:se",
        columns.band_column(name, "curve", "uniform", "lower"): f"band:{name}:curve:uniform:lower",
        columns.band_column(name, "curve", "uniform", "upper"): f"band:{name}:curve:uniform:upper",
        columns.test_column(name): f"test:{name}:p_value",
        columns.metric_column(name): f"metric:{name}",
    }
    assert list(stored)[1:] == list(stored.values())[1:]
    for family in ("functional", "test", "metric"):
        assert columns.names_in(stored, family) == [name]
    assert columns.band_names(stored) == [(name, "curve", "uniform")]
    assert migration.column_name(f"band:{name}:lower", 1) == f"band:{name}:curve:uniform:lower"


def test_a_worker_names_columns_without_pandas_or_pyarrow():
    code = "import sys, regiv.results.store.columns; print({'pandas', 'pyarrow'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
