# Valid under weak identification, given a bound on the norm of phi
_target_: regiv.BiasAware
