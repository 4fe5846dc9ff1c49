"""The contacts that tasks are judged by, and the sensors that measure them."""

from typing import NamedTuple

import mujoco
import numpy as np
from jaxtyping import Float, Int

from mbjax.core.arrays import AnyArray
from mbjax.sim.scenes.scene import PARTNER, TARGET

POINTS = 8
SENSOR_VALUES = 11 + 6 * POINTS
SURFACE = "surface"  # The name of the body that props start on.
FOUND, FORCE, POSITION, NORMAL = 1, 2, 16, 32  # A contact sensor's fields,
DEEPEST, NET = 1, 3  # and its reductions.


class Contacts(NamedTuple):
    """In the world's frame. Forces and normals point into the target, or into the prop that the surface carries."""

    with_robot: Int[AnyArray, "*world"]  # The number of the target's contacts with the robot,
    with_others: Int[AnyArray, "*world"]  # and with anything else.
    partner_force: Float[AnyArray, "*world 3"]
    surface_force: Float[AnyArray, "*world 2 3"]  # On the target and on its partner.
    partner_points: Float[AnyArray, "*world point 3"]  # The deepest few. Those that are missing have no normal.
    partner_normals: Float[AnyArray, "*world point 3"]


def prop_name(slot: int) -> str:
    return f"prop{slot}"


def add_sensors(spec: mujoco.MjSpec, robot: str) -> None:
    """`robot` names the robot's first body."""
    body, subtree, target, partner = (
        mujoco.mjtObj.mjOBJ_BODY,
        mujoco.mjtObj.mjOBJ_XBODY,
        *map(prop_name, (TARGET, PARTNER)),
    )
    for source, receiver, settings in (
        (robot, target, (FOUND, DEEPEST, 1)),
        (target, None, (FOUND, DEEPEST, 1)),
        (partner, target, (FORCE, NET, 1)),
        (SURFACE, target, (FORCE, NET, 1)),
        (SURFACE, partner, (FORCE, NET, 1)),
        (partner, target, (POSITION | NORMAL, DEEPEST, POINTS)),
    ):
        kind = subtree if source == robot else body
        sensor = spec.add_sensor(type=mujoco.mjtSensor.mjSENS_CONTACT, objtype=kind, objname=source)
        sensor.intprm[:3] = settings
        if receiver:
            sensor.reftype, sensor.refname = body, receiver


def read_sensors(values: Float[AnyArray, "world sensor"]) -> Contacts:
    values = values.astype(np.float32)
    counts, points = values[:, :2].astype(np.int32), values[:, 11:].reshape(-1, POINTS, 2, 3)
    return Contacts(
        with_robot=counts[:, 0],
        with_others=counts[:, 1] - counts[:, 0],
        partner_force=values[:, 2:5],
        surface_force=values[:, 5:11].reshape(-1, 2, 3),
        partner_points=points[:, :, 0],
        partner_normals=points[:, :, 1],
    )
