# The share of the variance of fresh outcomes that the fit explains
_target_: regression.r_squared
