# @package _global_
# The coverage and width of the confidence bands, on the designs of the literature
replications: 1000
rows: [case]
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
      estimator: guided,tikhonov
