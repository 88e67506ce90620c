"""`regiv.fit`: one estimate from a user's data, with its summary, table and figure."""
