"""Fits Y = phi(Z) + U, with E[U | W] = 0, to a CSV, Stata, Excel or Parquet file.

examples:
  regiv fit engel.csv y=food z=logexp w=logwages controls=[nkids] at=[4.75,5.5,6.25]
  regiv fit spectra.csv y=fat 'z=x_*' test=new_spectra.csv
  regiv fit survey.dta y=wage z=educ w=distance weights=wt cluster=village

columns (a name, a list such as [a,b], or a pattern such as x_*):
  y=                 the outcome
  z=                 one or two regressors; three or more enter linearly, as a vector or a curve
  w=                 the instruments, numeric or text; left out, z is exogenous
  controls=          exogenous, and entering linearly
  categorical=       instruments or controls whose numbers are only labels
  weights=           sampling weights
  cluster=           rows with one value may depend on each other
  time=              the order of a time series

settings:
  at=[...]           where to report phi; [[a,b],[c,d]] for two regressors
  grid=[...]         where a curve's columns are observed; by default 1, 2, ...
  quadrature=        sum or trapezoid over that grid; by default consecutive whole numbers are summed
  lags=N|auto        how many neighbouring rows of a time series may depend on each other
  test=FILE          write predictions.csv for that file's rows
  roughness=M        the bound on the root mean square of phi'' that bands rest on; by default inferred
  estimator=         guided for one or two regressors, linear_iv for a few, tikhonov for a curve
  lipschitz=C        add the set estimate
  tuning=  operator=         for the spectral filters; either alone means estimator=tikhonov
  level=0.95  band=honest  out=results/fit
  sheet=NAME  decimal=,  encoding=cp1252      for files that need them

Prints a summary, and writes summary.txt, curve.csv, identification.csv, fit.pdf and fit.png."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from regiv.applied.coding import numbers
from regiv.applied.fit import fit
from regiv.applied.names import Header
from regiv.applied.reading import read
from regiv.applied.result import Fit
from regiv.cli import arguments
from regiv.core.validation import InputError
from regiv.experiments import points
from regiv.options import composing
from regiv.results import drawing
from regiv.results.files import as_csv, check_writable
from regiv.results.outputs import Outputs

_ROLES = ("y", "z", "w", "controls", "weights", "cluster", "time")
_OWN = ("at", "grid", "quadrature", "lags")
_READING = ("sheet", "decimal", "encoding")
_FILES = ("curve.csv", "identification.csv", "summary.txt", "fit.pdf", "fit.png")


def _columns(frame: pd.DataFrame, wanted: Sequence[str]) -> pd.DataFrame:
    return frame.iloc[:, Header(list(frame.columns)).positions(wanted)]


def main(items: Sequence[str]) -> int:
    given = arguments.parse(
        "fit",
        items,
        __doc__,
        word="FILE y=COLUMN z=COLUMN [w=COLUMN]",
        text=(*_ROLES, *_READING, "categorical", "test", "out"),
        keys=(*_OWN, "estimator", "tuning", "operator", "band", "level", "roughness", "lipschitz"),
    )
    if len(given.words) != 1 or not (given.names("y") and given.names("z")):
        raise InputError(
            "give one file and its columns, as in `regiv fit data.csv y=food z=logexp w=logwages`"
        )
    out = Path(given.text.get("out", "results/fit")).expanduser()
    inputs = [Path(path).expanduser() for path in [given.words[0], given.text.get("test")] if path]
    written = [(out / name).resolve() for name in (*_FILES, *["predictions.csv"] * ("test" in given.text))]
    for path in inputs:
        if path.resolve() in written:
            raise InputError(f"out={out} would overwrite {path}; choose another folder")
    reading: dict[str, Any] = {key: given.text[key] for key in _READING if key in given.text}
    frame = read(given.words[0], [name for role in _ROLES for name in given.names(role)], **reading)
    data = {role: _columns(frame, given.names(role)) for role in _ROLES if given.names(role)}
    for role in ("z", "w", "controls"):
        if role in data and data["y"].columns[0] in data[role]:
            raise InputError(f"{role}={given.text[role]} includes the outcome, {data['y'].columns[0]}")
    places, overrides = points.split(given.overrides, *(f"{key}=" for key in _OWN))
    with composing.session() as composer:
        if any(item.startswith("estimator.") for item in overrides):
            overrides.insert(0, f"estimator={'guided' if data['z'].shape[1] <= 2 else 'linear_iv'}")
        (point,) = composer.expand(overrides)
        settings = composer.single_values(places) | {
            key: point.config[key] for key in ("level", "roughness", "lipschitz")
        }
        # Those that were not named are left to `fit`, whose defaults depend on the data.
        named = {item.partition("=")[0].partition(".")[0] for item in overrides}
        settings |= {group: points.part(point, group) for group in named & {"estimator", "tuning", "band"}}
        settings["operator"] = points.operator(
            composer, point, lambda: "covariance" if data["z"].shape[1] > 2 else "conditional"
        )
    check_writable(out)
    categorical = list(_columns(frame, given.names("categorical")).columns)
    result = fit(**{**data, **settings}, categorical=categorical)
    summary, found, outputs = result.summary(), result.identification, Outputs(out)
    if "test" in given.text:
        predictions, remark = _predict(result, inputs[1], data, reading)
        outputs.add("predictions.csv", as_csv(predictions))
        summary += f"\n\n{remark}"
    spectrum = pd.DataFrame({"singular_value": found.singular_values, "noise_level": found.noise_levels})
    outputs.add("curve.csv", as_csv(result.curve))
    outputs.add("identification.csv", as_csv(spectrum))
    outputs.add("summary.txt", summary + "\n")
    drawing.save(result.plot(), outputs.under("fit"))
    outputs.commit(inputs)
    print(f"{summary}\n\nThe curve and its figure are in {out}")
    return 0


def _predict(
    result: Fit, path: Path, data: dict[str, pd.DataFrame], reading: dict[str, Any]
) -> tuple[pd.DataFrame, str]:
    names = {role: list(data[role].columns) for role in ("y", "z", "controls") if role in data}
    test = read(path, names["z"] + names.get("controls", []), optional=names["y"], **reading)
    controls = _columns(test, names["controls"]) if "controls" in names else None
    prediction = result.predict(_columns(test, names["z"]), controls)
    remark = f"Predicted {np.isfinite(prediction).sum():,} of the {len(test):,} rows of {path.name}"
    if Header(list(test.columns)).find(names["y"][0]):
        errors = pd.Series(numbers(_columns(test, names["y"]))[:, 0] - prediction)
        remark += f"; RMSE {(errors**2).mean() ** 0.5:.4g}"
    return pd.DataFrame({"prediction": prediction, str(test.index.name): test.index}), f"{remark}."
