"""Judges a chore in one world: SimVLA's stages of progress, and its rules for success and for giving up."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Int

from mbjax.core.arrays import take
from mbjax.core.numeric import AnyArray
from mbjax.sim.chores.body import body_of
from mbjax.sim.chores.predicates import FLOOR_M, ONCE_FOR_S, PREDICATES, Props, Subject, View
from mbjax.sim.physics.seam import Reading
from mbjax.sim.planning.collision import Obstacles
from mbjax.sim.poses import to_se3
from mbjax.sim.robots.kinematics import camera_poses, link_poses, tool_poses
from mbjax.sim.robots.tool_control import ToolRobot
from mbjax.sim.scenes.goals import MAX_CONDITIONS, MAX_MOVING, MAX_STAGES, Goals
from mbjax.sim.scenes.layout import Layout
from mbjax.sim.scenes.scene import Configuration
from mbjax.sim.tasks.predicates import Truth, openings

SUCCESS_S = 0.5  # The rule must hold for so long.


class Ledger(NamedTuple):
    streaks: Int[AnyArray, "*world condition"]  # The ticks for which each has held.
    reached: Bool[AnyArray, "*world stage"]
    succeeding: Int[AnyArray, "*world"]  # Likewise.

    @classmethod
    def blank(cls, worlds: int) -> "Ledger":
        streaks = np.zeros((worlds, MAX_CONDITIONS), np.int32)
        return cls(streaks, np.zeros((worlds, MAX_STAGES), bool), streaks[:, 0])


def judge(
    goals: Goals, view: View, ledger: Ledger, period_s: float
) -> tuple[Ledger, Bool[Array, " stage_and_success"], Truth]:
    """The ledger a tick later, which stages count as reached, and whether to give up."""

    def evaluate(condition: Int[Array, "3"]) -> Truth:
        own, other = (Subject.of(view, take(goals.roles, role)) for role in condition[1:])
        return jnp.stack([predicate.holds(view, own, other) for predicate in PREDICATES.values()])[condition[0]]

    needed = jnp.round(jnp.asarray(ONCE_FOR_S)[goals.conditions[:, 0]] / period_s)
    kept = (needed > 0) & (ledger.streaks >= needed)
    streaks = (ledger.streaks + 1) * (kept | jax.vmap(evaluate)(goals.conditions))
    truths = streaks >= jnp.maximum(needed, 1)

    ready = (goals.after < 0) | ledger.reached[goals.after]
    reached = ledger.reached | (ready & truths[goals.stages] & (goals.stages >= 0))
    succeeding = (ledger.succeeding + 1) * _satisfied(goals.success, truths)
    success = succeeding >= round(SUCCESS_S / period_s)
    credited = (reached | reached[goals.credited_by] | success) & (goals.stages >= 0)
    return Ledger(streaks, reached, succeeding), jnp.append(credited, success), _satisfied(goals.abort, truths)


def view_of(robot: ToolRobot, layout: Layout, furniture: Obstacles, reading: Reading, before: Configuration) -> View:
    (joints, prop_poses), root, touches = (
        reading.configuration,
        to_se3(layout.setup.base_pose),
        reading.contacts.touches,
    )
    assert touches is not None
    links, places = root @ link_poses(robot, joints), prop_poses[:MAX_MOVING, :3]
    base, tools = take(links, 1), tool_poses(robot, links).translation()
    homes = body_of(robot).home.tools[:, :3]
    free = layout.hinges.travel[:MAX_MOVING] == 0
    lying_on = touches.with_props * (free[None] & (places[None, :, 2] > places[:, None, 2]))
    props = Props(
        pose=to_se3(prop_poses[:MAX_MOVING]),
        speed_m_s=jnp.linalg.norm(places - before.prop_poses[:MAX_MOVING, :3], axis=1) / robot.period_s,
        slides=layout.hinges.slides[:MAX_MOVING],
        opening=openings(layout, prop_poses)[:MAX_MOVING],
        in_hands=touches.with_hands > 0,
        supported=touches.total > touches.with_hands.sum(1) + lying_on.sum(1),
        raised=free & (layout.prop_poses[:MAX_MOVING, 2] > 3 * FLOOR_M) & (layout.prop_colliders.shape.any(1)),
    )
    front = -len(robot.mounts)
    return View(
        props=props,
        base=jnp.append(base.translation()[:2], base.rotation().compute_yaw_radians()),
        tools=tools,
        from_home_m=jnp.linalg.norm(tools - base @ homes, axis=1),
        closed=(joints[None] * (robot.strokes_m > 0)).sum(1) / robot.strokes_m.sum(1),
        camera=take(camera_poses(links, layout.setup.cameras), front),
        fov_y_rad=layout.setup.cameras.fov_y_rad[front],
        furniture=furniture,
    )


def _satisfied(rule: Int[Array, "clause condition"], truths: Bool[Array, " condition"]) -> Truth:
    return ((rule * jnp.where(truths, 1, -1)[None] >= 0).all(1) & rule.any(1)).any()
