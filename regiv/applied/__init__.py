"""The same estimators on a user's own data."""
