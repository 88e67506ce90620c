# Simulated estimates of a functional against its limit laws
_target_: regiv.experiments.exhibits.laws.Laws
