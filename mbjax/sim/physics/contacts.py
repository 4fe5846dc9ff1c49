"""The contacts that tasks are judged by, and the sensors that measure them."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import mujoco
import numpy as np
from jaxtyping import Float, Int

from mbjax.core.numeric import AnyArray
from mbjax.sim.scenes.goals import MAX_MOVING
from mbjax.sim.scenes.scene import PARTNER, TARGET

POINTS = 8
VECTOR_VALUES = 9 + 6 * POINTS
SURFACE = "surface"  # The name of the body that props start on.
FOUND, FORCE, POSITION, NORMAL = 1, 2, 16, 32  # A contact sensor's fields,
DEEPEST, NET = 1, 3  # and its reductions.
PAIRS = list(itertools.combinations(range(MAX_MOVING), 2))
TOUCH_VALUES = 3 * MAX_MOVING + len(PAIRS)
_PAIR_OF = np.array(
    [[PAIRS.index((min(i, j), max(i, j))) if i != j else 0 for j in range(MAX_MOVING)] for i in range(MAX_MOVING)]
)


class Touches(NamedTuple):
    """How many contacts each prop of a chore has: in all, with each of two hands, and with each other prop."""

    total: Int[AnyArray, "*world prop"]
    with_hands: Int[AnyArray, "*world prop arm"]
    with_props: Int[AnyArray, "*world prop prop"]


class Contacts(NamedTuple):
    """In the world's frame. Forces and normals point into the target, or into the prop that the surface carries."""

    with_robot: Int[AnyArray, "*world"]  # The number of the target's contacts with the robot,
    with_others: Int[AnyArray, "*world"]  # with anything else,
    with_hands: Int[AnyArray, "*world arm"]  # and with each hand.
    bumps: Int[
        AnyArray, "*world"
    ]  # The most contacts in any step of the last tick, of the robot but for hand on target.
    partner_force: Float[AnyArray, "*world 3"]
    surface_force: Float[AnyArray, "*world 2 3"]  # On the target and on its partner.
    partner_points: Float[AnyArray, "*world point 3"]  # The deepest few. Those that are missing have no normal.
    partner_normals: Float[AnyArray, "*world point 3"]
    touches: Touches | None = None  # In a chore, where a hand on any prop is no bump.


def prop_name(slot: int) -> str:
    return f"prop{slot}"


def add_sensors(spec: mujoco.MjSpec, hands: Sequence[str], chore: bool) -> None:
    """The robot is the model's first body, with all that hangs from it."""
    robot, target, partner, count = spec.bodies[1].name, prop_name(TARGET), prop_name(PARTNER), (FOUND, DEEPEST, 1)
    props = list(map(prop_name, range(MAX_MOVING)))
    touches = [*itertools.product(props, [None]), *((hand, prop) for prop in props for hand in hands)]
    touches += [(props[i], props[j]) for i, j in PAIRS]
    for source, receiver, settings in (
        (partner, target, (FORCE, NET, 1)),
        (SURFACE, target, (FORCE, NET, 1)),
        (SURFACE, partner, (FORCE, NET, 1)),
        (partner, target, (POSITION | NORMAL, DEEPEST, POINTS)),
        (target, None, count),
        (robot, target, count),
        (robot, None, count),
        *((hand, target, count) for hand in hands),
        *((*pair, count) for pair in touches if chore),
    ):
        kinds = [
            mujoco.mjtObj.mjOBJ_XBODY if name in (robot, *hands) else mujoco.mjtObj.mjOBJ_BODY
            for name in (source, receiver)
        ]
        sensor = spec.add_sensor(type=mujoco.mjtSensor.mjSENS_CONTACT, objtype=kinds[0], objname=source)
        sensor.intprm[:3] = settings
        if receiver:
            sensor.reftype, sensor.refname = kinds[1], receiver


def read_sensors(values: Float[AnyArray, "world sensor"]) -> Contacts:
    values, bumps, touches = values.astype(np.float32), count_bumps(values), None
    if _of_chore(values):
        values, tail = values[:, :-TOUCH_VALUES], values[:, -TOUCH_VALUES:].astype(np.int32)
        pairs = tail[:, 3 * MAX_MOVING + _PAIR_OF] * (1 - np.eye(MAX_MOVING, dtype=np.int32))[None]
        touches = Touches(tail[:, :MAX_MOVING], tail[:, MAX_MOVING : 3 * MAX_MOVING].reshape(-1, MAX_MOVING, 2), pairs)
    points, counts = values[:, 9:VECTOR_VALUES].reshape(-1, POINTS, 2, 3), values[:, VECTOR_VALUES:].astype(np.int32)
    return Contacts(
        with_robot=counts[:, 1],
        with_others=counts[:, 0] - counts[:, 1],
        with_hands=counts[:, 3:],
        bumps=bumps,
        partner_force=values[:, :3],
        surface_force=values[:, 3:9].reshape(-1, 2, 3),
        partner_points=points[:, :, 0],
        partner_normals=points[:, :, 1],
        touches=touches,
    )


def count_bumps(values: Float[AnyArray, "*world sensor"]) -> Int[AnyArray, "*world"]:
    by_hands = np.s_[MAX_MOVING - TOUCH_VALUES : -len(PAIRS)] if _of_chore(values) else np.s_[VECTOR_VALUES + 3 :]
    return (values[..., VECTOR_VALUES + 2] - values[..., by_hands].sum(-1)).astype(np.int32)


def sensor_values(hands: int, chore: bool) -> int:
    return VECTOR_VALUES + 3 + hands + chore * TOUCH_VALUES


def _of_chore(values: Float[AnyArray, "*world sensor"]) -> bool:
    return values.shape[-1] == sensor_values(2, chore=True)
