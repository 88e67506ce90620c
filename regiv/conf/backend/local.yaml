# This machine's cores (the default)
_target_: regiv.Local
