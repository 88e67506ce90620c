# The paper's kernel density operator (the default for sine)
_target_: regiv.Density
