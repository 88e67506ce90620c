"""From stored replications to performance measures with Monte Carlo standard errors."""
