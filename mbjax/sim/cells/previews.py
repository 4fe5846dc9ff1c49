"""Draws a cell exactly as it is described, and lays that over a photograph."""

import functools
import pathlib
from collections.abc import Callable

import jax
import numpy as np
from jaxtyping import Bool, Float, UInt8
from PIL import Image, ImageOps
from scipy import ndimage

from mbjax.core.arrays import take
from mbjax.core.errors import InputError
from mbjax.core.numeric import floats
from mbjax.sim import poses
from mbjax.sim.assets.importing.pictures import to_rgb
from mbjax.sim.assets.things import Thing
from mbjax.sim.cells import furniture
from mbjax.sim.cells.cell import Cell
from mbjax.sim.cells.measured import CalibratedCamera
from mbjax.sim.render.renderer import Backdrop, Frames, RenderConfig, Renderer, Shots, as_bytes
from mbjax.sim.render.stage import build_stage
from mbjax.sim.scenes.arrangement import Draw, Split
from mbjax.sim.scenes.scene import Cameras

MAX_SIDE = 1280
ASPECT_SLACK = 0.01
RENDER_SHARE, OUTLINE_COLOR, STEP_SHARE = 0.35, (0, 255, 80), 0.02

Picture = UInt8[np.ndarray, "height width 3"]


def preview_size(camera: CalibratedCamera) -> tuple[int, int]:
    width, height = (max(round(side * min(MAX_SIDE / max(camera.size), 1)), 1) for side in camera.size)
    return width, height


def draw_cell(
    cell: Cell, camera: Cameras, joints: Float[np.ndarray, " joint"], width: int, height: int
) -> tuple[Picture, Bool[np.ndarray, "height width"]]:
    """Through one camera, with nothing on the table. Also returns the outlines of what is in view."""
    site, draw, table = cell.site, Draw(Split.TRAIN, 0, 0, 0), furniture.table_pose(cell.site.config)
    links = np.vstack([poses.compose(site.base_pose, site.robot.posed(joints).links), poses.upright()])  # And `WORLD`.
    robot = [Thing(asset, links[link]) for link, asset in site.robot.looks.items()]
    stage = build_stage([*robot, *cell.fixtures(draw, table)], site.lighting(draw, table[:3]))
    placed = camera._replace(pose=floats(poses.compose(links[camera.link], camera.pose)))
    shots = Shots(stage.poses[None], *take(placed[1:], np.s_[None, None]))
    color, depth_m, things = take(jax.device_get(_drawing(width, height)(stage, shots, Backdrop.none(stage))), (0, 0))
    # Over a flat face, the inverse of depth is linear in the pixel.
    steps = np.abs(ndimage.laplace(1 / depth_m, mode="nearest")) > STEP_SHARE / depth_m
    steps[[0, -1]] = steps[:, [0, -1]] = False
    labels = np.maximum(things, len(robot) - 1)  # The robot is one.
    return as_bytes(color)[..., :3], steps | (ndimage.maximum_filter(labels, 2) != ndimage.minimum_filter(labels, 2))


def read_photo(path: pathlib.Path, camera: CalibratedCamera) -> Picture:
    """Upright, at the preview's size, and as a pinhole with the camera's matrix would have taken it."""
    try:
        with Image.open(path) as file:
            photo = to_rgb(ImageOps.exif_transpose(file))
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"Cannot read the photograph {path}: {error}") from None
    aspect, size = camera.size[0] / camera.size[1], preview_size(camera)
    if abs(photo.width / photo.height / aspect - 1) > ASPECT_SLACK:
        on_its_side = abs(photo.height / photo.width / aspect - 1) <= ASPECT_SLACK
        raise InputError(
            f"{path} is {photo.width} x {photo.height}, which is not the shape of the {camera.size[0]} x "
            f"{camera.size[1]} at which {camera.name!r} was calibrated. "
            + ("Turn it upright." if on_its_side else "Use a whole frame from the mode that you calibrated.")
        )
    pixels, scale = np.asarray(photo.resize(size, Image.Resampling.LANCZOS)), np.divide(camera.size, size)
    ideal = (np.moveaxis(np.indices(size[::-1])[::-1], 0, -1) + 0.5) * scale - 0.5
    x, y = np.moveaxis((camera.distort(ideal) + 0.5) / scale - 0.5, -1, 0)
    return np.dstack(
        [ndimage.map_coordinates(own, (y, x), order=1, mode="grid-constant") for own in pixels.transpose(2, 0, 1)]
    )


def lay_over(photo: Picture, render: Picture, outlines: Bool[np.ndarray, "height width"]) -> Picture:
    blend = (1 - RENDER_SHARE) * photo + RENDER_SHARE * render
    return np.where(outlines[..., None], OUTLINE_COLOR, blend.round()).astype(np.uint8)


@functools.cache
def _drawing(width: int, height: int) -> Callable[..., Frames]:
    renderer = Renderer(RenderConfig(), width, height)
    return renderer.compile(renderer.draw)
