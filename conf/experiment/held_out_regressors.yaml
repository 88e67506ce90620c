# @package _global_
# The guided fit against Tikhonov's and two-stage least squares, on 20 random functions of three to ten regressors
defaults:
  - override /dgp: held_out_regressors
  - override /interval: none
n: 1500
replications: 10
hydra:
  sweeper:
    params:
      dgp.case: range(20)
      estimator: tikhonov,guided,linear_iv
show: [l2, l2_relative]
columns: [estimator]
