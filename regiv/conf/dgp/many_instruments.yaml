# Two slopes, with nearly as many instruments as rows, or more
_target_: regiv.ManyInstruments
