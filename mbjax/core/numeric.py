"""What code that runs beside a robot needs of arrays, without JAX."""

from typing import Any

import numpy as np

AnyArray = Any  # NumPy's or JAX's. A union would need narrowing at each use, though both sides serve.


def floats(values: Any) -> np.ndarray:
    return np.asarray(values, np.float32)
