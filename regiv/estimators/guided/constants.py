"""The constants of the guided estimator. docs/methods/constants.md says how much each one matters.

Those of the three priors were chosen by simulation on the stress cells, the six designs of the literature
and DeepGMM's. None comes from theory. The knots are placed by `EVENNESS`, of the conditional operator.
"""

import numpy as np

# The prior on the nonlinear part.

# Splines of unit roughness give the k-th smoothest function a variance of about k^-4. The prior raises that
# to this power.
DECAY = 1.25
# The skewness of z is measured between the quantiles at plus and minus this normal score.
SKEW_SCORE = 1.5
# Functions of log z have the weight min(sigma / FULL_SKEW, 1)^SKEW_POWER, for the sigma of a lognormal that
# is as skewed as z.
FULL_SKEW = 0.8
SKEW_POWER = 2.0
# The prior standard deviation of the first cosine in log z, over that of log z itself.
LOG_COSINE_SD = 1.5

# The prior of the control-function regression.

# The variances of the smoothest function, over that of y. All are equally likely.
SCALES = 10 ** np.arange(-4, 3.5, 0.5)
# The variance of gamma: for the normal scores of z over that of y, and for the rest over the noise's.
SCORES_VARIANCE = 0.1
GROUP_VARIANCE = 0.1
# Relative standard deviations within those groups: of v^2, v^3, |v|, tanh(TANH_SLOPE v), the sine and cosine
# of WAVE_FREQUENCY v, and v times an instrument.
SQUARE_SD = 0.7
CUBE_SD = 0.2
ABSOLUTE_SD = 0.9
TANH_SD = 0.7
TANH_SLOPE = 1.5
WAVE_SD = 0.3
WAVE_FREQUENCY = 2.0
INTERACTION_SD = 0.7
# v is multiplied by this many leading instruments, and by any whose variance is within the factor TIE_RATIO
# of theirs; but by none if that makes more than MOST_LEADING.
LEADING = 4
TIE_RATIO = 2.0
MOST_LEADING = 12

# The mixture prior, which the instrument updates.

# The odds that a component is centred on the control-function estimate, and not on a line.
ODDS_OF_SHARING = 2.0
# The odds that it has no deviation from its centre.
ODDS_OF_NO_DEVIATION = 1.0
# Otherwise these are equally likely, as the variance of the deviation's smoothest function over that of y.
DEVIATION_VARIANCES = np.array([0.01, 0.1, 1.0, 10.0])

# Measuring the noise and the roughness. These are rules of thumb.

# The regression's noise comes from a ridge fit in which theta has this prior variance, over that of y.
DIFFUSE_VARIANCE = 10.0
# Its sandwich is averaged over the scores of this many of the smoothest functions.
SANDWICH_FUNCTIONS = 4
# Where this share of the variance of z lies between clusters, the regression is on their means.
BETWEEN_SHARE = 0.9
# The moments' noise is measured at most this many times, and not again once the fit's mean squared change is
# below this share of the noise's variance. The second only saves time.
PASSES = 2
SMALL_MOVE = 0.01
# The roughness that the regression shows is at least this posterior quantile of the components' roughness.
ROUGHNESS_QUANTILE = 0.5

# Numerical safeguards.

# The least residual degrees of freedom, over n, for a fit with nearly as many coefficients as rows.
LEAST_RESIDUAL_DEGREES = 0.2
# The least 1 - leverage, for a row that has a dummy of its own.
LEAST_UNFITTED = 1e-6
# The logarithm's origin lies beyond the last knot by at least this share of that knot's distance from the
# median.
ORIGIN_MARGIN = 0.01
# Where z is its own instrument v is zero. These are its least variance, and the ridge in a regression on it.
LEAST_V_VARIANCE = 1e-12
V_RIDGE = 1e-10
# For data without noise, over the variance of y: the least noise in the ridge fit's penalty, in the
# regression and in a moment.
LEAST_RIDGE_NOISE = 1e-11
LEAST_NOISE = 1e-10
LEAST_MOMENT_NOISE = 1e-14
# Stands for a variance or a weight of zero in a denominator.
TINY = 1e-300
