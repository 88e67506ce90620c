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
  hidden_1: dgp.confounding=hidden dgp.shape=301 dgp.instrument=seven dgp.noise=0.25 n=400
  hidden_2: dgp.confounding=hidden dgp.shape=302 dgp.instrument=seven dgp.noise=0.25 n=1000
  hidden_3: dgp.confounding=hidden dgp.shape=303 dgp.instrument=periodic dgp.noise=1 n=2500
  hidden_4: dgp.confounding=hidden dgp.shape=304 dgp.instrument=fanning dgp.noise=0.25 n=2500
  hidden_5: dgp.confounding=hidden dgp.shape=305 dgp.instrument=income dgp.noise=0.1 n=6000
  hidden_6: dgp.confounding=hidden dgp.shape=306 dgp.instrument=uniform dgp.noise=1 n=400
  hidden_7: dgp.confounding=hidden dgp.shape=307 dgp.instrument=income dgp.noise=0.5 n=6000
  hidden_8: dgp.confounding=hidden dgp.shape=308 dgp.instrument=pair dgp.noise=0.1 n=2500
  hidden_9: dgp.confounding=hidden dgp.shape=309 dgp.instrument=share dgp.noise=1 n=6000
  hidden_10: dgp.confounding=hidden dgp.shape=310 dgp.instrument=faint dgp.noise=0.25 n=6000
  hidden_11: dgp.confounding=hidden dgp.shape=311 dgp.instrument=faint dgp.noise=0.1 n=6000
  hidden_12: dgp.confounding=hidden dgp.shape=312 dgp.instrument=threshold dgp.noise=0.25 n=1000
  hidden_13: dgp.confounding=hidden dgp.shape=313 dgp.instrument=count dgp.noise=0.1 n=1000
  hidden_14: dgp.confounding=hidden dgp.shape=314 dgp.instrument=seven dgp.noise=0.1 n=1000
  hidden_15: dgp.confounding=hidden dgp.shape=315 dgp.instrument=seven dgp.noise=0.1 n=400
  hidden_16: dgp.confounding=hidden dgp.shape=316 dgp.instrument=income dgp.noise=0.5 n=2500
  hidden_17: dgp.confounding=hidden dgp.shape=317 dgp.instrument=skewed dgp.noise=1 n=2500
  hidden_18: dgp.confounding=hidden dgp.shape=318 dgp.instrument=seven dgp.noise=1 n=400
  hidden_19: dgp.confounding=hidden dgp.shape=319 dgp.instrument=periodic dgp.noise=0.5 n=6000
  hidden_20: dgp.confounding=hidden dgp.shape=320 dgp.instrument=faint dgp.noise=0.1 n=2500
  hidden_21: dgp.confounding=hidden dgp.shape=321 dgp.instrument=pair dgp.noise=0.25 n=2500
  hidden_22: dgp.confounding=hidden dgp.shape=322 dgp.instrument=fanning dgp.noise=0.5 n=1000
  hidden_23: dgp.confounding=hidden dgp.shape=323 dgp.instrument=fanning dgp.noise=0.25 n=2500
  hidden_24: dgp.confounding=hidden dgp.shape=324 dgp.instrument=bimodal dgp.noise=0.5 n=400
  hidden_25: dgp.confounding=hidden dgp.shape=325 dgp.instrument=seven dgp.noise=0.25 n=6000
  hidden_26: dgp.confounding=hidden dgp.shape=326 dgp.instrument=seven dgp.noise=0.5 n=6000
  hidden_27: dgp.confounding=hidden dgp.shape=327 dgp.instrument=count dgp.noise=1 n=6000
  hidden_28: dgp.confounding=hidden dgp.shape=328 dgp.instrument=bimodal dgp.noise=0.5 n=400
  hidden_29: dgp.confounding=hidden dgp.shape=329 dgp.instrument=bimodal dgp.noise=0.25 n=6000
  hidden_30: dgp.confounding=hidden dgp.shape=330 dgp.instrument=periodic dgp.noise=0.1 n=6000
  hidden_31: dgp.confounding=hidden dgp.shape=331 dgp.instrument=threshold dgp.noise=0.25 n=1000
  hidden_32: dgp.confounding=hidden dgp.shape=332 dgp.instrument=pair dgp.noise=1 n=400
  hidden_33: dgp.confounding=hidden dgp.shape=333 dgp.instrument=faint dgp.noise=0.5 n=1000
  hidden_34: dgp.confounding=hidden dgp.shape=334 dgp.instrument=bimodal dgp.noise=0.1 n=1000
  hidden_35: dgp.confounding=hidden dgp.shape=335 dgp.instrument=pair dgp.noise=0.1 n=2500
  hidden_36: dgp.confounding=hidden dgp.shape=336 dgp.instrument=fanning dgp.noise=1 n=2500
  hidden_37: dgp.confounding=hidden dgp.shape=337 dgp.instrument=pair dgp.noise=0.5 n=1000
  hidden_38: dgp.confounding=hidden dgp.shape=338 dgp.instrument=faint dgp.noise=0.5 n=6000
  hidden_39: dgp.confounding=hidden dgp.shape=339 dgp.instrument=pair dgp.noise=0.5 n=1000
  hidden_40: dgp.confounding=hidden dgp.shape=340 dgp.instrument=bimodal dgp.noise=0.25 n=6000
  hidden_41: dgp.confounding=hidden dgp.shape=341 dgp.instrument=count dgp.noise=0.1 n=6000
  hidden_42: dgp.confounding=hidden dgp.shape=342 dgp.instrument=periodic dgp.noise=0.5 n=6000
  hidden_43: dgp.confounding=hidden dgp.shape=343 dgp.instrument=threshold dgp.noise=0.1 n=6000
  hidden_44: dgp.confounding=hidden dgp.shape=344 dgp.instrument=periodic dgp.noise=0.25 n=2500
  hidden_45: dgp.confounding=hidden dgp.shape=345 dgp.instrument=faint dgp.noise=1 n=400
  hidden_46: dgp.confounding=hidden dgp.shape=346 dgp.instrument=skewed dgp.noise=0.5 n=1000
  hidden_47: dgp.confounding=hidden dgp.shape=347 dgp.instrument=fanning dgp.noise=1 n=1000
  hidden_48: dgp.confounding=hidden dgp.shape=348 dgp.instrument=periodic dgp.noise=0.1 n=2500
  hidden_49: dgp.confounding=hidden dgp.shape=349 dgp.instrument=periodic dgp.noise=0.25 n=2500
  hidden_50: dgp.confounding=hidden dgp.shape=350 dgp.instrument=pair dgp.noise=1 n=6000
  hidden_51: dgp.confounding=hidden dgp.shape=351 dgp.instrument=fanning dgp.noise=0.1 n=2500
  hidden_52: dgp.confounding=hidden dgp.shape=352 dgp.instrument=uniform dgp.noise=0.1 n=2500
  hidden_53: dgp.confounding=hidden dgp.shape=353 dgp.instrument=share dgp.noise=0.25 n=1000
  hidden_54: dgp.confounding=hidden dgp.shape=354 dgp.instrument=skewed dgp.noise=0.5 n=400
  hidden_55: dgp.confounding=hidden dgp.shape=355 dgp.instrument=seven dgp.noise=1 n=2500
  hidden_56: dgp.confounding=hidden dgp.shape=356 dgp.instrument=bimodal dgp.noise=0.25 n=1000
  hidden_57: dgp.confounding=hidden dgp.shape=357 dgp.instrument=income dgp.noise=0.25 n=1000
  hidden_58: dgp.confounding=hidden dgp.shape=358 dgp.instrument=pair dgp.noise=0.25 n=6000
  hidden_59: dgp.confounding=hidden dgp.shape=359 dgp.instrument=bimodal dgp.noise=0.25 n=400
  hidden_60: dgp.confounding=hidden dgp.shape=360 dgp.instrument=periodic dgp.noise=0.25 n=1000
  hidden_61: dgp.confounding=hidden dgp.shape=361 dgp.instrument=seven dgp.noise=1 n=6000
  hidden_62: dgp.confounding=hidden dgp.shape=362 dgp.instrument=seven dgp.noise=0.25 n=400
  hidden_63: dgp.confounding=hidden dgp.shape=363 dgp.instrument=income dgp.noise=1 n=400
  hidden_64: dgp.confounding=hidden dgp.shape=364 dgp.instrument=threshold dgp.noise=0.1 n=2500
  hidden_65: dgp.confounding=hidden dgp.shape=365 dgp.instrument=pair dgp.noise=0.5 n=2500
  hidden_66: dgp.confounding=hidden dgp.shape=366 dgp.instrument=periodic dgp.noise=1 n=2500
  hidden_67: dgp.confounding=hidden dgp.shape=367 dgp.instrument=threshold dgp.noise=0.1 n=400
  hidden_68: dgp.confounding=hidden dgp.shape=368 dgp.instrument=income dgp.noise=0.1 n=400
  hidden_69: dgp.confounding=hidden dgp.shape=369 dgp.instrument=uniform dgp.noise=0.5 n=1000
  hidden_70: dgp.confounding=hidden dgp.shape=370 dgp.instrument=uniform dgp.noise=0.5 n=2500
  hidden_71: dgp=stress dgp.confounding=hidden dgp.shape=linear dgp.instrument=v_shaped dgp.strength=0.64 dgp.noise=0.24 n=2000
  hidden_72: dgp=stress dgp.confounding=hidden dgp.shape=logistic dgp.instrument=normal dgp.strength=0.72 dgp.noise=0.38 n=1000
  hidden_73: dgp=stress dgp.confounding=hidden dgp.shape=logistic dgp.instrument=spreading dgp.strength=0.76 dgp.noise=0.11 n=1000
  hidden_74: dgp=stress dgp.confounding=hidden dgp.shape=bump dgp.instrument=normal dgp.strength=0.56 dgp.noise=0.49 n=2000
  hidden_75: dgp=stress dgp.confounding=hidden dgp.shape=logistic dgp.instrument=v_shaped dgp.strength=0.50 dgp.noise=0.13 n=300
  hidden_76: dgp=stress dgp.confounding=hidden dgp.shape=exp dgp.instrument=normal dgp.strength=0.49 dgp.noise=0.20 n=1000
  hidden_77: dgp=stress dgp.confounding=hidden dgp.shape=sine dgp.instrument=spreading dgp.strength=0.64 dgp.noise=0.33 n=5000
  hidden_78: dgp=stress dgp.confounding=hidden dgp.shape=wave dgp.instrument=v_shaped dgp.strength=0.41 dgp.noise=0.93 n=300
  hidden_79: dgp=stress dgp.confounding=hidden dgp.shape=linear dgp.instrument=spreading dgp.strength=0.70 dgp.noise=0.24 n=2000
  hidden_80: dgp=stress dgp.confounding=hidden dgp.shape=bump dgp.instrument=spreading dgp.strength=0.37 dgp.noise=0.16 n=1000
  hidden_81: dgp=stress dgp.confounding=hidden dgp.shape=sine dgp.instrument=spreading dgp.strength=0.69 dgp.noise=0.19 n=2000
  hidden_82: dgp=stress dgp.confounding=hidden dgp.shape=linear dgp.instrument=v_shaped dgp.strength=0.37 dgp.noise=0.14 n=1000
  hidden_83: dgp=stress dgp.confounding=hidden dgp.shape=sine dgp.instrument=v_shaped dgp.strength=0.82 dgp.noise=0.17 n=1000
  hidden_84: dgp=stress dgp.confounding=hidden dgp.shape=wave dgp.instrument=v_shaped dgp.strength=0.65 dgp.noise=0.38 n=300
  hidden_85: dgp=stress dgp.confounding=hidden dgp.shape=cubic dgp.instrument=spreading dgp.strength=0.45 dgp.noise=0.42 n=1000
  hidden_86: dgp=stress dgp.confounding=hidden dgp.shape=linear dgp.instrument=spreading dgp.strength=0.82 dgp.noise=0.27 n=5000
  hidden_87: dgp=stress dgp.confounding=hidden dgp.shape=wave dgp.instrument=spreading dgp.strength=0.40 dgp.noise=0.25 n=1000
  hidden_88: dgp=stress dgp.confounding=hidden dgp.shape=square dgp.instrument=normal dgp.strength=0.65 dgp.noise=0.66 n=5000
  hidden_89: dgp=stress dgp.confounding=hidden dgp.shape=cubic dgp.instrument=spreading dgp.strength=0.69 dgp.noise=0.20 n=300
  hidden_90: dgp=stress dgp.confounding=hidden dgp.shape=hinge dgp.instrument=v_shaped dgp.strength=0.68 dgp.noise=0.11 n=2000
  hidden_91: dgp=stress dgp.confounding=hidden dgp.shape=bump dgp.instrument=v_shaped dgp.strength=0.32 dgp.noise=0.33 n=300
  hidden_92: dgp=stress dgp.confounding=hidden dgp.shape=wave dgp.instrument=normal dgp.strength=0.34 dgp.noise=0.31 n=1000
  hidden_93: dgp=stress dgp.confounding=hidden dgp.shape=wave dgp.instrument=spreading dgp.strength=0.52 dgp.noise=0.16 n=1000
  hidden_94: dgp=stress dgp.confounding=hidden dgp.shape=sine dgp.instrument=spreading dgp.strength=0.36 dgp.noise=0.10 n=1000
  hidden_95: dgp=stress dgp.confounding=hidden dgp.shape=bump dgp.instrument=normal dgp.strength=0.65 dgp.noise=0.86 n=5000
  hidden_96: dgp=stress dgp.confounding=hidden dgp.shape=square dgp.instrument=normal dgp.strength=0.72 dgp.noise=0.15 n=2000
  hidden_97: dgp=stress dgp.confounding=hidden dgp.shape=wave dgp.instrument=spreading dgp.strength=0.51 dgp.noise=0.17 n=1000
  hidden_98: dgp=stress dgp.confounding=hidden dgp.shape=hinge dgp.instrument=spreading dgp.strength=0.65 dgp.noise=0.50 n=300
  hidden_99: dgp=stress dgp.confounding=hidden dgp.shape=logistic dgp.instrument=spreading dgp.strength=0.48 dgp.noise=0.18 n=5000
  hidden_100: dgp=stress dgp.confounding=hidden dgp.shape=abs dgp.instrument=normal dgp.strength=0.54 dgp.noise=0.15 n=5000
