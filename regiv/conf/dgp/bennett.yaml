# A benchmark for the average derivative
_target_: regiv.Bennett
