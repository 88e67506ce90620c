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
  hidden_1: dgp.confounding=hidden dgp.shape=201 dgp.instrument=fanning dgp.noise=0.1 n=6000
  hidden_2: dgp.confounding=hidden dgp.shape=202 dgp.instrument=periodic dgp.noise=0.25 n=6000
  hidden_3: dgp.confounding=hidden dgp.shape=203 dgp.instrument=bimodal dgp.noise=1 n=6000
  hidden_4: dgp.confounding=hidden dgp.shape=204 dgp.instrument=seven dgp.noise=1 n=1000
  hidden_5: dgp.confounding=hidden dgp.shape=205 dgp.instrument=periodic dgp.noise=0.5 n=1000
  hidden_6: dgp.confounding=hidden dgp.shape=206 dgp.instrument=threshold dgp.noise=0.25 n=6000
  hidden_7: dgp.confounding=hidden dgp.shape=207 dgp.instrument=bimodal dgp.noise=0.1 n=400
  hidden_8: dgp.confounding=hidden dgp.shape=208 dgp.instrument=seven dgp.noise=0.5 n=2500
  hidden_9: dgp.confounding=hidden dgp.shape=209 dgp.instrument=uniform dgp.noise=0.5 n=1000
  hidden_10: dgp.confounding=hidden dgp.shape=210 dgp.instrument=periodic dgp.noise=0.1 n=1000
  hidden_11: dgp.confounding=hidden dgp.shape=211 dgp.instrument=share dgp.noise=0.5 n=400
  hidden_12: dgp.confounding=hidden dgp.shape=212 dgp.instrument=count dgp.noise=0.1 n=2500
  hidden_13: dgp.confounding=hidden dgp.shape=213 dgp.instrument=count dgp.noise=0.1 n=6000
  hidden_14: dgp.confounding=hidden dgp.shape=214 dgp.instrument=periodic dgp.noise=0.1 n=6000
  hidden_15: dgp.confounding=hidden dgp.shape=215 dgp.instrument=skewed dgp.noise=0.1 n=6000
  hidden_16: dgp.confounding=hidden dgp.shape=216 dgp.instrument=income dgp.noise=0.1 n=2500
  hidden_17: dgp.confounding=hidden dgp.shape=217 dgp.instrument=seven dgp.noise=1 n=6000
  hidden_18: dgp.confounding=hidden dgp.shape=218 dgp.instrument=skewed dgp.noise=0.5 n=6000
  hidden_19: dgp.confounding=hidden dgp.shape=219 dgp.instrument=threshold dgp.noise=0.1 n=400
  hidden_20: dgp.confounding=hidden dgp.shape=220 dgp.instrument=pair dgp.noise=0.1 n=1000
  hidden_21: dgp.confounding=hidden dgp.shape=221 dgp.instrument=threshold dgp.noise=1 n=2500
  hidden_22: dgp.confounding=hidden dgp.shape=222 dgp.instrument=faint dgp.noise=0.5 n=1000
  hidden_23: dgp.confounding=hidden dgp.shape=223 dgp.instrument=uniform dgp.noise=1 n=2500
  hidden_24: dgp.confounding=hidden dgp.shape=224 dgp.instrument=count dgp.noise=0.5 n=400
  hidden_25: dgp.confounding=hidden dgp.shape=225 dgp.instrument=uniform dgp.noise=1 n=6000
  hidden_26: dgp.confounding=hidden dgp.shape=226 dgp.instrument=periodic dgp.noise=0.1 n=1000
  hidden_27: dgp.confounding=hidden dgp.shape=227 dgp.instrument=bimodal dgp.noise=0.5 n=6000
  hidden_28: dgp.confounding=hidden dgp.shape=228 dgp.instrument=income dgp.noise=1 n=400
  hidden_29: dgp.confounding=hidden dgp.shape=229 dgp.instrument=count dgp.noise=0.25 n=6000
  hidden_30: dgp.confounding=hidden dgp.shape=230 dgp.instrument=uniform dgp.noise=0.25 n=1000
  hidden_31: dgp.confounding=hidden dgp.shape=231 dgp.instrument=fanning dgp.noise=0.5 n=6000
  hidden_32: dgp.confounding=hidden dgp.shape=232 dgp.instrument=count dgp.noise=0.25 n=400
  hidden_33: dgp.confounding=hidden dgp.shape=233 dgp.instrument=skewed dgp.noise=1 n=2500
  hidden_34: dgp.confounding=hidden dgp.shape=234 dgp.instrument=uniform dgp.noise=0.25 n=400
  hidden_35: dgp.confounding=hidden dgp.shape=235 dgp.instrument=bimodal dgp.noise=1 n=2500
  hidden_36: dgp.confounding=hidden dgp.shape=236 dgp.instrument=faint dgp.noise=1 n=6000
  hidden_37: dgp.confounding=hidden dgp.shape=237 dgp.instrument=bimodal dgp.noise=1 n=6000
  hidden_38: dgp.confounding=hidden dgp.shape=238 dgp.instrument=faint dgp.noise=0.25 n=2500
  hidden_39: dgp.confounding=hidden dgp.shape=239 dgp.instrument=bimodal dgp.noise=1 n=1000
  hidden_40: dgp.confounding=hidden dgp.shape=240 dgp.instrument=fanning dgp.noise=0.25 n=2500
  hidden_41: dgp.confounding=hidden dgp.shape=241 dgp.instrument=fanning dgp.noise=0.1 n=1000
  hidden_42: dgp.confounding=hidden dgp.shape=242 dgp.instrument=periodic dgp.noise=0.5 n=2500
  hidden_43: dgp.confounding=hidden dgp.shape=243 dgp.instrument=skewed dgp.noise=0.5 n=6000
  hidden_44: dgp.confounding=hidden dgp.shape=244 dgp.instrument=bimodal dgp.noise=0.1 n=2500
  hidden_45: dgp.confounding=hidden dgp.shape=245 dgp.instrument=faint dgp.noise=1 n=2500
  hidden_46: dgp.confounding=hidden dgp.shape=246 dgp.instrument=share dgp.noise=0.25 n=400
  hidden_47: dgp.confounding=hidden dgp.shape=247 dgp.instrument=bimodal dgp.noise=0.1 n=400
  hidden_48: dgp.confounding=hidden dgp.shape=248 dgp.instrument=share dgp.noise=0.1 n=6000
  hidden_49: dgp.confounding=hidden dgp.shape=249 dgp.instrument=share dgp.noise=1 n=6000
  hidden_50: dgp.confounding=hidden dgp.shape=250 dgp.instrument=income dgp.noise=0.25 n=6000
  hidden_51: dgp.confounding=hidden dgp.shape=251 dgp.instrument=skewed dgp.noise=1 n=1000
  hidden_52: dgp.confounding=hidden dgp.shape=252 dgp.instrument=faint dgp.noise=0.25 n=1000
  hidden_53: dgp.confounding=hidden dgp.shape=253 dgp.instrument=income dgp.noise=0.1 n=1000
  hidden_54: dgp.confounding=hidden dgp.shape=254 dgp.instrument=share dgp.noise=0.1 n=6000
  hidden_55: dgp.confounding=hidden dgp.shape=255 dgp.instrument=periodic dgp.noise=0.25 n=6000
  hidden_56: dgp.confounding=hidden dgp.shape=256 dgp.instrument=periodic dgp.noise=1 n=400
  hidden_57: dgp.confounding=hidden dgp.shape=257 dgp.instrument=threshold dgp.noise=0.25 n=6000
  hidden_58: dgp.confounding=hidden dgp.shape=258 dgp.instrument=fanning dgp.noise=0.5 n=400
  hidden_59: dgp.confounding=hidden dgp.shape=259 dgp.instrument=count dgp.noise=0.1 n=6000
  hidden_60: dgp.confounding=hidden dgp.shape=260 dgp.instrument=count dgp.noise=0.1 n=400
  hidden_61: dgp.confounding=hidden dgp.shape=261 dgp.instrument=uniform dgp.noise=0.1 n=6000
  hidden_62: dgp.confounding=hidden dgp.shape=262 dgp.instrument=seven dgp.noise=0.5 n=2500
  hidden_63: dgp.confounding=hidden dgp.shape=263 dgp.instrument=bimodal dgp.noise=0.5 n=1000
  hidden_64: dgp.confounding=hidden dgp.shape=264 dgp.instrument=pair dgp.noise=0.5 n=6000
  hidden_65: dgp.confounding=hidden dgp.shape=265 dgp.instrument=periodic dgp.noise=0.25 n=1000
  hidden_66: dgp.confounding=hidden dgp.shape=266 dgp.instrument=share dgp.noise=0.1 n=6000
  hidden_67: dgp.confounding=hidden dgp.shape=267 dgp.instrument=pair dgp.noise=0.5 n=2500
  hidden_68: dgp.confounding=hidden dgp.shape=268 dgp.instrument=bimodal dgp.noise=0.1 n=2500
  hidden_69: dgp.confounding=hidden dgp.shape=269 dgp.instrument=seven dgp.noise=0.1 n=1000
  hidden_70: dgp.confounding=hidden dgp.shape=270 dgp.instrument=seven dgp.noise=0.25 n=6000
  hidden_71: dgp=stress dgp.confounding=hidden dgp.shape=square dgp.instrument=spreading dgp.strength=0.57 dgp.noise=0.96 n=1000
  hidden_72: dgp=stress dgp.confounding=hidden dgp.shape=logistic dgp.instrument=normal dgp.strength=0.58 dgp.noise=0.12 n=1000
  hidden_73: dgp=stress dgp.confounding=hidden dgp.shape=abs dgp.instrument=v_shaped dgp.strength=0.81 dgp.noise=0.16 n=300
  hidden_74: dgp=stress dgp.confounding=hidden dgp.shape=abs dgp.instrument=spreading dgp.strength=0.55 dgp.noise=0.11 n=300
  hidden_75: dgp=stress dgp.confounding=hidden dgp.shape=cubic dgp.instrument=v_shaped dgp.strength=0.30 dgp.noise=0.68 n=5000
  hidden_76: dgp=stress dgp.confounding=hidden dgp.shape=square dgp.instrument=v_shaped dgp.strength=0.64 dgp.noise=0.62 n=2000
  hidden_77: dgp=stress dgp.confounding=hidden dgp.shape=hinge dgp.instrument=normal dgp.strength=0.43 dgp.noise=0.42 n=300
  hidden_78: dgp=stress dgp.confounding=hidden dgp.shape=cubic dgp.instrument=v_shaped dgp.strength=0.76 dgp.noise=0.42 n=2000
  hidden_79: dgp=stress dgp.confounding=hidden dgp.shape=exp dgp.instrument=v_shaped dgp.strength=0.32 dgp.noise=0.52 n=5000
  hidden_80: dgp=stress dgp.confounding=hidden dgp.shape=cubic dgp.instrument=v_shaped dgp.strength=0.34 dgp.noise=0.14 n=5000
  hidden_81: dgp=stress dgp.confounding=hidden dgp.shape=cubic dgp.instrument=v_shaped dgp.strength=0.48 dgp.noise=0.18 n=5000
  hidden_82: dgp=stress dgp.confounding=hidden dgp.shape=exp dgp.instrument=spreading dgp.strength=0.51 dgp.noise=0.22 n=2000
  hidden_83: dgp=stress dgp.confounding=hidden dgp.shape=exp dgp.instrument=v_shaped dgp.strength=0.79 dgp.noise=0.11 n=5000
  hidden_84: dgp=stress dgp.confounding=hidden dgp.shape=wave dgp.instrument=spreading dgp.strength=0.31 dgp.noise=0.19 n=1000
  hidden_85: dgp=stress dgp.confounding=hidden dgp.shape=linear dgp.instrument=v_shaped dgp.strength=0.55 dgp.noise=0.11 n=2000
  hidden_86: dgp=stress dgp.confounding=hidden dgp.shape=square dgp.instrument=spreading dgp.strength=0.42 dgp.noise=0.17 n=1000
  hidden_87: dgp=stress dgp.confounding=hidden dgp.shape=sine dgp.instrument=spreading dgp.strength=0.70 dgp.noise=0.12 n=1000
  hidden_88: dgp=stress dgp.confounding=hidden dgp.shape=hinge dgp.instrument=v_shaped dgp.strength=0.59 dgp.noise=0.76 n=5000
  hidden_89: dgp=stress dgp.confounding=hidden dgp.shape=sine dgp.instrument=v_shaped dgp.strength=0.47 dgp.noise=0.99 n=5000
  hidden_90: dgp=stress dgp.confounding=hidden dgp.shape=logistic dgp.instrument=spreading dgp.strength=0.76 dgp.noise=0.32 n=5000
  hidden_91: dgp=stress dgp.confounding=hidden dgp.shape=cubic dgp.instrument=v_shaped dgp.strength=0.59 dgp.noise=0.58 n=300
  hidden_92: dgp=stress dgp.confounding=hidden dgp.shape=wave dgp.instrument=normal dgp.strength=0.69 dgp.noise=0.14 n=1000
  hidden_93: dgp=stress dgp.confounding=hidden dgp.shape=abs dgp.instrument=normal dgp.strength=0.72 dgp.noise=0.10 n=1000
  hidden_94: dgp=stress dgp.confounding=hidden dgp.shape=logistic dgp.instrument=normal dgp.strength=0.70 dgp.noise=0.84 n=1000
  hidden_95: dgp=stress dgp.confounding=hidden dgp.shape=exp dgp.instrument=normal dgp.strength=0.76 dgp.noise=0.31 n=1000
  hidden_96: dgp=stress dgp.confounding=hidden dgp.shape=sine dgp.instrument=normal dgp.strength=0.72 dgp.noise=0.28 n=5000
  hidden_97: dgp=stress dgp.confounding=hidden dgp.shape=cubic dgp.instrument=spreading dgp.strength=0.35 dgp.noise=0.33 n=5000
  hidden_98: dgp=stress dgp.confounding=hidden dgp.shape=logistic dgp.instrument=v_shaped dgp.strength=0.79 dgp.noise=0.14 n=1000
  hidden_99: dgp=stress dgp.confounding=hidden dgp.shape=exp dgp.instrument=v_shaped dgp.strength=0.70 dgp.noise=0.20 n=2000
  hidden_100: dgp=stress dgp.confounding=hidden dgp.shape=logistic dgp.instrument=v_shaped dgp.strength=0.74 dgp.noise=0.28 n=5000
