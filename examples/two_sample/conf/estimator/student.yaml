# The t test with a pooled variance
_target_: location.t_test
pooled: true
