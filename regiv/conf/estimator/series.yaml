# Sieve two-stage least squares on B-splines, with a dimension chosen from the data
_target_: regiv.Series
