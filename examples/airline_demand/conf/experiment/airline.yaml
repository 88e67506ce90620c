# @package _global_
# Two instrumental-variable estimators against a regression, on a function of three regressors
defaults:
  - override /dgp: airline
replications: 100
hydra:
  sweeper:
    params:
      n: 1000,5000
      estimator: boosting,linear_iv,sieve
show: [l2, squared_bias, variance, l2_relative]
best: true
labels:
  z1: price
  z2: time
  z3: customer
  l2: MSE
  linear_iv: 2SLS
