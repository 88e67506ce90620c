# @package _global_
# tuning=auto against every fixed alpha and against linear IV, on the designs of the literature
defaults:
  - override /exhibit: best_alpha
replications: 1000
bands: false
cases:
  newey_powell: dgp=newey_powell
  chen_christensen: dgp=chen_christensen
  darolles_square: dgp=darolles dgp.phi=square
  darolles_kink: dgp=darolles dgp.phi=kink
  centorrino_square: dgp=centorrino dgp.phi=square
  centorrino_wave: dgp=centorrino dgp.phi=wave
hydra:
  sweeper:
    params:
      estimator: tikhonov,linear_iv
      tuning: auto,fixed
      tuning.alpha: 1e-5,3e-5,1e-4,3e-4,1e-3,2e-3,5e-3,0.01,0.02,0.05,0.1,0.3,1,10
