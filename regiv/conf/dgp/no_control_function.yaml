# Six regressors, with confounding that no control function takes out
_target_: regiv.NoControlFunction
