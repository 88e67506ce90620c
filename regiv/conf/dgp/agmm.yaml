# The absolute value of one among several endogenous regressors
_target_: regiv.AGMM
