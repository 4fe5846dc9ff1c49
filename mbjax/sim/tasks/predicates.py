"""The success rules of section 4 of MolmoBot, for one world."""

import math
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxlie import SE3
from jaxtyping import Array, Bool, Float

from mbjax.core.arrays import take
from mbjax.core.config import Fraction, NonNegative, Positive, record
from mbjax.sim.physics.seam import Reading
from mbjax.sim.planning.collision import place_props, prop_bounds
from mbjax.sim.planning.ik import pose_error
from mbjax.sim.poses import from_se3, to_se3
from mbjax.sim.scenes.layout import Layout
from mbjax.sim.scenes.scene import PARTNER, TARGET, Rules

GRAVITY = 9.81
CARRYING_DEG, RESTING_DEG = 30, 80  # How far from upright a receptacle's force may point, and a surface's.
STILL_M, STILL_RAD = 0.005, math.radians(10)
ABOVE_RIM_M = 0.01
AJAR = 0.1

Truth = Bool[Array, ""]


@record
class SuccessConfig:
    min_lift_m: Positive = 0.01
    min_weight_share: Fraction = 0.5
    max_shift_m: Positive = 0.1  # Of the partner.
    max_tilt_deg: Positive = 45
    max_gap_m: NonNegative = 0.05
    min_opening: Fraction = 0.67  # Of a door's or a drawer's travel.
    lenient_support: bool = False  # The released code's weaker test, for comparison with published scores.

    def rules(self) -> Rules:
        plain = (
            self.min_lift_m,
            self.min_weight_share,
            self.max_shift_m,
            math.radians(self.max_tilt_deg),
            self.max_gap_m,
        )
        return Rules(*map(np.float32, (*plain, self.min_opening)), np.bool_(self.lenient_support))


class Facts(NamedTuple):
    layout: Layout
    reading: Reading
    rested: Float[Array, "7"]  # The target in its partner's frame when that last carried it. Not a number until then.


def remember(facts: Facts) -> Facts:
    return facts._replace(rested=jnp.where(_carried(facts), from_se3(_partner_from_target(facts)), facts.rested))


def touched(facts: Facts) -> Truth:
    return facts.reading.contacts.with_robot > 0


def held(facts: Facts) -> Truth:
    return touched(facts) & (facts.reading.contacts.with_others == 0)


def lifted(facts: Facts) -> Truth:
    """The target is above its start, and touches the robot and nothing else."""
    rise_m = facts.reading.configuration.prop_poses[TARGET, 2] - facts.layout.prop_poses[TARGET, 2]
    return (rise_m >= facts.layout.setup.rules.min_lift_m) & held(facts)


def placed_on(facts: Facts) -> Truth:
    """The target is released, and its partner carries it, or did when they last lay as they do now."""
    moved_m, turned_rad = jnp.linalg.norm(
        pose_error(_partner_from_target(facts), to_se3(facts.rested)).reshape(2, 3), axis=1
    )
    supported = _carried(facts) | ((moved_m <= STILL_M) & (turned_rad <= STILL_RAD))
    before, now = (to_se3(poses[PARTNER]).rotation() for poses in _start_and_now(facts))
    upright = (now @ before.inverse()).as_matrix()[2, 2] >= jnp.cos(facts.layout.setup.rules.max_tilt_rad)
    return supported & ~touched(facts) & partner_stayed(facts) & upright


def placed_next_to(facts: Facts) -> Truth:
    """The target is released, on the same surface as its partner, and the boxes around the two are close."""
    (low, high), (other_low, other_high) = bounds(facts)[..., :2]
    gap_m = jnp.linalg.norm(jnp.maximum(jnp.maximum(low - other_high, other_low - high), 0))
    resting = _points_up(facts.reading.contacts.surface_force, RESTING_DEG).all()
    return resting & (gap_m <= facts.layout.setup.rules.max_gap_m) & ~touched(facts) & partner_stayed(facts)


def opened(facts: Facts) -> Truth:
    """Any of the props will do, since all are of the named kind."""
    layout = facts.layout
    return (
        openings(layout, facts.reading.configuration.prop_poses)
        >= layout.setup.rules.min_opening * layout.hinges.travel
    ).any()


def ajar(facts: Facts) -> Truth:
    return (openings(facts.layout, facts.reading.configuration.prop_poses) >= AJAR * facts.layout.hinges.travel).any()


def openings(layout: Layout, prop_poses: Float[Array, "prop 7"]) -> Float[Array, " prop"]:
    """The position of each jointed prop's joint."""
    twist = (to_se3(layout.prop_poses).inverse() @ to_se3(prop_poses)).log()
    moved = (jnp.where(layout.hinges.slides[:, None], twist[:, :3], twist[:, 3:]) * layout.hinges.axis).sum(1)
    return moved - layout.hinges.limits[0]


def _carried(facts: Facts) -> Truth:
    contacts, rules = facts.reading.contacts, facts.layout.setup.rules
    weight = GRAVITY * facts.layout.dynamics.mass_kg[TARGET]
    force = contacts.partner_force
    by_force = _points_up(force, CARRYING_DEG) & (force[2] >= rules.min_weight_share * weight)

    target, partner = bounds(facts)
    center = target.mean(0)
    from_below = (contacts.partner_points[:, 2] < center[2]) & _points_up(contacts.partner_normals, CARRYING_DEG)
    over = ((partner[0] <= center) & (center <= partner[1]))[:2].all()
    level = (partner[:, 2].mean() <= target[0, 2]) & (target[0, 2] <= partner[1, 2] + ABOVE_RIM_M)
    return by_force | (rules.lenient_support & (from_below.any() | (over & level)))


def partner_stayed(facts: Facts) -> Truth:
    before, now = _start_and_now(facts)
    return jnp.linalg.norm(now[PARTNER, :3] - before[PARTNER, :3]) <= facts.layout.setup.rules.max_shift_m


def _points_up(vector: Float[Array, "*batch 3"], within_deg: float) -> Bool[Array, "*batch"]:
    return vector[..., 2] > math.cos(math.radians(within_deg)) * jnp.linalg.norm(vector, axis=-1)


def _partner_from_target(facts: Facts) -> SE3:
    now = facts.reading.configuration.prop_poses
    return to_se3(now[PARTNER]).inverse() @ to_se3(now[TARGET])


def bounds(facts: Facts) -> Float[Array, "2 2 3"]:
    """The lowest and the highest corner of the box around the target, and then of that around its partner."""
    pair = take((facts.layout.prop_colliders, facts.reading.configuration.prop_poses), slice(PARTNER + 1))
    return prop_bounds(place_props(*pair))


def _start_and_now(facts: Facts) -> tuple[Array, Array]:
    return facts.layout.prop_poses, facts.reading.configuration.prop_poses
