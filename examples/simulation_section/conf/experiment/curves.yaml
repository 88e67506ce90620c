# @package _global_
# Three estimators of a curve, as the instrument grows stronger
defaults:
  - override /dgp: stress
  - override /interval: none
dgp:
  shape: sine
bands: false
replications: 300
common_draws: true
hydra:
  sweeper:
    params:
      n: 500,2000
      dgp.strength: 0.3,0.5,0.7,0.9
      estimator: guided,tikhonov,series

labels:
  n: $n$
  dgp.strength: Strength $\rho$
  l2: MISE
  median_l2: median ISE
  guided: Guided
  tikhonov: Tikhonov
  series: Series
tables:
  errors:
    caption: Integrated squared error of three estimators of $\varphi(z) = 1.5 \sin z$.
    show: [l2, median_l2]
    rows: [n, dgp.strength]
    columns: [estimator]
    digits: 4
    best: true
plots:
  errors: {x: dgp.strength, y: median_l2, by: estimator, columns: [n], log: y}
  estimates: {kind: curves, where: {n: 2000, dgp.strength: [0.5, 0.9]}}
