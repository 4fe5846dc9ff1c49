"""Single pictures of things, outside any scene."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from jaxtyping import UInt8

from mbjax.core.numeric import floats
from mbjax.sim import poses
from mbjax.sim.assets import meshes
from mbjax.sim.assets.asset import Asset
from mbjax.sim.assets.materials import Material
from mbjax.sim.assets.things import Thing
from mbjax.sim.render.renderer import Backdrop, RenderConfig, Renderer, Shots, as_bytes
from mbjax.sim.render.stage import Lighting, build_stage

PORTRAIT_FOV_DEG = 25
PORTRAIT_DIRECTION = np.array([0.45, -0.7, 0.55]) / np.linalg.norm([0.45, -0.7, 0.55])
BACKDROP = Asset.of([meshes.panel((0, 0, 0), (50, 0, 0), (0, 50, 0)).colored((0.78, 0.8, 0.82))])


def photograph(
    things: Sequence[tuple[Asset, poses.Pose, Material]], camera: poses.Pose, fov_y_deg: float, width: int, height: int
) -> UInt8[np.ndarray, "height width 3"]:
    """Under even light, with shadows around the point half a meter before the camera."""
    focus = poses.apply(camera, (0, 0, -0.5))
    lights = focus + np.array([(-3, -4, 9), (6, -2, 4)])
    lighting = Lighting(np.full(3, 0.5), lights, np.array([[0.4] * 3, [0.15] * 3]), focus)
    stage = build_stage([Thing(*thing) for thing in things], lighting)
    shots = Shots(stage.poses[None], floats([[camera]]), floats([[np.radians(fov_y_deg)]]))
    color = _compiled(width, height)(stage, shots, Backdrop.none(stage))
    return as_bytes(color)[0, 0, ..., :3].copy()


def portrait(asset: Asset, material: Material | None = None, side: int = 192) -> UInt8[np.ndarray, "side side 3"]:
    """The asset standing on a plain floor, seen from above and to one side."""
    corners = asset.mesh.corners.reshape(-1, 3)
    center = (corners.min(0) + corners.max(0)) / 2
    distance_m = 1.03 * np.linalg.norm(corners - center, axis=1).max() / np.sin(np.radians(PORTRAIT_FOV_DEG / 2))
    camera = poses.from_axes(center + distance_m * PORTRAIT_DIRECTION, (0, 0, 1), PORTRAIT_DIRECTION)
    floor = Thing(BACKDROP, poses.upright((0, 0, corners[:, 2].min() - 1e-4)))
    things = [Thing(asset, poses.upright(), material or Material()), floor]
    return photograph(things, camera, PORTRAIT_FOV_DEG, side, side)


@functools.cache
def _compiled(width: int, height: int) -> Callable[..., Any]:
    renderer = Renderer(RenderConfig(), width, height)
    return renderer.compile(lambda *inputs: renderer.draw(*inputs).color)
