# Gradient descent, stopped after 1 / alpha steps
_target_: regiv.Landweber
