# @package _global_
# The study of experiment=stress on 100 designs with hidden confounding, drawn at random after the default band was fixed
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
  hidden_23: dgp.confounding=hidden dgp.shape=dip dgp.instrument=income dgp.noise=0.25 n=2500
  hidden_24: dgp.confounding=hidden dgp.shape=gompertz dgp.instrument=income dgp.noise=0.5 n=400
  hidden_25: dgp.confounding=hidden dgp.shape=damped dgp.instrument=uniform dgp.noise=1 n=2500
  hidden_26: dgp.confounding=hidden dgp.shape=dip dgp.instrument=uniform dgp.noise=0.5 n=1000
  hidden_27: dgp.confounding=hidden dgp.shape=gompertz dgp.instrument=share dgp.noise=0.5 n=6000
  hidden_28: dgp.confounding=hidden dgp.shape=chirp dgp.instrument=pair dgp.noise=0.25 n=2500
  hidden_29: dgp.confounding=hidden dgp.shape=tent dgp.instrument=income dgp.noise=0.5 n=1000
  hidden_30: dgp.confounding=hidden dgp.shape=gompertz dgp.instrument=uniform dgp.noise=1 n=2500
  hidden_31: dgp.confounding=hidden dgp.shape=chirp dgp.instrument=share dgp.noise=1 n=400
  hidden_32: dgp.confounding=hidden dgp.shape=double_well dgp.instrument=share dgp.noise=1 n=2500
  hidden_33: dgp.confounding=hidden dgp.shape=gompertz dgp.instrument=faint dgp.noise=0.5 n=2500
  hidden_34: dgp.confounding=hidden dgp.shape=double_well dgp.instrument=uniform dgp.noise=0.1 n=2500
  hidden_35: dgp.confounding=hidden dgp.shape=staircase dgp.instrument=skewed dgp.noise=0.1 n=6000
  hidden_36: dgp.confounding=hidden dgp.shape=damped dgp.instrument=uniform dgp.noise=0.1 n=6000
  hidden_37: dgp.confounding=hidden dgp.shape=damped dgp.instrument=income dgp.noise=1 n=400
  hidden_38: dgp=stress dgp.confounding=hidden dgp.shape=cubic dgp.instrument=normal dgp.strength=0.86 dgp.noise=0.12 n=1000
  hidden_39: dgp=stress dgp.confounding=hidden dgp.shape=square dgp.instrument=normal dgp.strength=0.56 dgp.noise=0.21 n=1000
  hidden_40: dgp=stress dgp.confounding=hidden dgp.shape=logistic dgp.instrument=v_shaped dgp.strength=0.45 dgp.noise=0.17 n=2000
  hidden_41: dgp=stress dgp.confounding=hidden dgp.shape=cubic dgp.instrument=normal dgp.strength=0.86 dgp.noise=0.28 n=300
  hidden_42: dgp=stress dgp.confounding=hidden dgp.shape=wave dgp.instrument=v_shaped dgp.strength=0.48 dgp.noise=0.18 n=5000
  hidden_43: dgp=stress dgp.confounding=hidden dgp.shape=bump dgp.instrument=spreading dgp.strength=0.41 dgp.noise=0.77 n=1000
  hidden_44: dgp=stress dgp.confounding=hidden dgp.shape=hinge dgp.instrument=normal dgp.strength=0.79 dgp.noise=0.37 n=300
  hidden_45: dgp=stress dgp.confounding=hidden dgp.shape=exp dgp.instrument=v_shaped dgp.strength=0.40 dgp.noise=0.69 n=5000
  hidden_46: dgp=stress dgp.confounding=hidden dgp.shape=exp dgp.instrument=spreading dgp.strength=0.54 dgp.noise=0.40 n=2000
  hidden_47: dgp=stress dgp.confounding=hidden dgp.shape=sine dgp.instrument=normal dgp.strength=0.37 dgp.noise=0.21 n=1000
  hidden_48: dgp=stress dgp.confounding=hidden dgp.shape=square dgp.instrument=spreading dgp.strength=0.71 dgp.noise=0.79 n=5000
  hidden_49: dgp=stress dgp.confounding=hidden dgp.shape=sine dgp.instrument=normal dgp.strength=0.67 dgp.noise=0.40 n=1000
  hidden_50: dgp=stress dgp.confounding=hidden dgp.shape=exp dgp.instrument=v_shaped dgp.strength=0.49 dgp.noise=0.20 n=2000
  hidden_51: dgp=stress dgp.confounding=hidden dgp.shape=wave dgp.instrument=normal dgp.strength=0.56 dgp.noise=0.15 n=1000
  hidden_52: dgp=stress dgp.confounding=hidden dgp.shape=cubic dgp.instrument=spreading dgp.strength=0.65 dgp.noise=0.62 n=5000
  hidden_53: dgp=stress dgp.confounding=hidden dgp.shape=sine dgp.instrument=spreading dgp.strength=0.51 dgp.noise=0.16 n=300
  hidden_54: dgp=stress dgp.confounding=hidden dgp.shape=hinge dgp.instrument=v_shaped dgp.strength=0.79 dgp.noise=0.24 n=300
  hidden_55: dgp=stress dgp.confounding=hidden dgp.shape=abs dgp.instrument=v_shaped dgp.strength=0.45 dgp.noise=0.23 n=300
  hidden_56: dgp=stress dgp.confounding=hidden dgp.shape=abs dgp.instrument=v_shaped dgp.strength=0.41 dgp.noise=0.25 n=300
  hidden_57: dgp=stress dgp.confounding=hidden dgp.shape=abs dgp.instrument=normal dgp.strength=0.86 dgp.noise=0.89 n=5000
  hidden_58: dgp=stress dgp.confounding=hidden dgp.shape=exp dgp.instrument=spreading dgp.strength=0.51 dgp.noise=0.72 n=5000
  hidden_59: dgp=stress dgp.confounding=hidden dgp.shape=hinge dgp.instrument=normal dgp.strength=0.45 dgp.noise=0.59 n=300
  hidden_60: dgp=stress dgp.confounding=hidden dgp.shape=exp dgp.instrument=normal dgp.strength=0.58 dgp.noise=0.28 n=2000
  hidden_61: dgp=stress dgp.confounding=hidden dgp.shape=abs dgp.instrument=normal dgp.strength=0.82 dgp.noise=0.35 n=5000
  hidden_62: dgp=stress dgp.confounding=hidden dgp.shape=bump dgp.instrument=normal dgp.strength=0.69 dgp.noise=0.14 n=2000
  hidden_63: dgp=stress dgp.confounding=hidden dgp.shape=hinge dgp.instrument=spreading dgp.strength=0.56 dgp.noise=0.13 n=1000
  hidden_64: dgp=stress dgp.confounding=hidden dgp.shape=cubic dgp.instrument=v_shaped dgp.strength=0.86 dgp.noise=0.88 n=300
  hidden_65: dgp=stress dgp.confounding=hidden dgp.shape=cubic dgp.instrument=normal dgp.strength=0.48 dgp.noise=0.71 n=300
  hidden_66: dgp=stress dgp.confounding=hidden dgp.shape=wave dgp.instrument=v_shaped dgp.strength=0.39 dgp.noise=0.23 n=2000
  hidden_67: dgp=stress dgp.confounding=hidden dgp.shape=square dgp.instrument=v_shaped dgp.strength=0.88 dgp.noise=0.57 n=2000
  hidden_68: dgp=stress dgp.confounding=hidden dgp.shape=square dgp.instrument=spreading dgp.strength=0.53 dgp.noise=0.18 n=5000
  hidden_69: dgp=stress dgp.confounding=hidden dgp.shape=wave dgp.instrument=spreading dgp.strength=0.74 dgp.noise=0.18 n=1000
  hidden_70: dgp=stress dgp.confounding=hidden dgp.shape=square dgp.instrument=normal dgp.strength=0.40 dgp.noise=0.31 n=1000
  hidden_71: dgp.confounding=hidden dgp.shape=dip dgp.instrument=periodic dgp.noise=0.25 n=6000
  hidden_72: dgp.confounding=hidden dgp.shape=chirp dgp.instrument=faint dgp.noise=0.1 n=6000
  hidden_73: dgp.confounding=hidden dgp.shape=damped dgp.instrument=uniform dgp.noise=0.5 n=1000
  hidden_74: dgp.confounding=hidden dgp.shape=staircase dgp.instrument=faint dgp.noise=1 n=2500
  hidden_75: dgp.confounding=hidden dgp.shape=saturating dgp.instrument=skewed dgp.noise=0.1 n=2500
  hidden_76: dgp.confounding=hidden dgp.shape=tent dgp.instrument=pair dgp.noise=1 n=1000
  hidden_77: dgp.confounding=hidden dgp.shape=saturating dgp.instrument=skewed dgp.noise=0.25 n=6000
  hidden_78: dgp.confounding=hidden dgp.shape=gompertz dgp.instrument=income dgp.noise=0.5 n=2500
  hidden_79: dgp.confounding=hidden dgp.shape=staircase dgp.instrument=seven dgp.noise=0.25 n=2500
  hidden_80: dgp.confounding=hidden dgp.shape=gompertz dgp.instrument=seven dgp.noise=0.5 n=400
  hidden_81: dgp.confounding=hidden dgp.shape=tent dgp.instrument=income dgp.noise=1 n=1000
  hidden_82: dgp.confounding=hidden dgp.shape=double_well dgp.instrument=periodic dgp.noise=0.25 n=1000
  hidden_83: dgp.confounding=hidden dgp.shape=tent dgp.instrument=faint dgp.noise=1 n=1000
  hidden_84: dgp.confounding=hidden dgp.shape=saturating dgp.instrument=skewed dgp.noise=0.25 n=400
  hidden_85: dgp.confounding=hidden dgp.shape=tent dgp.instrument=periodic dgp.noise=1 n=2500
  hidden_86: dgp=stress dgp.confounding=hidden dgp.shape=cubic dgp.instrument=v_shaped dgp.strength=0.31 dgp.noise=0.40 n=2000
  hidden_87: dgp=stress dgp.confounding=hidden dgp.shape=logistic dgp.instrument=v_shaped dgp.strength=0.44 dgp.noise=0.74 n=5000
  hidden_88: dgp=stress dgp.confounding=hidden dgp.shape=hinge dgp.instrument=v_shaped dgp.strength=0.38 dgp.noise=0.56 n=2000
  hidden_89: dgp=stress dgp.confounding=hidden dgp.shape=wave dgp.instrument=spreading dgp.strength=0.60 dgp.noise=0.73 n=2000
  hidden_90: dgp=stress dgp.confounding=hidden dgp.shape=wave dgp.instrument=spreading dgp.strength=0.70 dgp.noise=0.10 n=2000
  hidden_91: dgp=stress dgp.confounding=hidden dgp.shape=bump dgp.instrument=v_shaped dgp.strength=0.44 dgp.noise=0.10 n=300
  hidden_92: dgp=stress dgp.confounding=hidden dgp.shape=abs dgp.instrument=spreading dgp.strength=0.73 dgp.noise=0.12 n=300
  hidden_93: dgp=stress dgp.confounding=hidden dgp.shape=cubic dgp.instrument=normal dgp.strength=0.74 dgp.noise=0.61 n=5000
  hidden_94: dgp=stress dgp.confounding=hidden dgp.shape=hinge dgp.instrument=normal dgp.strength=0.69 dgp.noise=0.37 n=5000
  hidden_95: dgp=stress dgp.confounding=hidden dgp.shape=bump dgp.instrument=normal dgp.strength=0.47 dgp.noise=0.23 n=5000
  hidden_96: dgp=stress dgp.confounding=hidden dgp.shape=square dgp.instrument=v_shaped dgp.strength=0.56 dgp.noise=0.33 n=300
  hidden_97: dgp=stress dgp.confounding=hidden dgp.shape=exp dgp.instrument=normal dgp.strength=0.33 dgp.noise=0.11 n=2000
  hidden_98: dgp=stress dgp.confounding=hidden dgp.shape=abs dgp.instrument=v_shaped dgp.strength=0.53 dgp.noise=0.68 n=300
  hidden_99: dgp=stress dgp.confounding=hidden dgp.shape=abs dgp.instrument=v_shaped dgp.strength=0.88 dgp.noise=0.35 n=2000
  hidden_100: dgp=stress dgp.confounding=hidden dgp.shape=hinge dgp.instrument=v_shaped dgp.strength=0.37 dgp.noise=0.55 n=300
