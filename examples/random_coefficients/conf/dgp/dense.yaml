# A regression with many small random coefficients
_target_: regression.dense
