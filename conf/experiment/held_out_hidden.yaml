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
  hidden_1: dgp.confounding=hidden dgp.shape=101 dgp.instrument=faint dgp.noise=0.1 n=2500
  hidden_2: dgp.confounding=hidden dgp.shape=102 dgp.instrument=count dgp.noise=0.1 n=1000
  hidden_3: dgp.confounding=hidden dgp.shape=103 dgp.instrument=seven dgp.noise=0.5 n=2500
  hidden_4: dgp.confounding=hidden dgp.shape=104 dgp.instrument=fanning dgp.noise=0.25 n=2500
  hidden_5: dgp.confounding=hidden dgp.shape=105 dgp.instrument=bimodal dgp.noise=0.1 n=6000
  hidden_6: dgp.confounding=hidden dgp.shape=106 dgp.instrument=income dgp.noise=0.5 n=400
  hidden_7: dgp.confounding=hidden dgp.shape=107 dgp.instrument=faint dgp.noise=0.5 n=400
  hidden_8: dgp.confounding=hidden dgp.shape=108 dgp.instrument=count dgp.noise=0.25 n=400
  hidden_9: dgp.confounding=hidden dgp.shape=109 dgp.instrument=bimodal dgp.noise=0.5 n=400
  hidden_10: dgp.confounding=hidden dgp.shape=110 dgp.instrument=pair dgp.noise=0.5 n=1000
  hidden_11: dgp.confounding=hidden dgp.shape=111 dgp.instrument=seven dgp.noise=1 n=1000
  hidden_12: dgp.confounding=hidden dgp.shape=112 dgp.instrument=pair dgp.noise=0.5 n=1000
  hidden_13: dgp.confounding=hidden dgp.shape=113 dgp.instrument=skewed dgp.noise=0.1 n=400
  hidden_14: dgp.confounding=hidden dgp.shape=114 dgp.instrument=periodic dgp.noise=0.25 n=400
  hidden_15: dgp.confounding=hidden dgp.shape=115 dgp.instrument=pair dgp.noise=0.5 n=400
  hidden_16: dgp.confounding=hidden dgp.shape=116 dgp.instrument=threshold dgp.noise=0.25 n=400
  hidden_17: dgp.confounding=hidden dgp.shape=117 dgp.instrument=periodic dgp.noise=1 n=400
  hidden_18: dgp.confounding=hidden dgp.shape=118 dgp.instrument=faint dgp.noise=0.1 n=6000
  hidden_19: dgp.confounding=hidden dgp.shape=119 dgp.instrument=uniform dgp.noise=0.1 n=1000
  hidden_20: dgp.confounding=hidden dgp.shape=120 dgp.instrument=threshold dgp.noise=1 n=6000
  hidden_21: dgp.confounding=hidden dgp.shape=121 dgp.instrument=seven dgp.noise=0.1 n=400
  hidden_22: dgp.confounding=hidden dgp.shape=122 dgp.instrument=income dgp.noise=1 n=6000
  hidden_23: dgp.confounding=hidden dgp.shape=123 dgp.instrument=pair dgp.noise=0.25 n=6000
  hidden_24: dgp.confounding=hidden dgp.shape=124 dgp.instrument=fanning dgp.noise=0.1 n=1000
  hidden_25: dgp.confounding=hidden dgp.shape=125 dgp.instrument=pair dgp.noise=0.25 n=400
  hidden_26: dgp.confounding=hidden dgp.shape=126 dgp.instrument=faint dgp.noise=0.5 n=1000
  hidden_27: dgp.confounding=hidden dgp.shape=127 dgp.instrument=skewed dgp.noise=0.5 n=2500
  hidden_28: dgp.confounding=hidden dgp.shape=128 dgp.instrument=count dgp.noise=0.1 n=400
  hidden_29: dgp.confounding=hidden dgp.shape=129 dgp.instrument=skewed dgp.noise=1 n=2500
  hidden_30: dgp.confounding=hidden dgp.shape=130 dgp.instrument=fanning dgp.noise=0.5 n=2500
  hidden_31: dgp.confounding=hidden dgp.shape=131 dgp.instrument=fanning dgp.noise=0.25 n=1000
  hidden_32: dgp.confounding=hidden dgp.shape=132 dgp.instrument=count dgp.noise=0.5 n=2500
  hidden_33: dgp.confounding=hidden dgp.shape=133 dgp.instrument=fanning dgp.noise=0.5 n=6000
  hidden_34: dgp.confounding=hidden dgp.shape=134 dgp.instrument=pair dgp.noise=0.1 n=2500
  hidden_35: dgp.confounding=hidden dgp.shape=135 dgp.instrument=faint dgp.noise=1 n=2500
  hidden_36: dgp.confounding=hidden dgp.shape=136 dgp.instrument=skewed dgp.noise=0.25 n=1000
  hidden_37: dgp.confounding=hidden dgp.shape=137 dgp.instrument=share dgp.noise=1 n=1000
  hidden_38: dgp.confounding=hidden dgp.shape=138 dgp.instrument=income dgp.noise=0.1 n=400
  hidden_39: dgp.confounding=hidden dgp.shape=139 dgp.instrument=fanning dgp.noise=0.5 n=2500
  hidden_40: dgp.confounding=hidden dgp.shape=140 dgp.instrument=periodic dgp.noise=0.1 n=2500
  hidden_41: dgp.confounding=hidden dgp.shape=141 dgp.instrument=income dgp.noise=0.25 n=400
  hidden_42: dgp.confounding=hidden dgp.shape=142 dgp.instrument=count dgp.noise=0.5 n=6000
  hidden_43: dgp.confounding=hidden dgp.shape=143 dgp.instrument=income dgp.noise=1 n=1000
  hidden_44: dgp.confounding=hidden dgp.shape=144 dgp.instrument=threshold dgp.noise=0.25 n=1000
  hidden_45: dgp.confounding=hidden dgp.shape=145 dgp.instrument=faint dgp.noise=1 n=1000
  hidden_46: dgp.confounding=hidden dgp.shape=146 dgp.instrument=faint dgp.noise=0.1 n=6000
  hidden_47: dgp.confounding=hidden dgp.shape=147 dgp.instrument=count dgp.noise=0.25 n=6000
  hidden_48: dgp.confounding=hidden dgp.shape=148 dgp.instrument=count dgp.noise=0.25 n=6000
  hidden_49: dgp.confounding=hidden dgp.shape=149 dgp.instrument=seven dgp.noise=1 n=400
  hidden_50: dgp.confounding=hidden dgp.shape=150 dgp.instrument=threshold dgp.noise=0.5 n=1000
  hidden_51: dgp.confounding=hidden dgp.shape=151 dgp.instrument=seven dgp.noise=0.25 n=1000
  hidden_52: dgp.confounding=hidden dgp.shape=152 dgp.instrument=skewed dgp.noise=0.1 n=6000
  hidden_53: dgp.confounding=hidden dgp.shape=153 dgp.instrument=fanning dgp.noise=1 n=6000
  hidden_54: dgp.confounding=hidden dgp.shape=154 dgp.instrument=income dgp.noise=1 n=6000
  hidden_55: dgp.confounding=hidden dgp.shape=155 dgp.instrument=bimodal dgp.noise=0.5 n=6000
  hidden_56: dgp.confounding=hidden dgp.shape=156 dgp.instrument=bimodal dgp.noise=0.5 n=2500
  hidden_57: dgp.confounding=hidden dgp.shape=157 dgp.instrument=seven dgp.noise=0.5 n=6000
  hidden_58: dgp.confounding=hidden dgp.shape=158 dgp.instrument=skewed dgp.noise=0.25 n=2500
  hidden_59: dgp.confounding=hidden dgp.shape=159 dgp.instrument=seven dgp.noise=0.25 n=400
  hidden_60: dgp.confounding=hidden dgp.shape=160 dgp.instrument=skewed dgp.noise=0.25 n=400
  hidden_61: dgp.confounding=hidden dgp.shape=161 dgp.instrument=uniform dgp.noise=1 n=400
  hidden_62: dgp.confounding=hidden dgp.shape=162 dgp.instrument=uniform dgp.noise=1 n=6000
  hidden_63: dgp.confounding=hidden dgp.shape=163 dgp.instrument=fanning dgp.noise=1 n=6000
  hidden_64: dgp.confounding=hidden dgp.shape=164 dgp.instrument=income dgp.noise=0.5 n=400
  hidden_65: dgp.confounding=hidden dgp.shape=165 dgp.instrument=fanning dgp.noise=0.25 n=2500
  hidden_66: dgp.confounding=hidden dgp.shape=166 dgp.instrument=share dgp.noise=1 n=6000
  hidden_67: dgp.confounding=hidden dgp.shape=167 dgp.instrument=faint dgp.noise=0.5 n=2500
  hidden_68: dgp.confounding=hidden dgp.shape=168 dgp.instrument=periodic dgp.noise=0.25 n=1000
  hidden_69: dgp.confounding=hidden dgp.shape=169 dgp.instrument=seven dgp.noise=0.5 n=6000
  hidden_70: dgp.confounding=hidden dgp.shape=170 dgp.instrument=periodic dgp.noise=0.1 n=2500
  hidden_71: dgp=stress dgp.confounding=hidden dgp.shape=sine dgp.instrument=normal dgp.strength=0.45 dgp.noise=0.44 n=5000
  hidden_72: dgp=stress dgp.confounding=hidden dgp.shape=bump dgp.instrument=spreading dgp.strength=0.34 dgp.noise=0.34 n=5000
  hidden_73: dgp=stress dgp.confounding=hidden dgp.shape=sine dgp.instrument=normal dgp.strength=0.69 dgp.noise=0.70 n=300
  hidden_74: dgp=stress dgp.confounding=hidden dgp.shape=sine dgp.instrument=normal dgp.strength=0.67 dgp.noise=0.11 n=2000
  hidden_75: dgp=stress dgp.confounding=hidden dgp.shape=abs dgp.instrument=v_shaped dgp.strength=0.88 dgp.noise=0.38 n=2000
  hidden_76: dgp=stress dgp.confounding=hidden dgp.shape=wave dgp.instrument=spreading dgp.strength=0.65 dgp.noise=0.55 n=300
  hidden_77: dgp=stress dgp.confounding=hidden dgp.shape=abs dgp.instrument=normal dgp.strength=0.70 dgp.noise=0.15 n=5000
  hidden_78: dgp=stress dgp.confounding=hidden dgp.shape=bump dgp.instrument=spreading dgp.strength=0.35 dgp.noise=0.20 n=2000
  hidden_79: dgp=stress dgp.confounding=hidden dgp.shape=logistic dgp.instrument=v_shaped dgp.strength=0.68 dgp.noise=0.15 n=1000
  hidden_80: dgp=stress dgp.confounding=hidden dgp.shape=sine dgp.instrument=normal dgp.strength=0.35 dgp.noise=0.98 n=2000
  hidden_81: dgp=stress dgp.confounding=hidden dgp.shape=cubic dgp.instrument=v_shaped dgp.strength=0.82 dgp.noise=0.55 n=1000
  hidden_82: dgp=stress dgp.confounding=hidden dgp.shape=abs dgp.instrument=normal dgp.strength=0.67 dgp.noise=0.67 n=5000
  hidden_83: dgp=stress dgp.confounding=hidden dgp.shape=square dgp.instrument=spreading dgp.strength=0.87 dgp.noise=0.37 n=1000
  hidden_84: dgp=stress dgp.confounding=hidden dgp.shape=square dgp.instrument=spreading dgp.strength=0.78 dgp.noise=0.83 n=2000
  hidden_85: dgp=stress dgp.confounding=hidden dgp.shape=square dgp.instrument=spreading dgp.strength=0.80 dgp.noise=0.27 n=1000
  hidden_86: dgp=stress dgp.confounding=hidden dgp.shape=bump dgp.instrument=spreading dgp.strength=0.73 dgp.noise=0.10 n=5000
  hidden_87: dgp=stress dgp.confounding=hidden dgp.shape=square dgp.instrument=spreading dgp.strength=0.82 dgp.noise=0.21 n=5000
  hidden_88: dgp=stress dgp.confounding=hidden dgp.shape=square dgp.instrument=spreading dgp.strength=0.38 dgp.noise=0.71 n=300
  hidden_89: dgp=stress dgp.confounding=hidden dgp.shape=hinge dgp.instrument=v_shaped dgp.strength=0.82 dgp.noise=0.57 n=300
  hidden_90: dgp=stress dgp.confounding=hidden dgp.shape=exp dgp.instrument=normal dgp.strength=0.81 dgp.noise=0.18 n=300
  hidden_91: dgp=stress dgp.confounding=hidden dgp.shape=linear dgp.instrument=v_shaped dgp.strength=0.88 dgp.noise=0.95 n=1000
  hidden_92: dgp=stress dgp.confounding=hidden dgp.shape=bump dgp.instrument=normal dgp.strength=0.59 dgp.noise=0.32 n=2000
  hidden_93: dgp=stress dgp.confounding=hidden dgp.shape=wave dgp.instrument=spreading dgp.strength=0.49 dgp.noise=0.17 n=1000
  hidden_94: dgp=stress dgp.confounding=hidden dgp.shape=square dgp.instrument=v_shaped dgp.strength=0.31 dgp.noise=0.80 n=1000
  hidden_95: dgp=stress dgp.confounding=hidden dgp.shape=logistic dgp.instrument=v_shaped dgp.strength=0.57 dgp.noise=0.87 n=2000
  hidden_96: dgp=stress dgp.confounding=hidden dgp.shape=wave dgp.instrument=spreading dgp.strength=0.48 dgp.noise=0.39 n=2000
  hidden_97: dgp=stress dgp.confounding=hidden dgp.shape=hinge dgp.instrument=spreading dgp.strength=0.42 dgp.noise=0.50 n=2000
  hidden_98: dgp=stress dgp.confounding=hidden dgp.shape=sine dgp.instrument=normal dgp.strength=0.70 dgp.noise=0.43 n=5000
  hidden_99: dgp=stress dgp.confounding=hidden dgp.shape=exp dgp.instrument=spreading dgp.strength=0.70 dgp.noise=0.60 n=1000
  hidden_100: dgp=stress dgp.confounding=hidden dgp.shape=logistic dgp.instrument=normal dgp.strength=0.79 dgp.noise=0.68 n=5000
