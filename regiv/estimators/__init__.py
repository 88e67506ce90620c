"""The estimators, and the operators, filters and tuning rules that they are made of."""
