# The Brownian-bridge example exactly as the paper prints it
_target_: regiv.BrownianBridge
J: inf
s0: 0
t0: 0
mu_terms: inf
