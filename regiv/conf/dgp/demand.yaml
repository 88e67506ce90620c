# The demand for flights, with three regressors
_target_: regiv.Demand
