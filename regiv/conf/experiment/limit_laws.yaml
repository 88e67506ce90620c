# @package _global_
# A functional's Gaussian, mixed and chi-square limits against simulation
defaults:
  - override /dgp: brownian_bridge
  - override /tuning: rate
  - override /interval: none
  - override /exhibit: laws
n: 10000
replications: 4000
cases:
  gaussian: dgp.m0=0.02 dgp.m1=1
  mixed: dgp.m0=1 dgp.m1=1
  chi_square: dgp.m0=1 dgp.m1=0.05
  null_space: dgp.m0=1 dgp.m1=0
hydra:
  sweeper:
    params:
      dgp.draw: moments
      dgp.points: 41
      tuning.scale: 0.005
      tuning.exponent: 0.75
