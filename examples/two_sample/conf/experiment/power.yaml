# @package _global_
# The size and power of two t tests
defaults:
  - override /dgp: two_groups
n: 20
replications: 1000
common_draws: true
hydra:
  sweeper:
    params:
      dgp.shift: 0,0.5,1,1.5,2
      estimator: student,welch
size_at: {dgp.shift: 0}
show: [rejection_rate, size_adjusted_power, coverage]
rows: [dgp.shift]
columns: [estimator]
plot: {kind: power, x: dgp.shift}
labels:
  dgp.shift: Shift
  student: Student
  welch: Welch
