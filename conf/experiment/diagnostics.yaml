# @package _global_
# The size and power of the tests that go with a fit, and the coverage of a contrast
defaults:
  - override /dgp: survey
  - override /estimator: guided
tests: true
contrast: [-0.5, 1]
n: 600
replications: 400
cases:
  all_hold: dgp.confounding=0
  endogenous: dgp.confounding=0.5
  irrelevant: dgp.strength=0
  invalid: dgp.invalid=0.2
  curved: dgp.curve=square dgp.confounding=0
  wavy: dgp.curve=wave
hydra:
  sweeper:
    params:
      dgp.rows: independent,weighted,clustered,serial,panel

labels:
  first_stage_f.rejection_rate: first stage
  overidentification.rejection_rate: overid.
  linearity.rejection_rate: linearity
  exogeneity.rejection_rate: exogeneity
  contrast.coverage: contrast covers
tables:
  tests:
    caption: How often each test rejects at 5%, and how often a contrast's 95% interval covers; n = 600.
    show: [rejection_rate, contrast.coverage]
    rows: [case, dgp.rows]
    digits: 3
