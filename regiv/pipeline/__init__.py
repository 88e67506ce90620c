"""One specification, and the one pipeline that both a study and a fit run."""
