# @package _global_
# Tikhonov against a sieve, as the instrument weakens
defaults:
  - override /dgp: mine
  - override /metric: error_at_one
replications: 200
hydra:
  sweeper:
    params:
      dgp.strength: 0.5,0.8
      estimator: tikhonov,sieve
