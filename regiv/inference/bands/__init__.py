"""Confidence bands, and the intervals that are made in the same way."""
