# Fuller's estimator, with its t-test
_target_: weak_iv.LIML
fuller: 1
