"""The constants of the products of splines. docs/methods/constants.md says how they were chosen."""

# A variable has this many knots for each one of `operator.knots`. Unused splines cost nothing here.
KNOTS_RATIO = 4 / 3
# The terms that a regression forms, and how often they are chosen again under the prior that it has tuned.
TERMS, ROUNDS, FURTHER_ROUNDS = 250, 3, 2

# The prior of the prior. For d variables, a and b have the median min(LARGEST_SHARE, 1 / d); s has 1.
LARGEST_SHARE = 0.3
# The standard deviation of log s, of the common part of log a and of log b, and of each variable's own part.
LOG_SD = 3.0
# The mean and the standard deviation of p, and its least value. At 1 the prior is that of a cubic spline.
# Below 1/2 it would be so rough that phi had no derivative to average.
DECAY, DECAY_SD, LEAST_DECAY = 1.0, 0.4, 0.6

# A direction of the instruments whose ratio of signal to noise is below this is left out.
LEAST_SIGNAL = 0.02

# For the guided fit.

# The knots of each variable in the control functions, and the number of their terms.
CONTROL_KNOTS = 10
CONTROL_TERMS = 120
# The prior standard deviation of the coefficient of a standardised v, over that of y. It is all but free.
LAMBDA_SD = 3.0
# The instrument-only fit has at least this weight, since in many dimensions the moments can miss a bias.
LEAST_INSTRUMENT_ONLY = 0.25

# Numerical safeguards: the least logarithm of a parameter, and the least noise over the outcome's variance.
LEAST_LOG, LEAST_NOISE = -20.0, 1e-10
