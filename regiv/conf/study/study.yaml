# In a folder of its own, so that Hydra looks for options in the user's conf/ before the built-in ones.
defaults:
  - _self_
  - dgp: sine
  - estimator: tikhonov
  - tuning: auto
  - operator: null
  - interval: auto
  - band: null
  - backend: local
  - metric: null
  - exhibit: null
  - experiment: null

# The other settings of a cell have their defaults in pipeline/specification.py.
n: 500
seed: 1
common_draws: false

replications: null
precision: null
timeout: null
reuse: null
jobs: null
out: null
replay: null

metrics: []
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
relative: false
published: null
size_at: {}
tables: {}
plot: {}
plots: {}

# For experiments: named sets of overrides.
cases: null
