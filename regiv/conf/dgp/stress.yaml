# Weak and failed identification, by shape, instrument and confounding
_target_: regiv.Stress
