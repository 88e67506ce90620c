# @package _global_
# Prediction on fresh data, as the regressors grow in number with n
defaults:
  - override /dgp: dense
  - override /metric: r_squared
replications: 200
hydra:
  sweeper:
    params:
      n: 50,100,200
      estimator: least_squares,ridge,tikhonov
show: [r_squared, beta.mse]
best: true
plot: {x: n, y: r_squared}
labels:
  r_squared: Out-of-sample $R^2$
  beta: $\beta$
