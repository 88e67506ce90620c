# @package _global_
# Three estimators of a slope, as the instruments grow stronger
defaults:
  - override /dgp: weak
  - override /exhibit: large_errors
n: 200
replications: 2000
common_draws: true
hydra:
  sweeper:
    params:
      dgp.concentration: 5,10,20,40
      estimator: linear_iv,liml,fuller

labels:
  dgp.concentration: $\mu^2$
  beta: $\hat\beta$
  linear_iv: 2SLS
  liml: LIML
  fuller: Fuller
tables:
  estimates:
    caption: Estimates of $\beta$ with five instruments and $n = 200$, and their 95% intervals.
    show: [median_bias, median_absolute_error, interdecile_range, rmse, coverage]
    rows: [dgp.concentration, estimator]
    digits: 2
    best: true
plots:
  boxes: {kind: box, x: dgp.concentration, y: beta}
  densities: {kind: density, y: beta, where: {dgp.concentration: [5, 20]}}
