# Allows for the bias of regularisation, under an assumption about the curvature of phi (the default)
_target_: regiv.Honest
