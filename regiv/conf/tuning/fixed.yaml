# A given alpha
_target_: regiv.Fixed
