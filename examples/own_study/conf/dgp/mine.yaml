# Demand with an endogenous price
_target_: my_design.Mine
strength: 0.8
