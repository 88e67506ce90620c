# The risk against the logarithmic bound of the severely ill-posed case
_target_: regiv.experiments.exhibits.severe.Severe
