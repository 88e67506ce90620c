# Conditional expectation, with the linear part unpenalised (the default otherwise)
_target_: regiv.Conditional
