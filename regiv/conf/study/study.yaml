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
  - experiment: null

n: 500
seed: 1
bands: null
level: 0.95
roughness: null
lipschitz: null

replications: null
precision: null
timeout: null
jobs: null
out: null
rows: []
columns: null
baseline: null
replay: null

# For experiments: named sets of overrides, and the tables and figures to end in.
cases: null
analysis: null
