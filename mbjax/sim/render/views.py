"""Pinhole views, for cameras and for lights that cast shadows."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxlie import SE3
from jaxtyping import Array, Float


class View(NamedTuple):
    """Clip coordinates are (x, y) in pixels right of and below the image's center, each times the depth, then depth."""

    clip_from_world: Float[Array, "*view 3 4"]
    world_from_clip: Float[Array, "*view 3 4"]


def pinhole(world_from_eye: Float[Array, "3 4"], focal_px: Float[Array, ""]) -> View:
    """The eye has MuJoCo's camera axes: x right, y up, looking along -z."""
    axes, position = world_from_eye[:, :3], world_from_eye[:, 3:]
    scale = jnp.stack([focal_px, -focal_px, -1.0])
    clip_from_world = jnp.hstack([axes.T, -(axes * position).sum(0)[:, None]]) * scale[:, None]
    return View(clip_from_world, jnp.hstack([axes / scale, position]))


def camera_view(
    world_from_camera: SE3, fov_y_rad: Float[Array, ""], intrinsics: Float[Array, "4"] | None, width: int, height: int
) -> View:
    if intrinsics is None:
        return pinhole(world_from_camera.as_matrix()[:3], height / 2 / jnp.tan(fov_y_rad / 2))
    rows, columns = pinhole(world_from_camera.as_matrix()[:3], jnp.ones(()))
    focal_px, offset_px = intrinsics.reshape(2, 2) * jnp.array([width, height])
    across = columns[:, :2] / focal_px
    return View(
        rows.at[:2].set(focal_px[:, None] * rows[:2] + offset_px[:, None] * rows[2]),
        columns.at[:, :2].set(across).at[:, 2].add(-(across * offset_px).sum(1)),
    )


def light_view(light: Float[Array, "3"], center: Float[Array, "3"], radius_m: float, side: int) -> View:
    """A square view from the light that takes in `radius_m` to each side of `center`."""
    distance_m = jnp.linalg.norm(light - center)
    back = (light - center) / distance_m
    right = jnp.cross(jax.nn.one_hot(jnp.abs(back).argmin(), 3), back)
    right /= jnp.linalg.norm(right)
    return pinhole(jnp.column_stack([right, jnp.cross(back, right), back, light]), side / 2 * distance_m / radius_m)
