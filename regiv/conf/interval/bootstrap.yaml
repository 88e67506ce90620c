# Second-order multiplier bootstrap (the default)
_target_: regiv.Bootstrap
