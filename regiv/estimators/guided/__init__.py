"""The guided estimator: a control-function estimate as the prior, which the instrument corrects."""
