# Kernel IV with an instrument that is independent of everything
_target_: regiv.Independent
