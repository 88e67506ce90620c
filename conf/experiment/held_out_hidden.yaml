# @package _global_
# The study of experiment=stress on 40 designs with hidden confounding, of shapes and a draw that were made after the default band was fixed
defaults:
  - override /dgp: held_out
  - override /exhibit: stress
replications: 200
hydra:
  sweeper:
    params:
      estimator: guided
cases:
  hidden_1: dgp.confounding=hidden dgp.shape=damped dgp.instrument=income dgp.noise=0.1 n=6000
  hidden_2: dgp.confounding=hidden dgp.shape=saturating dgp.instrument=pair dgp.noise=0.1 n=400
  hidden_3: dgp.confounding=hidden dgp.shape=tent dgp.instrument=pair dgp.noise=0.25 n=1000
  hidden_4: dgp.confounding=hidden dgp.shape=damped dgp.instrument=uniform dgp.noise=0.25 n=1000
  hidden_5: dgp.confounding=hidden dgp.shape=gompertz dgp.instrument=share dgp.noise=0.25 n=400
  hidden_6: dgp.confounding=hidden dgp.shape=saturating dgp.instrument=share dgp.noise=1 n=6000
  hidden_7: dgp.confounding=hidden dgp.shape=staircase dgp.instrument=pair dgp.noise=0.1 n=6000
  hidden_8: dgp.confounding=hidden dgp.shape=chirp dgp.instrument=skewed dgp.noise=1 n=6000
  hidden_9: dgp.confounding=hidden dgp.shape=tent dgp.instrument=skewed dgp.noise=0.25 n=400
  hidden_10: dgp.confounding=hidden dgp.shape=tent dgp.instrument=income dgp.noise=1 n=400
  hidden_11: dgp.confounding=hidden dgp.shape=saturating dgp.instrument=share dgp.noise=0.5 n=2500
  hidden_12: dgp.confounding=hidden dgp.shape=staircase dgp.instrument=faint dgp.noise=0.1 n=6000
  hidden_13: dgp.confounding=hidden dgp.shape=tent dgp.instrument=faint dgp.noise=0.25 n=400
  hidden_14: dgp.confounding=hidden dgp.shape=damped dgp.instrument=skewed dgp.noise=0.5 n=1000
  hidden_15: dgp.confounding=hidden dgp.shape=staircase dgp.instrument=share dgp.noise=0.1 n=2500
  hidden_16: dgp.confounding=hidden dgp.shape=saturating dgp.instrument=skewed dgp.noise=0.1 n=400
  hidden_17: dgp.confounding=hidden dgp.shape=chirp dgp.instrument=share dgp.noise=0.1 n=6000
  hidden_18: dgp.confounding=hidden dgp.shape=chirp dgp.instrument=uniform dgp.noise=0.25 n=2500
  hidden_19: dgp.confounding=hidden dgp.shape=saturating dgp.instrument=seven dgp.noise=0.1 n=400
  hidden_20: dgp.confounding=hidden dgp.shape=dip dgp.instrument=skewed dgp.noise=0.5 n=400
  hidden_21: dgp.confounding=hidden dgp.shape=dip dgp.instrument=skewed dgp.noise=0.1 n=1000
  hidden_22: dgp.confounding=hidden dgp.shape=damped dgp.instrument=faint dgp.noise=0.25 n=400
  hidden_23: dgp.confounding=hidden dgp.shape=tent dgp.instrument=pair dgp.noise=0.25 n=1000
  hidden_24: dgp.confounding=hidden dgp.shape=dip dgp.instrument=income dgp.noise=0.25 n=2500
  hidden_25: dgp.confounding=hidden dgp.shape=gompertz dgp.instrument=income dgp.noise=0.5 n=400
  hidden_26: dgp.confounding=hidden dgp.shape=damped dgp.instrument=uniform dgp.noise=1 n=2500
  hidden_27: dgp.confounding=hidden dgp.shape=dip dgp.instrument=uniform dgp.noise=0.5 n=1000
  hidden_28: dgp.confounding=hidden dgp.shape=gompertz dgp.instrument=share dgp.noise=0.5 n=6000
  hidden_29: dgp.confounding=hidden dgp.shape=gompertz dgp.instrument=share dgp.noise=0.5 n=6000
  hidden_30: dgp.confounding=hidden dgp.shape=chirp dgp.instrument=pair dgp.noise=0.25 n=2500
  hidden_31: dgp.confounding=hidden dgp.shape=tent dgp.instrument=income dgp.noise=0.5 n=1000
  hidden_32: dgp.confounding=hidden dgp.shape=gompertz dgp.instrument=uniform dgp.noise=1 n=2500
  hidden_33: dgp.confounding=hidden dgp.shape=chirp dgp.instrument=share dgp.noise=1 n=400
  hidden_34: dgp.confounding=hidden dgp.shape=double_well dgp.instrument=share dgp.noise=1 n=2500
  hidden_35: dgp.confounding=hidden dgp.shape=gompertz dgp.instrument=faint dgp.noise=0.5 n=2500
  hidden_36: dgp.confounding=hidden dgp.shape=double_well dgp.instrument=uniform dgp.noise=0.1 n=2500
  hidden_37: dgp.confounding=hidden dgp.shape=saturating dgp.instrument=pair dgp.noise=0.1 n=400
  hidden_38: dgp.confounding=hidden dgp.shape=staircase dgp.instrument=skewed dgp.noise=0.1 n=6000
  hidden_39: dgp.confounding=hidden dgp.shape=damped dgp.instrument=uniform dgp.noise=0.1 n=6000
  hidden_40: dgp.confounding=hidden dgp.shape=damped dgp.instrument=income dgp.noise=1 n=400
