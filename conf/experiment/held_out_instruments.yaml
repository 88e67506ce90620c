# @package _global_
# The default slope under very many instruments: sparse or dense, weak or strong, and more than there are rows
defaults:
  - override /dgp: held_out_instruments
  - override /estimator: linear_iv
estimator:
  robust: true
n: 400
replications: 300
hydra:
  sweeper:
    params:
      dgp.m: 100,500
      dgp.signal: sparse,decaying,dense
      dgp.concentration: 30,300
      dgp.errors: plain,heteroskedastic,clustered
show: [median_bias, median_absolute_error, beta.coverage, unbounded]
