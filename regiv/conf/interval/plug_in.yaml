# The Gaussian limit; too short where the null space matters
_target_: regiv.PlugIn
