# Leave-one-out cross-validation
_target_: regiv.LeaveOneOut
