# Two-stage least squares on polynomials
_target_: my_methods.sieve
