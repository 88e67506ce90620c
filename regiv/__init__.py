"""Regularised estimation, and Monte Carlo studies of it, in linear models that may not be identified."""

import lazy_loader

# __init__.pyi lists the public names. Each is imported when it is first used, since a worker has no use
# for most of them, or for pandas and matplotlib.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
