# @package _global_
# What a true restriction on the shape does to the error and the band, and how often a false one is rejected
# The projection's weights and rounding were chosen on the cases that are not marked as kept aside.
defaults:
  - override /dgp: survey
  - override /estimator: guided
n: 600
replications: 200
cases:
  flat: dgp.curve=flat shape=null,increasing,convex
  line: dgp.curve=line shape=null,increasing,concave,decreasing
  square: dgp.curve=square shape=null,convex,concave,increasing
  logistic: dgp.curve=logistic shape=null,increasing
  plateau: dgp.curve=plateau shape=null,increasing,convex
  cubic: dgp.curve=cubic shape=null,increasing
  aside_exp: dgp=stress dgp.shape=exp dgp.confounding=selection shape=null,increasing,convex
  hinge: dgp=stress dgp.shape=hinge dgp.instrument=spreading shape=null,increasing,convex
  abs: dgp=stress dgp.shape=abs dgp.confounding=square shape=null,convex
  aside_square: dgp=stress dgp.shape=square dgp.confounding=switching shape=null,convex
  aside_cubic: dgp=stress dgp.shape=cubic dgp.confounding=heteroskedastic shape=null,increasing
  aside_line: dgp=stress dgp.shape=linear dgp.confounding=selection shape=null,increasing,concave
  aside_logistic: dgp=stress dgp.shape=logistic dgp.instrument=v_shaped shape=null,increasing
hydra:
  sweeper:
    params:
      dgp.strength: 0.3,0.7

labels:
  dgp.strength: strength
  shape_rejection_rate: rejected
tables:
  shapes:
    caption: >-
      The default fit with and without a restriction; n = 600. A line is not decreasing, and a square is
      neither concave nor increasing; the other restrictions are true.
    show: [l2, uniform_width, uniform_coverage, shape_rejection_rate]
    rows: [case, dgp.strength, shape]
    digits: 4
