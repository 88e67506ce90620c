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
  demand_1_1000: dgp=demand dgp.noise=1 n=1000 replications=30 interval=none
  demand_1_1000_regression: dgp=demand dgp.noise=1 dgp.instrumented=false estimator=guided n=1000 replications=30 interval=none
  demand_1_5000: dgp=demand dgp.noise=1 n=5000 replications=30 interval=none
  demand_1_5000_regression: dgp=demand dgp.noise=1 dgp.instrumented=false estimator=guided n=5000 replications=30 interval=none
  demand_158_1000: dgp=demand dgp.noise=158 n=1000 replications=30 interval=none
  demand_158_1000_regression: dgp=demand dgp.noise=158 dgp.instrumented=false estimator=guided n=1000 replications=30 interval=none
  demand_158_5000: dgp=demand dgp.noise=158 n=5000 replications=30 interval=none
  demand_158_5000_regression: dgp=demand dgp.noise=158 dgp.instrumented=false estimator=guided n=5000 replications=30 interval=none
  agmm_5: dgp=agmm dgp.d=5 n=2000 replications=30 interval=none
  agmm_10: dgp=agmm dgp.d=10 n=2000 replications=30 interval=none
  no_control_function_1000: dgp=no_control_function n=1000 replications=30 interval=none
  no_control_function_5000: dgp=no_control_function n=5000 replications=30 interval=none
  curve_1: dgp=functional_pls dgp.model=1 n=100 estimator=tikhonov,pls interval=none
  curve_1_smooth: dgp=functional_pls dgp.model=1 n=100 estimator=tikhonov operator=covariance operator.smoothness=1,2,auto interval=none
  curve_2: dgp=functional_pls dgp.model=2 n=100 estimator=tikhonov,pls interval=none
  curve_2_smooth: dgp=functional_pls dgp.model=2 n=100 estimator=tikhonov operator=covariance operator.smoothness=1,2,auto interval=none
  curve_3: dgp=functional_pls dgp.model=3 n=100 estimator=tikhonov,pls interval=none
  curve_3_smooth: dgp=functional_pls dgp.model=3 n=100 estimator=tikhonov operator=covariance operator.smoothness=1,2,auto interval=none
  instruments_120_80: dgp=many_instruments dgp.m=80 n=120 estimator=linear_iv estimator.robust=true
  instruments_120_160: dgp=many_instruments dgp.m=160 n=120 estimator=linear_iv estimator.robust=true
  instruments_240_80: dgp=many_instruments dgp.m=80 n=240 estimator=linear_iv estimator.robust=true
  instruments_240_160: dgp=many_instruments dgp.m=160 n=240 estimator=linear_iv estimator.robust=true
