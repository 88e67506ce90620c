# @package _global_
# Errors and coverage on 78 designs in which identification is weak or fails
defaults:
  - override /dgp: stress
  - override /exhibit: stress
replications: 200
hydra:
  sweeper:
    params:
      estimator: guided,tikhonov
cases:
  linear_1: dgp.confounding=linear dgp.shape=abs dgp.instrument=binary dgp.strength=0.85 dgp.noise=0.5 n=3000
  linear_2: dgp.confounding=linear dgp.shape=bump dgp.instrument=normal dgp.strength=0.7 dgp.noise=0.2 n=1000
  linear_3: dgp.confounding=linear dgp.shape=cubic dgp.instrument=v_shaped dgp.strength=0.85 dgp.noise=0.2 n=300
  linear_4: dgp.confounding=linear dgp.shape=exp dgp.instrument=v_shaped dgp.strength=0.7 dgp.noise=0.5 n=1000
  linear_5: dgp.confounding=linear dgp.shape=hinge dgp.instrument=binary dgp.strength=0.3 dgp.noise=1 n=300
  linear_6: dgp.confounding=linear dgp.shape=linear dgp.instrument=normal dgp.strength=0.5 dgp.noise=0.5 n=3000
  linear_7: dgp.confounding=linear dgp.shape=linear dgp.instrument=three dgp.strength=0.3 dgp.noise=1 n=1000
  linear_8: dgp.confounding=linear dgp.shape=logistic dgp.instrument=spreading dgp.strength=0.7 dgp.noise=1 n=300
  linear_9: dgp.confounding=linear dgp.shape=sine dgp.instrument=normal dgp.strength=0.5 dgp.noise=0.2 n=3000
  linear_10: dgp.confounding=linear dgp.shape=square dgp.instrument=normal dgp.strength=0.85 dgp.noise=0.2 n=300
  linear_11: dgp.confounding=linear dgp.shape=square dgp.instrument=three dgp.strength=0.5 dgp.noise=1 n=1000
  linear_12: dgp.confounding=linear dgp.shape=wave dgp.instrument=spreading dgp.strength=0.3 dgp.noise=0.5 n=3000
  square_1: dgp.confounding=square dgp.shape=abs dgp.instrument=three dgp.strength=0.3 dgp.noise=1 n=3000
  square_2: dgp.confounding=square dgp.shape=bump dgp.instrument=v_shaped dgp.strength=0.7 dgp.noise=0.5 n=3000
  square_3: dgp.confounding=square dgp.shape=cubic dgp.instrument=spreading dgp.strength=0.85 dgp.noise=0.5 n=1000
  square_4: dgp.confounding=square dgp.shape=exp dgp.instrument=normal dgp.strength=0.3 dgp.noise=0.5 n=1000
  square_5: dgp.confounding=square dgp.shape=hinge dgp.instrument=normal dgp.strength=0.7 dgp.noise=0.2 n=300
  square_6: dgp.confounding=square dgp.shape=linear dgp.instrument=binary dgp.strength=0.3 dgp.noise=0.5 n=3000
  square_7: dgp.confounding=square dgp.shape=linear dgp.instrument=spreading dgp.strength=0.5 dgp.noise=1 n=300
  square_8: dgp.confounding=square dgp.shape=logistic dgp.instrument=normal dgp.strength=0.5 dgp.noise=1 n=300
  square_9: dgp.confounding=square dgp.shape=sine dgp.instrument=v_shaped dgp.strength=0.5 dgp.noise=1 n=3000
  square_10: dgp.confounding=square dgp.shape=square dgp.instrument=binary dgp.strength=0.85 dgp.noise=0.2 n=300
  square_11: dgp.confounding=square dgp.shape=square dgp.instrument=normal dgp.strength=0.7 dgp.noise=0.2 n=1000
  square_12: dgp.confounding=square dgp.shape=wave dgp.instrument=three dgp.strength=0.85 dgp.noise=0.2 n=1000
  switching_1: dgp.confounding=switching dgp.shape=abs dgp.instrument=spreading dgp.strength=0.85 dgp.noise=0.5 n=1000
  switching_2: dgp.confounding=switching dgp.shape=bump dgp.instrument=binary dgp.strength=0.85 dgp.noise=0.2 n=3000
  switching_3: dgp.confounding=switching dgp.shape=cubic dgp.instrument=three dgp.strength=0.5 dgp.noise=0.2 n=1000
  switching_4: dgp.confounding=switching dgp.shape=exp dgp.instrument=binary dgp.strength=0.3 dgp.noise=0.2 n=300
  switching_5: dgp.confounding=switching dgp.shape=hinge dgp.instrument=normal dgp.strength=0.7 dgp.noise=0.5 n=300
  switching_6: dgp.confounding=switching dgp.shape=linear dgp.instrument=normal dgp.strength=0.7 dgp.noise=0.5 n=1000
  switching_7: dgp.confounding=switching dgp.shape=linear dgp.instrument=v_shaped dgp.strength=0.5 dgp.noise=1 n=3000
  switching_8: dgp.confounding=switching dgp.shape=logistic dgp.instrument=normal dgp.strength=0.3 dgp.noise=0.5 n=3000
  switching_9: dgp.confounding=switching dgp.shape=sine dgp.instrument=three dgp.strength=0.5 dgp.noise=0.2 n=300
  switching_10: dgp.confounding=switching dgp.shape=square dgp.instrument=spreading dgp.strength=0.3 dgp.noise=1 n=1000
  switching_11: dgp.confounding=switching dgp.shape=square dgp.instrument=v_shaped dgp.strength=0.85 dgp.noise=1 n=300
  switching_12: dgp.confounding=switching dgp.shape=wave dgp.instrument=normal dgp.strength=0.7 dgp.noise=1 n=3000
  heteroskedastic_1: dgp.confounding=heteroskedastic dgp.shape=abs dgp.instrument=spreading dgp.strength=0.7 dgp.noise=1 n=3000
  heteroskedastic_2: dgp.confounding=heteroskedastic dgp.shape=bump dgp.instrument=v_shaped dgp.strength=0.7 dgp.noise=1 n=1000
  heteroskedastic_3: dgp.confounding=heteroskedastic dgp.shape=cubic dgp.instrument=normal dgp.strength=0.3 dgp.noise=0.2 n=1000
  heteroskedastic_4: dgp.confounding=heteroskedastic dgp.shape=exp dgp.instrument=three dgp.strength=0.7 dgp.noise=0.2 n=300
  heteroskedastic_5: dgp.confounding=heteroskedastic dgp.shape=hinge dgp.instrument=normal dgp.strength=0.3 dgp.noise=0.5 n=300
  heteroskedastic_6: dgp.confounding=heteroskedastic dgp.shape=linear dgp.instrument=binary dgp.strength=0.85 dgp.noise=0.2 n=300
  heteroskedastic_7: dgp.confounding=heteroskedastic dgp.shape=linear dgp.instrument=normal dgp.strength=0.5 dgp.noise=1 n=3000
  heteroskedastic_8: dgp.confounding=heteroskedastic dgp.shape=logistic dgp.instrument=v_shaped dgp.strength=0.5 dgp.noise=0.5 n=3000
  heteroskedastic_9: dgp.confounding=heteroskedastic dgp.shape=sine dgp.instrument=normal dgp.strength=0.5 dgp.noise=1 n=1000
  heteroskedastic_10: dgp.confounding=heteroskedastic dgp.shape=square dgp.instrument=binary dgp.strength=0.85 dgp.noise=0.5 n=3000
  heteroskedastic_11: dgp.confounding=heteroskedastic dgp.shape=square dgp.instrument=three dgp.strength=0.85 dgp.noise=0.5 n=300
  heteroskedastic_12: dgp.confounding=heteroskedastic dgp.shape=wave dgp.instrument=spreading dgp.strength=0.3 dgp.noise=0.2 n=1000
  selection_1: dgp.confounding=selection dgp.shape=abs dgp.instrument=three dgp.strength=0.3 dgp.noise=0.5 n=3000
  selection_2: dgp.confounding=selection dgp.shape=bump dgp.instrument=three dgp.strength=0.3 dgp.noise=0.2 n=300
  selection_3: dgp.confounding=selection dgp.shape=cubic dgp.instrument=binary dgp.strength=0.85 dgp.noise=0.5 n=3000
  selection_4: dgp.confounding=selection dgp.shape=exp dgp.instrument=spreading dgp.strength=0.5 dgp.noise=0.5 n=1000
  selection_5: dgp.confounding=selection dgp.shape=hinge dgp.instrument=normal dgp.strength=0.3 dgp.noise=0.2 n=300
  selection_6: dgp.confounding=selection dgp.shape=linear dgp.instrument=normal dgp.strength=0.7 dgp.noise=0.2 n=300
  selection_7: dgp.confounding=selection dgp.shape=linear dgp.instrument=v_shaped dgp.strength=0.85 dgp.noise=1 n=1000
  selection_8: dgp.confounding=selection dgp.shape=logistic dgp.instrument=binary dgp.strength=0.5 dgp.noise=0.5 n=300
  selection_9: dgp.confounding=selection dgp.shape=sine dgp.instrument=v_shaped dgp.strength=0.7 dgp.noise=0.2 n=3000
  selection_10: dgp.confounding=selection dgp.shape=square dgp.instrument=normal dgp.strength=0.85 dgp.noise=1 n=1000
  selection_11: dgp.confounding=selection dgp.shape=square dgp.instrument=spreading dgp.strength=0.5 dgp.noise=1 n=3000
  selection_12: dgp.confounding=selection dgp.shape=wave dgp.instrument=normal dgp.strength=0.7 dgp.noise=1 n=1000
  hidden_1: dgp.confounding=hidden dgp.shape=abs dgp.instrument=normal dgp.strength=0.3 dgp.noise=1 n=300
  hidden_2: dgp.confounding=hidden dgp.shape=bump dgp.instrument=spreading dgp.strength=0.7 dgp.noise=0.2 n=300
  hidden_3: dgp.confounding=hidden dgp.shape=cubic dgp.instrument=normal dgp.strength=0.5 dgp.noise=1 n=3000
  hidden_4: dgp.confounding=hidden dgp.shape=exp dgp.instrument=three dgp.strength=0.3 dgp.noise=0.5 n=1000
  hidden_5: dgp.confounding=hidden dgp.shape=hinge dgp.instrument=v_shaped dgp.strength=0.5 dgp.noise=1 n=1000
  hidden_6: dgp.confounding=hidden dgp.shape=linear dgp.instrument=binary dgp.strength=0.7 dgp.noise=1 n=300
  hidden_7: dgp.confounding=hidden dgp.shape=linear dgp.instrument=spreading dgp.strength=0.85 dgp.noise=0.5 n=3000
  hidden_8: dgp.confounding=hidden dgp.shape=logistic dgp.instrument=v_shaped dgp.strength=0.85 dgp.noise=0.2 n=300
  hidden_9: dgp.confounding=hidden dgp.shape=sine dgp.instrument=normal dgp.strength=0.5 dgp.noise=0.5 n=1000
  hidden_10: dgp.confounding=hidden dgp.shape=square dgp.instrument=binary dgp.strength=0.3 dgp.noise=0.2 n=3000
  hidden_11: dgp.confounding=hidden dgp.shape=square dgp.instrument=three dgp.strength=0.85 dgp.noise=0.5 n=3000
  hidden_12: dgp.confounding=hidden dgp.shape=wave dgp.instrument=normal dgp.strength=0.7 dgp.noise=0.2 n=1000
  grouped_1: dgp.confounding=linear dgp.shape=linear dgp.instrument=normal dgp.strength=0.85 dgp.noise=0.2 dgp.groups=30 n=3000
  grouped_2: dgp.confounding=square dgp.shape=sine dgp.instrument=normal dgp.strength=0.7 dgp.noise=0.5 dgp.groups=50 n=1000
  grouped_3: dgp.confounding=switching dgp.shape=exp dgp.instrument=spreading dgp.strength=0.85 dgp.noise=0.5 dgp.groups=100 n=3000
  grouped_4: dgp.confounding=heteroskedastic dgp.shape=square dgp.instrument=normal dgp.strength=0.85 dgp.noise=1 dgp.groups=30 n=1000
  grouped_5: dgp.confounding=selection dgp.shape=logistic dgp.instrument=v_shaped dgp.strength=0.85 dgp.noise=0.2 dgp.groups=100 n=3000
  grouped_6: dgp.confounding=hidden dgp.shape=square dgp.instrument=normal dgp.strength=0.7 dgp.noise=0.5 dgp.groups=50 n=3000
