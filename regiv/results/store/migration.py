"""Reading what earlier formats stored. Nothing on disk is rewritten."""

import re

_FORMAT_1_BAND = re.compile(r"band:(?P<name>.*):(?P<end>lower|upper)")


def column_name(name: str, version: int) -> str:
    """In format 1 a band's name alone said what it was."""
    band = _FORMAT_1_BAND.fullmatch(name) if version == 1 else None
    if band is None:
        return name
    of = "derivative" if band["name"].startswith("derivative") else "curve"
    kind = "pointwise" if band["name"].endswith("pointwise") else "uniform"
    return f"band:{band['name']}:{of}:{kind}:{band['end']}"
