# @package _global_
# The chi-square limit with no identification at all, for functional and for kernel IV
defaults:
  - override /tuning: fixed
  - override /interval: none
  - override /exhibit: laws
replications: 4000
cases:
  functional: dgp=brownian_bridge dgp.J=0 dgp.mu_terms=inf dgp.points=41 n=500 tuning.alpha=0.01
  kernel: >-
    dgp=independent n=1000 tuning.alpha=10
    operator=density operator.project=true operator.bandwidth_z=0.05 operator.bandwidth_w=0.1
