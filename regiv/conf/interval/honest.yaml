# As the honest band (the default for operator=conditional)
_target_: regiv.Honest
