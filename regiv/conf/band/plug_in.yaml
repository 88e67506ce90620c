# The sandwich alone; exact for linear_iv, and its default
_target_: regiv.PlugIn
