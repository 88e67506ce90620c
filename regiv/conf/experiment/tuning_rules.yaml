# @package _global_
# loo, residual and auto on the paper's design, beside the published values
defaults:
  - override /exhibit: tuning_rules
replications: 2000
cases:
  loo: tuning=loo tuning.alpha_min=0.01 tuning.alpha_max=1 tuning.points=21
  loo_wide: tuning=loo tuning.alpha_min=0.0001 tuning.alpha_max=1 tuning.points=21
  residual: tuning=residual tuning.alpha_min=0.01 tuning.alpha_max=1 tuning.points=21
  residual_wide: tuning=residual tuning.alpha_min=0.000001 tuning.alpha_max=0.1 tuning.points=51
  auto: tuning=auto
hydra:
  sweeper:
    params:
      dgp.J: 1,2,inf
      n: 100,500
