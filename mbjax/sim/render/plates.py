"""A fixed camera's picture of all that never moves. A tile of it is redrawn only where something or its shadow is."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, UInt32

from mbjax.core.numeric import AnyArray
from mbjax.sim.render.shading import SHADOW_BIAS_TEXELS
from mbjax.sim.render.vectors import Vec3
from mbjax.sim.render.views import View

CELL = 16  # Texels along the side of one cell of a shadow map.
REACH = int(SHADOW_BIAS_TEXELS) + 4  # A point's shadow depends on texels at most so far from where it falls.


class Plate(NamedTuple):
    valid: Bool[AnyArray, " camera"]
    color: UInt32[AnyArray, "camera height width"]
    cells: Bool[
        AnyArray, "camera tile caster row column"
    ]  # The cells of the shadow maps that each tile's points fall in.

    def stale(self, moving_shadows: Float[Array, "shot caster side side"]) -> Bool[Array, "shot camera tile"]:
        """The tiles that a moving shadow may fall on."""
        dark, cells = moving_shadows > 0, self.cells.shape[-1]
        for axis in (2, 3):
            window, stride, padding = [1] * 4, [1] * 4, [(0, 0)] * 4
            window[axis], stride[axis] = CELL + 2 * REACH, CELL
            padding[axis] = REACH, REACH + cells * CELL - dark.shape[axis]
            dark = jax.lax.reduce_window(dark, False, jnp.logical_or, window, stride, padding)
        return (self.cells[None] & dark[:, None, None]).any((3, 4, 5)) | ~self.valid[None, :, None]


def blank_plate(
    cameras: View, nearness: Float[Array, "camera height width"], lights: View, shadow_side: int, tile_side: int
) -> Plate:
    """Without color yet, for a picture that has these depths."""
    (count, height, width), cells = nearness.shape, -(-shadow_side // CELL)
    camera, y, x = jnp.indices(nearness.shape)
    tile = y // tile_side * -(-width // tile_side) + x // tile_side
    ray = Vec3(x - (width - 1) / 2, y - (height - 1) / 2, jnp.ones(nearness.shape))
    point = ray.times(1 / jnp.maximum(nearness, 1e-3)).moved(cameras.world_from_clip[:, None, None])
    marks = jnp.zeros(
        (count, -(-height // tile_side) * -(-width // tile_side), len(lights.clip_from_world), cells, cells), bool
    )
    for caster, clip_from_world in enumerate(lights.clip_from_world):
        *across, depth = point.moved(clip_from_world)
        column, row = (
            jnp.clip((value / depth + shadow_side / 2) / CELL, 0, cells - 1).astype(np.int32) for value in across
        )
        marks = marks.at[camera, tile, caster, row, column].set(True)
    return Plate(jnp.zeros(count, bool), jnp.zeros(nearness.shape, jnp.uint32), marks)
