"""Whole studies: from settings to cells, and from results to the tables and figures that they end in."""
