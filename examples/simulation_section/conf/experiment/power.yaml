# @package _global_
# The size and power of three tests that the slope is zero
defaults:
  - override /dgp: weak
n: 200
replications: 2000
common_draws: true
size_at: {dgp.beta: 0}
hydra:
  sweeper:
    params:
      dgp.beta: -1,-0.6,-0.4,-0.2,0,0.2,0.4,0.6,1
      estimator: linear_iv,liml,anderson_rubin

labels:
  dgp.beta: $\beta$
  rejection_rate: rejects
  linear_iv: 2SLS $t$
  liml: LIML $t$
  anderson_rubin: Anderson-Rubin
tables:
  tests:
    caption: Tests of $\beta = 0$ at the 5% level, with $\mu^2 = 20$ and $n = 200$.
    where: {dgp.beta: [-0.6, -0.2, 0, 0.2, 0.6]}
    show: [rejection_rate, size_adjusted_power]
    rows: [dgp.beta]
    columns: [estimator]
    digits: 3
    mcse: below
plots:
  power: {kind: power, x: dgp.beta, y: size_adjusted_power}
