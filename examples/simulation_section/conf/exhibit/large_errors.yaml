# How often each estimator is far off
_target_: weak_iv.LargeErrors
distance: 0.5
