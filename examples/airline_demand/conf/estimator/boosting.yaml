# A regression that ignores the instrument
_target_: sklearn.ensemble.HistGradientBoostingRegressor
max_iter: 50
max_depth: 4
