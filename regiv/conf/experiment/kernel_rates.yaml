# @package _global_
# The kernel estimator's risk against the bounds of Section 3.3.2, at several J
# An exponent of 2/15 is best for the L2 bound. At 0.4 neither bound falls at all.
defaults:
  - override /tuning: rate
  - override /exhibit: kernel_rates
replications: 200
hydra:
  sweeper:
    params:
      tuning.exponent: 0.13333,0.4
      dgp.J: 1,2,inf
      n: 250,1000,4000,16000,64000
      tuning.scale: 0.1
