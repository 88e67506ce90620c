# Two instruments and strong endogeneity; phi is square or kink
_target_: regiv.Darolles
