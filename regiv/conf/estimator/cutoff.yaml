# Principal components: keeps the squared singular values above alpha
_target_: regiv.Cutoff
