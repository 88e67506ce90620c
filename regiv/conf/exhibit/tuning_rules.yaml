# The errors on the paper's design under each rule for alpha
_target_: regiv.experiments.exhibits.paper.TuningRules
