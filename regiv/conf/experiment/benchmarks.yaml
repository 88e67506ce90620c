# @package _global_
# Outside benchmarks, beside their authors' figures
defaults:
  - override /interval: honest
  - override /exhibit: benchmarks
replications: 400
bands: false
hydra:
  sweeper:
    params:
      estimator: guided,tikhonov
cases:
  k1_abs: dgp=deepgmm dgp.phi=abs n=4000 interval=none
  k1_linear: dgp=deepgmm dgp.phi=linear n=4000 interval=none
  k1_sin: dgp=deepgmm dgp.phi=sin n=4000 interval=none
  k1_step: dgp=deepgmm dgp.phi=step n=4000 interval=none
  k2_abs: dgp=deepgmm dgp.phi=abs dgp.k=2 n=2000 interval=none
  k2_linear: dgp=deepgmm dgp.phi=linear dgp.k=2 n=2000 interval=none
  k2_sin: dgp=deepgmm dgp.phi=sin dgp.k=2 n=2000 interval=none
  k2_step: dgp=deepgmm dgp.phi=step dgp.k=2 dgp.height=1.5 n=2000 interval=none
  sigmoid_1000: dgp=chen_christensen dgp.whole_range=true n=1000 interval=none
  sigmoid_5000: dgp=chen_christensen dgp.whole_range=true n=5000 interval=none
  r0.2_abs: dgp=bennett dgp.phi=abs dgp.strength=0.2 n=2000
  r0.2_quadratic: dgp=bennett dgp.phi=quadratic dgp.strength=0.2 n=2000
  r0.2_sigmoid: dgp=bennett dgp.phi=sigmoid dgp.strength=0.2 n=2000
  r0.2_sin: dgp=bennett dgp.phi=sin dgp.strength=0.2 n=2000
  r0.5_abs: dgp=bennett dgp.phi=abs dgp.strength=0.5 n=2000
  r0.5_quadratic: dgp=bennett dgp.phi=quadratic dgp.strength=0.5 n=2000
  r0.5_sigmoid: dgp=bennett dgp.phi=sigmoid dgp.strength=0.5 n=2000
  r0.5_sin: dgp=bennett dgp.phi=sin dgp.strength=0.5 n=2000
  newey_powell: dgp=newey_powell interval=none
  chen_christensen: dgp=chen_christensen interval=none
  darolles_square: dgp=darolles dgp.phi=square interval=none
  darolles_kink: dgp=darolles dgp.phi=kink interval=none
  centorrino_square: dgp=centorrino dgp.phi=square interval=none
  centorrino_wave: dgp=centorrino dgp.phi=wave interval=none
