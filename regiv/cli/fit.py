"""Estimates the curve phi in Y = phi(Z) + U, where the instrument W satisfies E[U | W] = 0.

The file may be CSV, Stata, SPSS, SAS, Excel or Parquet.

examples, for files that have these columns:
  regiv fit engel.csv y=food z=logexp w=logwages 'controls=[nkids]' 'at=[4.75,5.5,6.25]'
  regiv fit spectra.csv y=fat 'z=x_*' test=new_spectra.csv
  regiv fit survey.dta 'y=log(wage)' z=educ w=distance 'where=age < 65' weights=wt cluster=village
  regiv fit panel.csv y=quantity z=price w=cost 'absorb=[shop,year]' cluster=shop shape=decreasing

columns (a name, an expression such as exper**2, a pattern such as x_*, or a list such as [a,b]):
  y=                 the outcome
  z=                 the regressors; three or more enter linearly, or with model=nonparametric up to ten
  w=                 the instruments, numeric or text; left out, z is exogenous
  controls=          exogenous, and entering linearly
  absorb=            fixed effects, however many levels they have
  categorical=       instruments or controls whose numbers are only labels
  weights=           sampling weights
  cluster=           rows with one value may depend on each other
  time=              the order of a time series

settings:
  where=CONDITION    use only the rows where it holds
  at=[...]           where to report phi; [[a,b],[c,d]] for two regressors
  grid=[...]         where a curve's columns are observed; by default 1, 2, ...
  quadrature=        sum or trapezoid over that grid; by default consecutive whole numbers are summed
  lags=N|auto        how many neighbouring rows of a time series may depend on each other
  test=FILE          write predictions.csv for that file's rows; beyond the data only with extrapolate=true
{specification}
  out=results/fit
  sheet=NAME  decimal=,  encoding=cp1252  dayfirst=true      for files that need them

In a shell, quote any setting that has brackets, a star or a space.

The default estimator is guided for a nonparametric model, linear_iv for a linear one, and tikhonov for a
functional one or where tuning= or operator= is given.

Prints a summary, and writes summary.txt, table.tex, fit.pdf, fit.png, curve.pdf, and curve.csv, effects.csv,
diagnostics.csv, identification.csv and sensitivity.csv."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from regiv.cli import arguments
from regiv.core.validation import InputError, check_choice
from regiv.data.columns import numbers
from regiv.data.header import Header
from regiv.data.readers.formats import read_columns
from regiv.experiments import sweep_points
from regiv.fitting.effects import as_frame
from regiv.fitting.fit import fit
from regiv.fitting.points import as_rows, outside_the_data
from regiv.fitting.result import Fit
from regiv.options import composing
from regiv.pipeline.defaults import default_operator, model_of
from regiv.pipeline.specification import OF_A_FIT, VALUES, Specification
from regiv.reporting.outputs import Outputs
from regiv.reporting.plots import drawing
from regiv.results.store.files import as_csv, check_writable

_ROLES = ("y", "z", "w", "controls", "absorb", "weights", "cluster", "time")
_OWN = ("at", "grid", "quadrature", "lags", "extrapolate", "dayfirst")
_READING = ("sheet", "decimal", "encoding")
_TABLES = ("curve.csv", "effects.csv", "diagnostics.csv", "identification.csv", "sensitivity.csv")
_FILES = (*_TABLES, "table.tex", "summary.txt", "fit.pdf", "fit.png", "curve.pdf")


def _settings(given: arguments.Arguments, regressors: int) -> dict[str, Any]:
    """Parts that were not named are left to `fit`, whose defaults depend on the data."""
    own, overrides = sweep_points.split(given.overrides, *(f"{key}=" for key in (*_OWN, *VALUES)))
    named = {item.partition("=")[0].partition(".")[0] for item in overrides}
    with composing.session() as composer:
        settings = composer.single_values(own)
        model = model_of(Specification(model=settings.get("model")), regressors)
        if any(item.startswith("estimator.") for item in overrides):
            overrides.insert(0, f"estimator={'linear_iv' if model.has_coefficients else 'guided'}")
        (point,) = composer.expand(overrides)
        settings |= {group: sweep_points.part(point, group) for group in named - {"operator"}}
        settings["operator"] = sweep_points.operator(composer, point, lambda: default_operator(model))
    return settings


def _tables(result: Fit) -> list[pd.DataFrame]:
    found = result.identification
    spectrum = pd.DataFrame({"singular_value": found.singular_values, "noise_level": found.noise_levels})
    return [
        result.curve,
        as_frame([*result.own_effects, *result.linear_slopes]),
        result.diagnostics,
        spectrum,
        result.sensitivity,
    ]


def main(items: Sequence[str]) -> int:
    given = arguments.parse(
        "fit",
        items,
        text=(*_ROLES, *_READING, "categorical", "where", "test", "out"),
        keys=(*_OWN, *OF_A_FIT),
    )
    if len(given.words) != 1 or not (given.names("y") and given.names("z")):
        raise InputError(
            "give one file and its columns, as in `regiv fit data.csv y=food z=logexp w=logwages`"
        )
    out = Path(given.text.get("out", "results/fit")).expanduser()
    inputs = [Path(path).expanduser() for path in [given.words[0], given.text.get("test")] if path]
    written = [
        (out / name).resolve() for name in (*_FILES, *(["predictions.csv"] if "test" in given.text else []))
    ]
    for path in inputs:
        if path.resolve() in written:
            raise InputError(f"out={out} would overwrite {path}; choose another folder")
    reading: dict[str, Any] = {key: given.text[key] for key in _READING if key in given.text}
    roles: dict[str, Any] = {role: names for role in _ROLES if (names := given.names(role))}
    where = given.text.get("where")
    data = read_columns(
        inputs[0], [*(name for own in roles.values() for name in own), *filter(None, [where])], **reading
    )
    header = Header(list(data.columns))
    settings = _settings(given, sum(1 if header.expression(z) else len(header.find(z)) for z in roles["z"]))
    extrapolate = settings.pop("extrapolate", False)
    check_choice("extrapolate", extrapolate, [False, True])
    if extrapolate and "test" not in given.text:
        raise InputError("extrapolate= is for the rows of test=; nothing bounds phi beyond the data")
    check_writable(out)
    result = fit(**roles, **settings, data=data, where=where, categorical=given.names("categorical"))

    summary, outputs = result.summary(), Outputs(out)
    if "test" in given.text:
        predictions, remark = _predict(result, inputs[1], reading, extrapolate)
        outputs.add("predictions.csv", as_csv(predictions))
        summary += f"\n\n{remark}"
    for name, table in zip(_TABLES, _tables(result), strict=True):
        outputs.add(name, as_csv(table))
    outputs.add("table.tex", result.table().latex())
    outputs.add("summary.txt", summary + "\n")
    drawing.save(result.plot(), outputs.under("fit"))
    outputs.add("curve.pdf", drawing.render(result.plot(alone=True), "pdf"))
    outputs.commit(inputs)
    print(f"{summary}\n\nThe tables and the figure are in {out}")
    return 0


def _predict(result: Fit, path: Path, reading: dict[str, Any], extrapolate: bool) -> tuple[pd.DataFrame, str]:
    variables, chosen = result.variables, result.variables.roles
    test = read_columns(
        path, chosen.sources("z") + chosen.sources("controls"), chosen.sources("y"), **reading
    )
    z = as_rows(test, variables)
    outside = np.zeros(len(z), dtype=bool)
    if not result.model.has_coefficients:
        outside |= outside_the_data(z, variables).any(axis=1)
    z = z if extrapolate else np.where(outside[:, None], np.nan, z)
    prediction = result.predict(z, test if variables.controls else None, extrapolate)
    remark = f"Predicted {np.isfinite(prediction).sum():,} of the {len(test):,} rows of {path.name}"
    if count := int(outside.sum()):
        fate = "extrapolated" if extrapolate else "left empty (see extrapolate=)"
        remark += f"; {count:,} outside the data's range {'is' if count == 1 else 'are'} {fate}"
    if all(map(Header(list(test.columns)).named, chosen.sources("y"))):
        errors = pd.Series(numbers(chosen.again("y", test))[:, 0] - prediction)
        remark += f"; RMSE {(errors**2).mean() ** 0.5:.4g}"
    return pd.DataFrame({"prediction": prediction, str(test.index.name): test.index}), f"{remark}."
