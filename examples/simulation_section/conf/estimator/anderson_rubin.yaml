# LIML, with the test of Anderson and Rubin
_target_: weak_iv.LIML
test: anderson_rubin
