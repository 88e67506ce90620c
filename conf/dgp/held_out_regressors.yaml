# A function of three to ten regressors, drawn at random
_target_: scripts.held_out_models.regressors
