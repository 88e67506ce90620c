# A logistic first stage; phi is square or wave
_target_: regiv.Centorrino
