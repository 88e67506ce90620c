# Two-stage least squares, as a baseline
_target_: regiv.LinearIV
