# Shapes, instruments and errors that the guided estimator was not tuned on
_target_: scripts.held_out.HeldOut
shape: hump
instrument: uniform
confounding: threshold
noise: 0.5
