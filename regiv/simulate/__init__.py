"""Cells, their random streams and identities, and the runner."""
