"""Turns triangles into linear functions of the pixel.

Corners are given in clip coordinates (x, y, w), which land on the pixel (x / w, y / w), counted from the image's
center. Each edge is then a linear function of the pixel, and so is 1 / w. That holds behind the camera too, so nothing
needs clipping (Olano and Greer, 1997).
"""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from mbjax.sim.render.vectors import Vec3

NEAR_M = 0.005
OVERLAP_PX = 2e-3  # Triangles grow by this much, so that rounding opens no cracks between them.

Corners = tuple[Vec3, ...]


class Triangles(NamedTuple):
    """Arrays have the axes (view, triangle). A `Vec3` other than a corner is a linear function of the pixel."""

    corners: Corners
    edges: Corners  # Opposite each corner, and positive inside.
    nearness: Vec3  # 1 / w
    volume: Float[Array, "view triangle"]  # Positive if the front faces the camera, and 0 for padding.

    def blend(self, a: Array, b: Array, c: Array) -> Vec3:
        """For values at the corners, the function that gives their perspective-correct blend times 1 / w."""
        offsets = self.edges[1].times(b - a).plus(self.edges[2].times(c - a))
        return offsets.times(1 / self.volume).plus(self.nearness.times(a))

    def borders(self) -> list[Vec3]:
        """Three functions that are all positive on the pixels that a triangle covers. A back face covers none."""
        first, *rest = (
            edge._replace(z=edge.z + OVERLAP_PX * (jnp.abs(edge.x) + jnp.abs(edge.y))) for edge in self.edges
        )
        return [first.times(self.volume > 0), *rest]


def set_up(corners: Corners, real: Bool[Array, "view triangle"]) -> Triangles:
    # Sides come first: the cross product of two nearby corners would be mostly rounding error.
    a, b, c = corners
    ab, bc, ca = b.minus(a), c.minus(b), a.minus(c)
    normal = ab.cross(ca)
    volume = normal.dot(a)
    return Triangles(corners, (bc.cross(b), ca.cross(c), ab.cross(a)), normal.times(1 / volume), real * volume)
