"""Monotonicity, convexity and concavity."""
