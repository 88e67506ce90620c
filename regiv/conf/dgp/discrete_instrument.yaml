# An instrument with a few values
_target_: regiv.DiscreteInstrument
