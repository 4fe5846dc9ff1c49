"""The predicates of section 3 of SimVLA, for one world. They read its physical state alone."""

import math
from collections.abc import Callable
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxlie import SE3
from jaxtyping import Array, Bool, Float

from mbjax.core.arrays import choose, take
from mbjax.sim.assets.colliders import segments_hit
from mbjax.sim.chores import sight
from mbjax.sim.planning.collision import Obstacles
from mbjax.sim.poses import to_se3
from mbjax.sim.scenes.goals import Roles
from mbjax.sim.tasks.predicates import Truth

AT_M, AT_RAD = 0.15, 0.35
HOME_M, PUSHED_M, GRIPPED_M = 0.12, 0.1, 0.06
UPRIGHT, TIPPED = math.cos(math.radians(20)), math.cos(math.radians(50))
RESTING_M, STILL_M_S, POURING_M = 0.015, 0.02, 0.1
OPEN, SHUT = (math.radians(60), 0.15), (math.radians(5), 0.03)  # Of a hinge and of a drawer.
FLOOR_M = 0.15


class Props(NamedTuple):
    """The state of those that a chore names."""

    pose: SE3
    speed_m_s: Float[Array, "*prop"]
    slides: Bool[Array, "*prop"]
    opening: Float[Array, "*prop"]
    in_hands: Bool[Array, "*prop arm"]  # Whether each hand touches it.
    supported: Bool[Array, "*prop"]  # By anything else than a hand, or than what lies on it.
    raised: Bool[Array, "*prop"]  # Whether it started well above the floor.


class View(NamedTuple):
    """All is in the world's frame."""

    props: Props
    base: Float[Array, "3"]
    tools: Float[Array, "arm 3"]
    from_home_m: Float[Array, " arm"]
    closed: Float[Array, " arm"]  # From 0 to 1.
    camera: SE3
    fov_y_rad: Float[Array, ""]
    furniture: Obstacles


class Subject(NamedTuple):
    """A role as it stands."""

    role: Roles
    prop: Props
    volume: SE3

    @classmethod
    def of(cls, view: View, role: Roles) -> "Subject":
        carrier = choose(role.carrier >= 0, take(view.props.pose, role.carrier), SE3.identity())
        return cls(role, take(view.props, role.prop), carrier @ to_se3(role.pose))

    @property
    def uprightness(self) -> Float[Array, ""]:
        return self.prop.pose.rotation().as_matrix()[2, 2]

    @property
    def landmark(self) -> Float[Array, "3"]:
        return jnp.where(self.role.prop >= 0, self.prop.pose @ self.role.landmark, self.role.landmark)


def seen(view: View, own: Subject, _: Subject) -> Truth:
    point, boxes = own.landmark, view.furniture
    ends = (boxes.local(end[None]) for end in (view.camera.translation(), point))
    hidden = (segments_hit(*ends, jnp.unstack(boxes.half, axis=1)) & (boxes.radius >= 0)).any()
    local = view.camera.inverse() @ point
    return sight.framed(local, view.fov_y_rad) & (-local[2] < sight.range_m(own.role.area_m2, view.fov_y_rad)) & ~hidden


def at(view: View, own: Subject, _: Subject) -> Truth:
    (x, y, turn), yaw = view.base - own.role.parking, own.role.parking[2]
    ahead_m, aside_m = x * jnp.cos(yaw) + y * jnp.sin(yaw), y * jnp.cos(yaw) - x * jnp.sin(yaw)
    near = jnp.hypot(ahead_m, jnp.maximum(jnp.abs(aside_m) - own.role.leeway_m, 0)) < AT_M
    return near & (jnp.cos(turn) > math.cos(AT_RAD))


def touched(view: View, own: Subject, _: Subject) -> Truth:
    return own.prop.in_hands.any()


def gripped(view: View, own: Subject, _: Subject) -> Truth:
    at_handle = jnp.linalg.norm(view.tools - own.prop.pose @ own.role.handle[:3], axis=1) < GRIPPED_M
    return (own.prop.in_hands & at_handle & (view.closed > 0.5)).any()


def held(view: View, own: Subject, _: Subject) -> Truth:
    return own.prop.in_hands.any() & ~own.prop.supported


def upright(view: View, own: Subject, _: Subject) -> Truth:
    return own.uprightness > UPRIGHT


def above(view: View, own: Subject, other: Subject) -> Truth:
    """Over the other's floor, by its center or by its lip."""
    local = other.volume.inverse() @ jnp.stack([own.volume.translation(), _lip(own)])
    return ((jnp.abs(local[:, :2]) < other.role.half_m[:2]).all(1) & (local[:, 2] > -other.role.half_m[2])).any()


def on(view: View, own: Subject, other: Subject) -> Truth:
    local = other.volume.inverse() @ own.volume.translation()
    level = jnp.abs(local[2] - own.role.half_m[2] + other.role.half_m[2]) < RESTING_M
    over = (jnp.abs(local[:2]) < other.role.half_m[:2]).all()
    still = own.prop.speed_m_s < STILL_M_S
    return ~own.prop.in_hands.any() & own.prop.supported & over & level & still & (own.uprightness > UPRIGHT)


def inside(view: View, own: Subject, other: Subject) -> Truth:
    local = other.volume.inverse() @ own.prop.pose.translation()
    return ~own.prop.in_hands.any() & (jnp.abs(local) < other.role.half_m).all()


def is_open(view: View, own: Subject, _: Subject) -> Truth:
    return own.prop.opening >= jnp.where(own.prop.slides, OPEN[1], OPEN[0])


def shut(view: View, own: Subject, _: Subject) -> Truth:
    return own.prop.opening < jnp.where(own.prop.slides, SHUT[1], SHUT[0])


def pouring(view: View, own: Subject, other: Subject) -> Truth:
    local = other.volume.inverse() @ _lip(own)
    over_m = local[2] - other.role.half_m[2]
    within = jnp.linalg.norm(local[:2]) < other.role.half_m[0]
    return (own.uprightness < TIPPED) & within & (over_m > 0) & (over_m < POURING_M)


def pushed(view: View, own: Subject, other: Subject) -> Truth:
    apart_m = jnp.linalg.norm((own.prop.pose.translation() - other.volume.translation())[:2])
    return (apart_m < PUSHED_M) & (own.uprightness > UPRIGHT)


def home(view: View, _: Subject, __: Subject) -> Truth:
    return ((view.from_home_m < HOME_M) | view.props.in_hands.any(0)).all()


def fallen(view: View, _: Subject, __: Subject) -> Truth:
    return (view.props.raised & (view.props.pose.translation()[:, 2] < FLOOR_M)).any()


def _lip(own: Subject) -> Float[Array, "3"]:
    """The lowest point of the rim."""
    downhill = -own.volume.rotation().as_matrix()[2, :2]
    return own.volume @ (jnp.append(downhill / (jnp.linalg.norm(downhill) + 1e-6), 1) * own.role.half_m)


class Predicate(NamedTuple):
    holds: Callable[[View, Subject, Subject], Truth]
    takes: tuple[str, ...]  # The kind of each of its roles.
    once_for_s: float = 0.0  # With this, it is true from when it has held for so long.


# Stored scenes number these, so new ones go at the end.
PREDICATES = {
    "seen": Predicate(seen, ("any",)),
    "at": Predicate(at, ("any",)),
    "touched": Predicate(touched, ("moving",)),
    "gripped": Predicate(gripped, ("jointed",)),
    "held": Predicate(held, ("object",)),
    "upright": Predicate(upright, ("object",)),
    "above": Predicate(above, ("object", "any")),
    "on": Predicate(on, ("object", "any")),
    "in": Predicate(inside, ("object", "any")),
    "open": Predicate(is_open, ("jointed",)),
    "shut": Predicate(shut, ("jointed",)),
    "poured": Predicate(pouring, ("object", "object"), once_for_s=0.5),
    "pushed": Predicate(pushed, ("object", "any")),
    "home": Predicate(home, ()),
    "fallen": Predicate(fallen, ()),
}
ONCE_FOR_S = np.array([predicate.once_for_s for predicate in PREDICATES.values()], np.float32)
