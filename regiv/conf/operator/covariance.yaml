# The covariance of curves or long vectors (their default)
_target_: regiv.Covariance
