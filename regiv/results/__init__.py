"""Stored replications, and the summaries, tables and figures made from them."""
