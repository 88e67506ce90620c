# @package _global_
# The study of experiment=stress on 40 designs that were drawn at random after the method was fixed
defaults:
  - override /dgp: held_out
  - override /exhibit: stress
replications: 200
hydra:
  sweeper:
    params:
      estimator: guided,tikhonov
cases:
  threshold_1: dgp.confounding=threshold dgp.shape=line dgp.instrument=share dgp.noise=0.5 n=400
  threshold_2: dgp.confounding=threshold dgp.shape=softplus dgp.instrument=skewed dgp.noise=0.25 n=400
  threshold_3: dgp.confounding=threshold dgp.shape=hyperbola dgp.instrument=seven dgp.noise=1 n=2500
  threshold_4: dgp.confounding=threshold dgp.shape=plateau dgp.instrument=pair dgp.noise=1 n=400
  threshold_5: dgp.confounding=threshold dgp.shape=arctangent dgp.instrument=faint dgp.noise=0.5 n=1000
  threshold_6: dgp.confounding=threshold dgp.shape=hump dgp.instrument=income dgp.noise=1 n=400
  threshold_7: dgp.confounding=threshold dgp.shape=ripple dgp.instrument=periodic dgp.noise=0.5 n=1000
  threshold_8: dgp.confounding=threshold dgp.shape=two_bumps dgp.instrument=uniform dgp.noise=1 n=1000
  exponential_1: dgp.confounding=exponential dgp.shape=ripple dgp.instrument=pair dgp.noise=1 n=1000
  exponential_2: dgp.confounding=exponential dgp.shape=line dgp.instrument=periodic dgp.noise=0.25 n=400
  exponential_3: dgp.confounding=exponential dgp.shape=softplus dgp.instrument=faint dgp.noise=0.5 n=1000
  exponential_4: dgp.confounding=exponential dgp.shape=plateau dgp.instrument=share dgp.noise=0.25 n=1000
  exponential_5: dgp.confounding=exponential dgp.shape=hump dgp.instrument=seven dgp.noise=0.5 n=400
  exponential_6: dgp.confounding=exponential dgp.shape=hyperbola dgp.instrument=uniform dgp.noise=1 n=400
  exponential_7: dgp.confounding=exponential dgp.shape=arctangent dgp.instrument=income dgp.noise=1 n=2500
  exponential_8: dgp.confounding=exponential dgp.shape=two_bumps dgp.instrument=skewed dgp.noise=1 n=2500
  random_slope_1: dgp.confounding=random_slope dgp.shape=two_bumps dgp.instrument=periodic dgp.noise=0.5 n=2500
  random_slope_2: dgp.confounding=random_slope dgp.shape=hyperbola dgp.instrument=seven dgp.noise=0.5 n=400
  random_slope_3: dgp.confounding=random_slope dgp.shape=softplus dgp.instrument=faint dgp.noise=0.25 n=400
  random_slope_4: dgp.confounding=random_slope dgp.shape=ripple dgp.instrument=pair dgp.noise=0.25 n=2500
  random_slope_5: dgp.confounding=random_slope dgp.shape=plateau dgp.instrument=skewed dgp.noise=0.5 n=400
  random_slope_6: dgp.confounding=random_slope dgp.shape=line dgp.instrument=share dgp.noise=0.5 n=1000
  random_slope_7: dgp.confounding=random_slope dgp.shape=arctangent dgp.instrument=uniform dgp.noise=0.5 n=1000
  random_slope_8: dgp.confounding=random_slope dgp.shape=hump dgp.instrument=income dgp.noise=0.5 n=400
  heavy_tails_1: dgp.confounding=heavy_tails dgp.shape=arctangent dgp.instrument=uniform dgp.noise=1 n=2500
  heavy_tails_2: dgp.confounding=heavy_tails dgp.shape=ripple dgp.instrument=faint dgp.noise=0.5 n=2500
  heavy_tails_3: dgp.confounding=heavy_tails dgp.shape=hump dgp.instrument=seven dgp.noise=0.5 n=2500
  heavy_tails_4: dgp.confounding=heavy_tails dgp.shape=plateau dgp.instrument=periodic dgp.noise=0.25 n=400
  heavy_tails_5: dgp.confounding=heavy_tails dgp.shape=hyperbola dgp.instrument=pair dgp.noise=1 n=2500
  heavy_tails_6: dgp.confounding=heavy_tails dgp.shape=line dgp.instrument=share dgp.noise=0.5 n=2500
  heavy_tails_7: dgp.confounding=heavy_tails dgp.shape=softplus dgp.instrument=skewed dgp.noise=0.25 n=2500
  heavy_tails_8: dgp.confounding=heavy_tails dgp.shape=two_bumps dgp.instrument=income dgp.noise=0.5 n=400
  sorting_1: dgp.confounding=sorting dgp.shape=softplus dgp.instrument=faint dgp.noise=0.5 n=2500
  sorting_2: dgp.confounding=sorting dgp.shape=hyperbola dgp.instrument=income dgp.noise=1 n=2500
  sorting_3: dgp.confounding=sorting dgp.shape=line dgp.instrument=periodic dgp.noise=1 n=1000
  sorting_4: dgp.confounding=sorting dgp.shape=two_bumps dgp.instrument=pair dgp.noise=0.25 n=400
  sorting_5: dgp.confounding=sorting dgp.shape=arctangent dgp.instrument=skewed dgp.noise=0.25 n=2500
  sorting_6: dgp.confounding=sorting dgp.shape=plateau dgp.instrument=uniform dgp.noise=0.25 n=400
  sorting_7: dgp.confounding=sorting dgp.shape=hump dgp.instrument=seven dgp.noise=0.25 n=400
  sorting_8: dgp.confounding=sorting dgp.shape=ripple dgp.instrument=share dgp.noise=1 n=400
