"""The tables and figures of the built-in experiments. Each is a class that conf/exhibit names."""
