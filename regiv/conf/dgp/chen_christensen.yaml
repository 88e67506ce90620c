# A uniform regressor and a steep signed logarithm
_target_: regiv.ChenChristensen
