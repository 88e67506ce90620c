# Limited-information maximum likelihood, with its t-test
_target_: weak_iv.LIML
