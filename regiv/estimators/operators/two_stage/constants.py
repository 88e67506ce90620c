"""The constants of the instruments' features and of the first stage.

A value is a rule of thumb, unless its comment gives a reason for it. docs/methods/constants.md says how much
each one matters.
"""

import numpy as np

# Polynomials in the ranks of a continuous instrument.

# The resolution is the degree at which they start to fade. By default it is
# min(RESOLUTION (n / RESOLUTION_ROWS)^RESOLUTION_RATE, MOST_RESOLUTION). The cap bounds the cost of a row.
RESOLUTION = 5.0
RESOLUTION_ROWS = 500
RESOLUTION_RATE = 0.2
MOST_RESOLUTION = 12.0
# Degree j has the standard deviation (resolution / j)^FADE_POWER before whitening.
FADE_POWER = 2.0
# The highest degree, over the resolution.
HIGHEST_DEGREE = 2.5
# An instrument that is constant within clusters has only so many rows in effect, and finer features would
# fit each cluster by itself. Each degree of the resolution needs this many of them.
ROWS_A_DEGREE = 8.0

# Indicators.

# A numeric instrument is taken as categories if it has at most FEW_VALUES values, and ROWS_A_VALUE rows in
# effect for each.
FEW_VALUES = 10
ROWS_A_VALUE = 4.0
# Their standard deviation before whitening, which is so large that they do not fade.
INDICATOR_SIZE = 1e3

# Several instruments.

# The share of the resolution that each continuous instrument gets, beside their common index.
SIDE_SHARE = 0.3
# Pairs of instruments are multiplied if there are at most this many, since the pairs grow as its square.
MOST_INTERACTING = 8
# For two regressors, products of polynomials in the two indexes go up to the total degree
# min(PRODUCT_DEGREE resolution + 1, MOST_PRODUCT_DEGREE). The cap bounds the cost of a row.
PRODUCT_DEGREE = 1.5
MOST_PRODUCT_DEGREE = 10

# The first stage.

# Unless it is significant at this level, the instrument is reported as weak. With one instrument and
# independent rows that is F > 10.8, near the customary 10.
STRONG_LEVEL = 0.001
# Unless it is significant at this level, which is F > 3.8, the slope is penalised. A 95% interval that is
# robust to a weak instrument is then unbounded anyway.
RELEVANT_LEVEL = 0.05
# The many-instrument bias that is left uncorrected, in standard errors. It costs a 95% interval less than
# one point of coverage.
NEGLIGIBLE_BIAS = 0.25
# The candidates for the prior variance of the finer features' coefficients, over their noise.
SHRINKAGES = 10.0 ** -np.arange(6)

# The first stage for more instruments than `MAX_INSTRUMENTS`.

# The chance that any irrelevant instrument is selected, by Bonferroni's bound.
SELECTION_LEVEL = 0.01
# The candidates for the mean ratio of signal to noise in the directions of the other instruments.
RIDGE_RATIOS = 10 ** np.arange(-4, 4, 0.25)

# Numerical safeguards.

# With fewer residual degrees of freedom than this share of n, the first stage cannot be tested.
LEAST_RESIDUAL_DEGREES = 0.1
# The least degrees of freedom of its variance, for an instrument that rests on one row or cluster.
LEAST_STUDENT_DEGREES = 0.1
# Combinations of the instruments that have less variance are dropped: of standardised columns, and of the
# features that fade.
COLLINEAR_VARIANCE = 1e-12
FADED_VARIANCE = 1e-6
# A column of which the fixed effects leave less is standardised again.
SMALL_WITHIN_VARIANCE = 1e-6
# Singular values below these shares of the largest are zero: in the regression that gives the index, and
# among the main effects.
INDEX_TOLERANCE = 1e-10
MAIN_TOLERANCE = 1e-9
# A regressor is among the instruments if its canonical correlation is this near to one.
EXOGENOUS_TOLERANCE = 1e-9
# Two-stage least squares is refused below this canonical correlation.
LEAST_STRENGTH = 1e-10
# Keeps a rank from 0 and 1, which a row of no weight can have, and whose normal scores are infinite.
RANK_MARGIN = 1e-12
# Is added to both variances in the effective number of rows, so that a constant instrument has n.
CONSTANT_VARIANCE = 1e-9
# Stands for a variance of zero in a denominator.
TINY = 1e-300
