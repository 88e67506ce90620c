# The residual rule of Feve and Florens
_target_: regiv.Residual
