"""Remove colour casts: estimate the light in a photo, and divide it out."""

import lazy_loader

__version__ = "0.2.0"

# The names in __init__.pyi load on first use, so that `uncast --help` does not wait for NumPy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
