# Functional regression without endogeneity
_target_: regiv.HallHorowitz
