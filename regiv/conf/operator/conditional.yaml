# Conditional expectation, with the linear part unpenalised (the default for most nonparametric models)
_target_: regiv.Conditional
