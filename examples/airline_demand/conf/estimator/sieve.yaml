# Ridge two-stage least squares on products of splines and lines
_target_: airline.sieve
