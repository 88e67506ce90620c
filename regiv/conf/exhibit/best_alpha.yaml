# A tuning rule against the best fixed alpha
_target_: regiv.experiments.exhibits.best_alpha.BestAlpha
