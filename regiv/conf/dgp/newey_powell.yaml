# A Gaussian regressor and a signed logarithm
_target_: regiv.NeweyPowell
