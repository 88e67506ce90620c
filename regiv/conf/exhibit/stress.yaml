# Errors and coverage over many designs, with the worst cases
_target_: regiv.experiments.exhibits.stress.ManyDesigns
