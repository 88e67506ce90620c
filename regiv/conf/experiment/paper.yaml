# @package _global_
# The paper's Table 1 and Figure 1; the same as `regiv paper`
defaults:
  - override /tuning: residual
  - override /exhibit: paper
replications: 5000
hydra:
  sweeper:
    params:
      dgp.J: 1,2,inf
      n: 100,500
      tuning.alpha_min: 0.01
      tuning.alpha_max: 1
      tuning.points: 21
