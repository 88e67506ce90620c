"""The processes in which replications run."""
