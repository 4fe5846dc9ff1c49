"""Generate robot demonstrations in simulation, then train, evaluate, export and serve policies, all on JAX.

The names in __init__.pyi are imported when first used, so `import mbjax` is quick and opens no device.
"""

import lazy_loader

from mbjax.core.compilation import avoid_faulty_sums

avoid_faulty_sums()
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
