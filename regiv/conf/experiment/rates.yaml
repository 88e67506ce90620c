# @package _global_
# Risk against n in both norms, and the saturation of Tikhonov's filter
# The smoothness is beta = (a - 1/2) / 2. The paper's alpha has exponent 1 / (beta + 1); the `best` cases
# take the exponent that is best for this design, 1 / (b + 3/4), where b = min(beta, qualification).
# The figure has a row for each first word of the cases' names.
defaults:
  - override /dgp: brownian_bridge
  - override /tuning: rate
  - override /interval: none
  - override /exhibit: rates
replications: 500
cases:
  rough_beta1: dgp.a=2.5 tuning.exponent=0.5 tuning.scale=0.0657
  rough_beta2: dgp.a=4.5 tuning.exponent=0.3333
  beta4_tikhonov: dgp.a=8.5 tuning.exponent=0.2
  beta4_iterated: dgp.a=8.5 tuning.exponent=0.2 estimator=iterated_tikhonov
  beta4_landweber: dgp.a=8.5 tuning.exponent=0.2 estimator=landweber
  beta4_cutoff: dgp.a=8.5 tuning.exponent=0.2 estimator=cutoff
  best_tikhonov: dgp.a=8.5 tuning.exponent=0.3636
  best_iterated: dgp.a=8.5 tuning.exponent=0.2105 estimator=iterated_tikhonov
hydra:
  sweeper:
    params:
      n: 1e3,1e4,1e5,1e6
      dgp.J: inf
      dgp.terms: 30
      dgp.points: 41
      dgp.draw: moments
