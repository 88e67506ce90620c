# The squared error at a price of one
_target_: my_methods.ErrorAt
point: 1
