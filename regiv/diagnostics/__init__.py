"""What stands beside any estimate: least squares, two-stage least squares and the specification tests."""
