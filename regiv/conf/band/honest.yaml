# Allows for the worst bias that a bound on roughness permits (the default)
_target_: regiv.Honest
