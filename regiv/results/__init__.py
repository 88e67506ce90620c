"""Stored replications, and the performance measures that are computed from them."""
