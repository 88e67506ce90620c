"""Intervals for linear functionals of phi where z is a curve, or under the paper's kernel operator."""
