"""What a cell's results depend on: its settings, its code and its design's data."""
