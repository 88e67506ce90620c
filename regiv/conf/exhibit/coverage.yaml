# The coverage and length of each kind of interval
_target_: regiv.experiments.exhibits.coverage.Coverage
