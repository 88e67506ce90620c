# The estimated bound on the identified set's diameter, against the population's
_target_: regiv.experiments.exhibits.identified_set.DiameterBounds
