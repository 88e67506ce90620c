# alpha = scale * n^-exponent
_target_: regiv.Rate
