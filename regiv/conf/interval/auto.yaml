# The default: the bootstrap under operator=covariance or density, and otherwise the estimator's own
_target_: regiv.AutoInterval
