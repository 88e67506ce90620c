# Three regressions on a curve, from the literature on partial least squares
_target_: regiv.FunctionalPLS
