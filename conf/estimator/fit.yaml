# regiv.fit, as a user calls it
_target_: scripts.applied.Fit
