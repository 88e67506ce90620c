# @package _global_
# The estimated bound on the identified set's diameter, against the population's
defaults:
  - override /tuning: rate
  - override /exhibit: identified_set
lipschitz: 7
replications: 200
hydra:
  sweeper:
    params:
      dgp.J: 1,2
      n: 500,5000,50000
