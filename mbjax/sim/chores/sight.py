"""Estimates how much of a role the front camera sees, on the host or on a device."""

import numpy as np
from jaxtyping import Bool, Float

from mbjax.core.numeric import AnyArray

PICTURE = (320, 240)  # The estimate is for SimVLA's pictures, whatever size is drawn.
MIN_PIXELS = 50


def framed(seen: Float[AnyArray, "*batch 3"], fov_y_rad: Float[AnyArray, ""]) -> Bool[AnyArray, "*batch"]:
    """Whether points in a camera's frame lie in its picture."""
    xp = seen.__array_namespace__()
    half_m = -seen[..., 2] * xp.tan(fov_y_rad / 2)
    return (xp.abs(seen[..., 0]) < half_m * np.divide(*PICTURE)) & (xp.abs(seen[..., 1]) < half_m)


def range_m(area_m2: Float[AnyArray, ""], fov_y_rad: Float[AnyArray, ""]) -> Float[AnyArray, ""]:
    """The depth at which something of this size fills `MIN_PIXELS`."""
    xp = area_m2.__array_namespace__()
    return PICTURE[1] / 2 / xp.tan(fov_y_rad / 2) * xp.sqrt(area_m2 / MIN_PIXELS)
