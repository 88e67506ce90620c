# The alpha nearest to an empirical Bayes fit (the default)
_target_: regiv.Auto
