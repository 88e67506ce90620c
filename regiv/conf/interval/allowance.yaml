# As the bands, without computing them (the default for operator=conditional)
_target_: regiv.Allowance
