# The covariance of curves or long vectors (the default for linear and functional models)
_target_: regiv.Covariance
