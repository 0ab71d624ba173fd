"""Find the text in images, on the GPU or the CPU. There is nothing to download.

>>> import gputext
>>> len(gputext.detect("notebooks/samples/sign.jpg").lines)
3
"""

import lazy_loader

__version__ = "0.4.0"

# The names are listed in __init__.pyi. Each is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
