"""Each operator turns a sample into the features of one spectral problem."""
