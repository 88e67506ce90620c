"""A file for each format of users' data."""
