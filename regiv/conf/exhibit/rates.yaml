# The slope of log risk on log n, against the predicted one
_target_: regiv.experiments.exhibits.rates.Rates
