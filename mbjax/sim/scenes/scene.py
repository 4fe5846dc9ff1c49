"""A scene is data: instances that point into a `Bank`, with lights, cameras and the robot's start."""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Float, Int, UInt32

from mbjax.core.arrays import AnyArray
from mbjax.core.config import record
from mbjax.sim import poses

TARGET = 0  # Props fill their slots by role, so that contact sensors can be fixed when the model is compiled.
WORLD = -1  # The `link` of a camera that does not ride on the robot.


class Instances(NamedTuple):
    asset: Int[AnyArray, "*batch instance"]
    pose: Float[AnyArray, "*batch instance 7"]
    color: Float[AnyArray, "*batch instance 3"]
    texture: Int[AnyArray, "*batch instance"]
    texture_size_m: Float[AnyArray, "*batch instance"]


class Lights(NamedTuple):
    """Point lights. One that is far away serves as a directional light."""

    position: Float[AnyArray, "*batch light 3"]
    color: Float[AnyArray, "*batch light 3"]


class Cameras(NamedTuple):
    """Poses are in the frame of `link`, with MuJoCo's axes: x right, y up, looking along -z."""

    link: Int[AnyArray, "*batch camera"]
    pose: Float[AnyArray, "*batch camera 7"]
    fov_y_rad: Float[AnyArray, "*batch camera"]


class Scene(NamedTuple):
    """The floor is the plane z = 0. Props are free bodies, and fixtures never move."""

    key: UInt32[AnyArray, "*batch 2"]  # For whatever is drawn during the episode.
    base_pose: Float[AnyArray, "*batch 7"]
    joints: Float[AnyArray, "*batch joint"]
    props: Instances
    mass_kg: Float[AnyArray, "*batch prop"]
    friction: Float[AnyArray, "*batch prop"]
    fixtures: Instances
    workspace: Float[AnyArray, "*batch 3"]  # Shadows are drawn around this point.
    ambient: Float[AnyArray, "*batch 3"]
    lights: Lights
    cameras: Cameras


class Configuration(NamedTuple):
    """All that moves. With a scene, it decides every pixel."""

    joints: Float[AnyArray, "*batch joint"]
    prop_poses: Float[AnyArray, "*batch prop 7"]


@record
class Capacity:
    """The sizes that physics and rendering are compiled for. Any scene within them runs without compiling."""

    props: int
    boxes_per_prop: int
    capsules_per_prop: int
    spheres_per_prop: int
    fixtures: int
    fixture_boxes: int
    lights: int
    patches: int


def batch_scenes(scenes: Sequence[Scene], capacity: Capacity) -> Scene:
    """Stacks scenes, padded with empty instances and dark lights."""

    def empty(count: int) -> Instances:
        zeros = np.zeros(count, np.int32)
        return Instances(zeros, np.tile(poses.upright(), (count, 1)), np.zeros((count, 3)), zeros, np.ones(count))

    blank = scenes[0]._replace(
        props=empty(capacity.props),
        mass_kg=np.ones(capacity.props),
        friction=np.ones(capacity.props),
        fixtures=empty(capacity.fixtures),
        lights=Lights(np.zeros((capacity.lights, 3)), np.zeros((capacity.lights, 3))),
    )

    def fill(filler: np.ndarray, *rows: np.ndarray) -> np.ndarray:
        table = np.repeat(filler[None], len(rows), axis=0).astype(rows[0].dtype)
        for into, row in zip(table, rows, strict=True):
            into[: len(row)] = row
        return table

    return jax.tree.map(fill, blank, *scenes)
