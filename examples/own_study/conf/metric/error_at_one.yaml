# The squared error at a price of one
_target_: my_methods.error_at
point: 1
