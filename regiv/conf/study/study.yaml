# In a folder of its own, so that Hydra looks for options in the user's conf/ before the built-in ones.
defaults:
  - _self_
  - dgp: sine
  - estimator: tikhonov
  - tuning: auto
  - operator: null
  - interval: bootstrap
  - band: null
  - backend: local
  - metric: null
  - exhibit: null
  - experiment: null

n: 500
seed: 1
bands: null
level: 0.95
roughness: null
lipschitz: null
common_draws: false

replications: null
precision: null
timeout: null
jobs: null
out: null
replay: null

where: {}
show: []
rows: []
columns: null
digits: null
best: false
mcse: null
caption: null
labels: {}
baseline: null
size_at: {}
tables: {}
plot: {}
plots: {}

# For experiments: named sets of overrides.
cases: null
