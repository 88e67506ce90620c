# The paper's Monte Carlo design; J is the rank of the operator
_target_: regiv.Sine
