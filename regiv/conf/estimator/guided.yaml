# Borrows the curve's shape from the regression, as far as the instrument agrees (the default of regiv fit)
_target_: regiv.Guided
