# Ordinary least squares
_target_: regression.least_squares
