# Partial least squares, for a curve or a long vector
_target_: regiv.PLS
