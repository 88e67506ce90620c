# Second-order multiplier bootstrap
_target_: regiv.Bootstrap
