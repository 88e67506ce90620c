# The t test with a variance for each group
_target_: location.t_test
