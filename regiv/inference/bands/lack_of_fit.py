"""Whether a regression's residuals have structure that is too fine for its splines, such as a jump or cycles.

The rows are put in order of z and cut into 64, 32 and 16 bins of equal size. Each pair of neighbouring bins
gives a Haar wavelet, the difference of their residuals' sums, with its sandwich variance. The statistic is
the sum of the squared t-ratios. The fit has taken up some of them, so the chi-square level is an upper bound.
"""

from collections.abc import Iterator

import numpy as np
import scipy

from regiv.core.blocks import blocks
from regiv.core.grids import Array
from regiv.core.ranking import Ranking
from regiv.core.sample import as_columns
from regiv.core.stacking import common
from regiv.inference.fitted import Fitted

_BIN_COUNTS, _FEWEST_ROWS_A_BIN = (16, 32, 64), 10
_LEVEL = 1e-4
# Residuals below this share of the variance of y are no noise, but the error of the splines or of rounding.
_LEAST_NOISE = 1e-4


def lacks_fit(fitted: Fitted) -> bool:
    """For one exogenous regressor. An instrument would smooth such structure away."""
    problem, sample = fitted.problem, fitted.features.sample
    counts = [count for count in _BIN_COUNTS if count * _FEWEST_ROWS_A_BIN <= problem.n]
    if not (counts and fitted.features.exogenous and sample.regressor_count == 1):
        return False
    finest = (Ranking(as_columns(sample.z)[..., 0]).share_below(0) * counts[-1]).astype(int)
    # The wavelets' values in each of the finest bins.
    wavelets = np.hstack(
        [np.kron(np.eye(count // 2), [[1], [-1]]).repeat(counts[-1] // count, axis=0) for count in counts]
    )
    totals, sizes = np.zeros((2, *sample.y.shape[:-1], wavelets.shape[1]))

    def scores() -> Iterator[Array]:
        for part, rows in zip(problem.parts, problem.rows(), strict=True):
            residuals = sample.weigh(fitted.residuals(rows)[..., None], part)
            for piece in blocks(residuals.shape[-2], wavelets.shape[1]):
                signs = wavelets[finest[part][..., piece]]
                block = residuals[..., piece, :] * signs
                totals[:] += block.sum(axis=-2)
                sizes[:] += np.count_nonzero(signs, axis=-2)
                yield block

    variances = (
        problem.errors.variances(scores()) + _LEAST_NOISE * sample.y.var(axis=-1, keepdims=True) * sizes
    )
    statistic = np.divide(totals**2, variances, out=np.zeros_like(totals), where=sizes > 0).sum(axis=-1)
    return bool(common(statistic > scipy.special.chdtri(np.count_nonzero(sizes, axis=-1), _LEVEL)))
