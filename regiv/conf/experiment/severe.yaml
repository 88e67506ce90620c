# @package _global_
# The logarithmic rate of the severely ill-posed case, for every filter
# The singular values fall exponentially and phi's coefficients as a power. Alpha is the paper's, n^(-1/2).
defaults:
  - override /dgp: brownian_bridge
  - override /tuning: rate
  - override /interval: none
  - override /exhibit: severe
replications: 200
hydra:
  sweeper:
    params:
      estimator: tikhonov,iterated_tikhonov,landweber,cutoff
      n: 1e3,1e5,1e7,1e9,1e11,1e13,1e15
      tuning.exponent: 0.5
      dgp.decay: 0.5
      dgp.a: 1.5
      dgp.J: inf
      dgp.terms: 60
      dgp.points: 62
      dgp.draw: moments
