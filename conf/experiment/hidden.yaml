# @package _global_
# The study of experiment=stress on 56 designs with hidden confounding, on which the default band was calibrated
defaults:
  - override /dgp: held_out
  - override /exhibit: stress
replications: 200
hydra:
  sweeper:
    params:
      estimator: guided
cases:
  hidden_1: dgp.confounding=hidden dgp.shape=ripple dgp.instrument=share dgp.noise=0.5 n=2500
  hidden_2: dgp.confounding=hidden dgp.shape=plateau dgp.instrument=income dgp.noise=0.5 n=2500
  hidden_3: dgp.confounding=hidden dgp.shape=softplus dgp.instrument=uniform dgp.noise=0.1 n=400
  hidden_4: dgp.confounding=hidden dgp.shape=plateau dgp.instrument=faint dgp.noise=0.1 n=6000
  hidden_5: dgp.confounding=hidden dgp.shape=softplus dgp.instrument=periodic dgp.noise=0.1 n=6000
  hidden_6: dgp.confounding=hidden dgp.shape=arctangent dgp.instrument=seven dgp.noise=0.25 n=6000
  hidden_7: dgp.confounding=hidden dgp.shape=ripple dgp.instrument=uniform dgp.noise=1 n=6000
  hidden_8: dgp.confounding=hidden dgp.shape=softplus dgp.instrument=faint dgp.noise=1 n=2500
  hidden_9: dgp.confounding=hidden dgp.shape=hump dgp.instrument=uniform dgp.noise=0.25 n=2500
  hidden_10: dgp.confounding=hidden dgp.shape=hyperbola dgp.instrument=pair dgp.noise=0.1 n=1000
  hidden_11: dgp.confounding=hidden dgp.shape=hyperbola dgp.instrument=skewed dgp.noise=0.1 n=2500
  hidden_12: dgp.confounding=hidden dgp.shape=hump dgp.instrument=share dgp.noise=1 n=1000
  hidden_13: dgp.confounding=hidden dgp.shape=two_bumps dgp.instrument=share dgp.noise=0.5 n=400
  hidden_14: dgp.confounding=hidden dgp.shape=plateau dgp.instrument=pair dgp.noise=0.1 n=2500
  hidden_15: dgp.confounding=hidden dgp.shape=plateau dgp.instrument=periodic dgp.noise=0.5 n=6000
  hidden_16: dgp.confounding=hidden dgp.shape=softplus dgp.instrument=seven dgp.noise=0.5 n=6000
  hidden_17: dgp.confounding=hidden dgp.shape=arctangent dgp.instrument=faint dgp.noise=0.1 n=1000
  hidden_18: dgp.confounding=hidden dgp.shape=softplus dgp.instrument=skewed dgp.noise=1 n=1000
  hidden_19: dgp.confounding=hidden dgp.shape=arctangent dgp.instrument=pair dgp.noise=0.25 n=1000
  hidden_20: dgp.confounding=hidden dgp.shape=two_bumps dgp.instrument=uniform dgp.noise=0.1 n=1000
  hidden_21: dgp.confounding=hidden dgp.shape=hyperbola dgp.instrument=periodic dgp.noise=0.1 n=1000
  hidden_22: dgp.confounding=hidden dgp.shape=two_bumps dgp.instrument=periodic dgp.noise=0.1 n=400
  hidden_23: dgp.confounding=hidden dgp.shape=hyperbola dgp.instrument=faint dgp.noise=0.5 n=6000
  hidden_24: dgp.confounding=hidden dgp.shape=plateau dgp.instrument=uniform dgp.noise=0.5 n=6000
  hidden_25: dgp.confounding=hidden dgp.shape=arctangent dgp.instrument=share dgp.noise=1 n=1000
  hidden_26: dgp.confounding=hidden dgp.shape=ripple dgp.instrument=periodic dgp.noise=0.25 n=400
  hidden_27: dgp.confounding=hidden dgp.shape=two_bumps dgp.instrument=seven dgp.noise=0.25 n=6000
  hidden_28: dgp.confounding=hidden dgp.shape=hump dgp.instrument=skewed dgp.noise=0.25 n=400
  hidden_29: dgp.confounding=hidden dgp.shape=plateau dgp.instrument=skewed dgp.noise=0.5 n=400
  hidden_30: dgp.confounding=hidden dgp.shape=ripple dgp.instrument=income dgp.noise=0.5 n=400
  hidden_31: dgp.confounding=hidden dgp.shape=hyperbola dgp.instrument=share dgp.noise=1 n=400
  hidden_32: dgp.confounding=hidden dgp.shape=ripple dgp.instrument=skewed dgp.noise=0.1 n=6000
  hidden_33: dgp.confounding=hidden dgp.shape=hump dgp.instrument=pair dgp.noise=0.5 n=1000
  hidden_34: dgp.confounding=hidden dgp.shape=arctangent dgp.instrument=skewed dgp.noise=0.5 n=1000
  hidden_35: dgp.confounding=hidden dgp.shape=hump dgp.instrument=faint dgp.noise=0.5 n=400
  hidden_36: dgp.confounding=hidden dgp.shape=softplus dgp.instrument=share dgp.noise=0.5 n=1000
  hidden_37: dgp.confounding=hidden dgp.shape=two_bumps dgp.instrument=pair dgp.noise=0.25 n=400
  hidden_38: dgp.confounding=hidden dgp.shape=softplus dgp.instrument=income dgp.noise=1 n=2500
  hidden_39: dgp.confounding=hidden dgp.shape=hump dgp.instrument=income dgp.noise=0.5 n=1000
  hidden_40: dgp.confounding=hidden dgp.shape=two_bumps dgp.instrument=skewed dgp.noise=0.1 n=1000
  hidden_41: dgp.confounding=hidden dgp.shape=damped dgp.instrument=uniform dgp.noise=0.25 n=1000
  hidden_42: dgp.confounding=hidden dgp.shape=damped dgp.instrument=uniform dgp.noise=1 n=2500
  hidden_43: dgp.confounding=hidden dgp.shape=damped dgp.instrument=uniform dgp.noise=0.5 n=1000
  hidden_44: dgp=stress dgp.confounding=hidden dgp.shape=abs dgp.instrument=v_shaped dgp.strength=0.45 dgp.noise=0.23 n=300
  hidden_45: dgp=stress dgp.confounding=hidden dgp.shape=abs dgp.instrument=v_shaped dgp.strength=0.41 dgp.noise=0.25 n=300
  hidden_46: dgp=stress dgp.confounding=hidden dgp.shape=bump dgp.instrument=v_shaped dgp.strength=0.44 dgp.noise=0.10 n=300
  hidden_47: dgp=stress dgp.confounding=hidden dgp.shape=abs dgp.instrument=v_shaped dgp.strength=0.53 dgp.noise=0.68 n=300
  hidden_48: dgp.confounding=hidden dgp.shape=quartic dgp.instrument=income dgp.noise=0.25 n=2500
  hidden_49: dgp.confounding=hidden dgp.shape=quartic dgp.instrument=share dgp.noise=0.5 n=400
  hidden_50: dgp.confounding=hidden dgp.shape=cusp dgp.instrument=pair dgp.noise=0.1 n=2500
  hidden_51: dgp.confounding=hidden dgp.shape=cosine dgp.instrument=skewed dgp.noise=1 n=1000
  hidden_52: dgp.confounding=hidden dgp.shape=27 dgp.instrument=share dgp.noise=1 n=1000
  hidden_53: dgp.confounding=hidden dgp.shape=33 dgp.instrument=pair dgp.noise=0.1 n=1000
  hidden_54: dgp.confounding=hidden dgp.shape=122 dgp.instrument=income dgp.noise=1 n=6000
  hidden_55: dgp.confounding=hidden dgp.shape=123 dgp.instrument=pair dgp.noise=0.25 n=6000
  hidden_56: dgp.confounding=hidden dgp.shape=258 dgp.instrument=fanning dgp.noise=0.5 n=400
