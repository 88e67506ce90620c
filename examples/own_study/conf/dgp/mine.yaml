# Demand with an endogenous price
_target_: my_design.mine
