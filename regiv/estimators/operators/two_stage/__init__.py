"""Features whose linear part is estimated as in two-stage least squares."""
