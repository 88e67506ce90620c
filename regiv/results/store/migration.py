"""Reading what earlier formats stored. Nothing on disk is rewritten."""

from regiv.results.store.columns import band_column, parse_column


def column_name(column: str, version: int) -> str:
    """In format 1 a band's name alone said what it was."""
    family, name, end = parse_column(column)
    if version > 1 or family != "band":
        return column
    of = "derivative" if name.startswith("derivative") else "curve"
    kind = "pointwise" if name.endswith("pointwise") else "uniform"
    return band_column(name, of, kind, end)
