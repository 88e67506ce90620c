"""The spectral estimator: operators, filters, tuning rules and inference."""
