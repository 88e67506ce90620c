# @package _global_
# Five intervals for a functional, in the three regimes and under stress
defaults:
  - override /dgp: brownian_bridge
  - override /tuning: rate
  - override /exhibit: coverage
n: 2000
replications: 700
cases:
  gaussian: dgp.m0=0.02 dgp.m1=1
  mixed: dgp.m0=1 dgp.m1=1
  chi_square: dgp.m0=1 dgp.m1=0.05
  heteroskedastic: dgp.m0=1 dgp.m1=0.05 dgp.heteroskedastic=true
  full_rank: dgp.J=inf dgp.mu_terms=inf
  weak: dgp.rho2=0.1 dgp.phi2=0.7
  weak_direction: dgp.rho2=0.1 dgp.phi2=0.7 dgp.m0=0 dgp.m1=0 dgp.m2=1
  unidentified_level: dgp.level=0.5
hydra:
  sweeper:
    params:
      interval: plug_in,bootstrap,rank_bootstrap,rank_cutoff,bias_aware
      interval.bound: 1.5
      # The fewest that integrate the 20 terms exactly.
      dgp.points: 22
      tuning.scale: 0.005
      tuning.exponent: 0.75
