"""The built-in designs, one a file."""
