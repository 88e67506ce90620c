# @package _global_
# The error against n where phi is identified and the regression bends where phi does not
defaults:
  - override /dgp: stress
  - override /interval: none
replications: 100
bands: false
columns: [estimator]
hydra:
  sweeper:
    params:
      dgp.confounding: selection
      dgp.strength: 0.7
      dgp.noise: 1
      dgp.shape: linear,sine
      n: 300,3000,30000,100000
      estimator: guided,tikhonov
