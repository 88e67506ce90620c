"""Features for three to ten regressors: products of splines, under a prior that the data tune."""
