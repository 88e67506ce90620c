# The demand for flights, as a function of price, time of year and type of customer
_target_: airline.airline
