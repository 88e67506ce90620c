# Functional IV with a Brownian bridge as the instrument
_target_: regiv.BrownianBridge
