# The benchmark of DeepGMM and MMR-IV; phi is abs, linear, sin or step
_target_: regiv.DeepGMM
