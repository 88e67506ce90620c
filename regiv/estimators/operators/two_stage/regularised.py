"""A first stage for very many instruments, which may be more than there are rows.

Those that stand out one by one are fitted whole, as in post-selection IV (Belloni, Chen, Chernozhukov and
Hansen 2012). All the others enter by a ridge regression, as in Hansen and Kozbur (2014), whose penalty is
that of the largest marginal likelihood. So it suits a few strong instruments as well as many faint ones.
"""

from collections.abc import Iterator

import numpy as np
import scipy

from regiv.core.grids import Array
from regiv.estimators.operators.two_stage import constants
from regiv.estimators.operators.two_stage.columns import Columns
from regiv.inference.covariance import errors_of


def _selected(loadings: Array, z: Array, rows: float) -> Array:
    """An orthonormal basis of the instruments that forward selection takes.

    `loadings` has a column for each instrument and `z` one for each regressor of unit variance, both in an
    orthonormal basis of all the instruments.
    """
    basis, left, unexplained = np.empty((len(loadings), 0)), loadings.copy(), np.ones(z.shape[1])
    tail = constants.SELECTION_LEVEL / (2 * loadings.shape[1] * z.shape[1])
    while (degrees := rows - basis.shape[1] - 1) > rows / 2 and basis.shape[1] < len(loadings):
        sizes = np.linalg.norm(left, axis=0)
        gains = (z.T @ left / np.where(sizes > constants.MAIN_TOLERANCE**0.5, sizes, np.inf)) ** 2
        squared_t = degrees * gains / np.maximum(unexplained[:, None] - gains, constants.COLLINEAR_VARIANCE)
        best = int(squared_t.max(axis=0).argmax())
        if squared_t.max() < scipy.special.stdtrit(degrees, tail) ** 2:
            break
        direction = left[:, best] / sizes[best]
        basis, unexplained = np.column_stack([basis, direction]), unexplained - gains[:, best]
        left -= np.outer(direction, direction @ left)
    return basis


def _design_effect(columns: Columns) -> float:
    """By what factor dependence among the rows raises the noise in the first stage's coefficients."""
    errors, linear = errors_of(columns.sample), slice(1, 1 + columns.regressors.dimension)
    if not errors.dependent:
        return 1.0

    def scores(regressor: int) -> Iterator[Array]:
        for x, b in map(columns.__getitem__, columns.sample.parts(columns.width)):
            yield x[:, linear][:, regressor, None] * b

    effects = [
        errors.variances(scores(regressor)).sum() / sum(np.sum(block**2) for block in scores(regressor))
        for regressor in range(columns.regressors.dimension)
    ]
    return float(max(*effects, 1))


def regularised_root(columns: Columns) -> Array:
    """The root of the smoother, for `FirstStage`."""
    sample, regressors = columns.sample, columns.regressors
    z = columns.standardised(columns.cross[:, 1 : 1 + regressors.dimension])
    z = z / np.sqrt(columns.covariance.diagonal()[1 : 1 + regressors.dimension])
    rows: float = len(sample.y) - columns.controls.count - sample.absorbed_count
    # Dependent rows count for fewer, or a cluster's shock would pass for the effect of its instruments.
    rows = rows / _design_effect(columns)
    main = _selected(columns.loadings, z, min(rows, errors_of(sample).degrees))
    left = columns.loadings - main @ (main.T @ columns.loadings)
    sizes, finer = np.linalg.eigh(left @ left.T)
    sizes, finer = sizes[main.shape[1] :], finer[:, main.shape[1] :]
    if not len(sizes):
        return columns.standardised(main)

    # Direction j explains about (1 + ratio_j) times its share of noise. The noise's variance is profiled out.
    unexplained = 1 - np.sum((main.T @ z) ** 2, axis=0)
    squares = (finer.T @ z)[:, unexplained > constants.EXOGENOUS_TOLERANCE] ** 2
    beyond = np.maximum(unexplained[unexplained > constants.EXOGENOUS_TOLERANCE] - squares.sum(axis=0), 0)
    ratios = constants.RIDGE_RATIOS[:, None] * np.maximum(sizes, 0) / max(sizes.mean(), constants.TINY)
    shares = ratios / (1 + ratios)
    noises = np.maximum((1 - shares) @ squares + beyond, constants.TINY)
    deviances = squares.shape[1] * np.log1p(ratios).sum(axis=1) + (rows - main.shape[1]) * np.log(noises).sum(
        axis=1
    )
    # A fit with more degrees of freedom would be mostly each row's own z.
    best = np.where(shares.sum(axis=1) <= rows / 2, deviances, np.inf).argmin()
    return columns.standardised(np.hstack([main, finer * np.sqrt(shares[best])]))
