# A linear model with five weak instruments
_target_: weak_iv.WeakInstruments
concentration: 20
beta: 1
