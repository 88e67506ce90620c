# Ridge regularisation (the default)
_target_: regiv.Tikhonov
