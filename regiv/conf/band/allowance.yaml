# Allows for the bias of regularisation (the default)
_target_: regiv.Allowance
