"""Rules that choose the regularisation parameter alpha."""
