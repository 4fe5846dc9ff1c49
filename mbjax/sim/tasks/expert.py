"""The scripted expert. While it runs a plan, it knows only what the robot itself reports."""

import dataclasses
import math
from typing import Annotated, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pydantic
from jaxtyping import Array, Bool, Float, Int, UInt32

from mbjax.core.arrays import choose
from mbjax.core.config import Positive, record
from mbjax.core.control import Command, Failure
from mbjax.core.numeric import AnyArray
from mbjax.sim.planning.chain import Chain, tool_jacobian, tool_pose
from mbjax.sim.planning.grasps import RankingConfig
from mbjax.sim.planning.ik import least_squares, pose_error
from mbjax.sim.planning.motion import MotionConfig
from mbjax.sim.planning.plan import KNOTS, Phase, Plan
from mbjax.sim.robots.robot import BASE_JOINTS, Joints, Robot
from mbjax.sim.tasks.noise import NoiseConfig, base_jitter, drift, jitter, scene_key
from mbjax.sim.tasks.skills import SkillConfig

STALL_TICKS = 10
OFF_TRACK_M, OFF_TRACK_RAD = 0.1, 0.5236
RECOVERY_S = 0.7  # After a failure, for the hand to open and for whatever it dropped to come to rest.


@record
class ExpertConfig:
    skills: SkillConfig = dataclasses.field(default_factory=SkillConfig)
    ranking: RankingConfig = dataclasses.field(default_factory=RankingConfig)
    motion: MotionConfig = dataclasses.field(default_factory=MotionConfig)
    grasps_planned: Annotated[int, pydantic.Field(ge=1, le=64)] = 4  # Side by side, in each round.
    planning_rounds: Annotated[int, pydantic.Field(ge=1, le=64)] = 5
    retries: pydantic.NonNegativeInt = 3
    empty_gap_m: Positive = 0.002  # Fingers so close hold nothing.
    noise: NoiseConfig = dataclasses.field(default_factory=NoiseConfig)


class Course(NamedTuple):
    """A plan, with the grasp that it uses and the pose that it gives the target, in the world's frame."""

    plan: Plan
    arm: Int[AnyArray, "*world"]
    chain: Chain
    grasp: Float[AnyArray, "*world 7"]
    goal: Float[AnyArray, "*world 7"]


class Progress(NamedTuple):
    tick: Int[AnyArray, "*world"]  # Of the plan,
    clock: Int[AnyArray, "*world"]  # and of the episode.
    stalled: Int[AnyArray, "*world"]  # Ticks for which the plan has waited for the robot to catch up.
    retries: Int[AnyArray, "*world"]
    needs_plan: Bool[AnyArray, "*world"]  # Once the present one has run out.
    failure: Int[AnyArray, "*world"]


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Expert:
    """A `Controller` that runs a table of segments. When it sees that fail, it lets go and waits for a new one."""

    course: Course
    progress: Progress
    key: UInt32[AnyArray, "*world 2"]
    robot: Robot = dataclasses.field(metadata={"static": True})
    config: ExpertConfig = dataclasses.field(metadata={"static": True})
    period_s: float = dataclasses.field(metadata={"static": True})

    def act(self, state: Float[Array, "world state"]) -> tuple["Expert", Command]:
        return jax.vmap(_act)(self, state)

    @jax.jit
    def waiting(self) -> Bool[Array, "*world"]:
        return self.progress.needs_plan & (self.progress.tick >= self.course.plan.ticks.sum(-1))


def _act(expert: Expert, state: Float[Array, " state"]) -> tuple[Expert, Command]:
    robot, course, progress, waiting = expert.robot, expert.course, expert.progress, expert.waiting()
    plan, tick, joints = course.plan, progress.tick, robot.states.to_joints(state)
    ends = plan.ticks.cumsum()
    segment = (tick >= ends[:-1]).sum()
    elapsed = tick + 1 - (ends - plan.ticks)[segment]
    knot = KNOTS * jnp.minimum(elapsed / jnp.maximum(plan.moving_ticks[segment], 1), 1)
    weights = jnp.maximum(1 - jnp.abs(jnp.arange(KNOTS + 1) - knot), 0)
    strokes_m = jnp.asarray(robot.strokes_m)[course.arm]
    target = jnp.where(
        robot.strokes_m.any(0), plan.closed[segment] * strokes_m, (weights[:, None] * plan.waypoints[segment]).sum(0)
    )

    ticks_to_contact = jnp.where(plan.closed, ends - plan.ticks, ends[-1]).min() - tick
    wanted = robot.action(_wander(expert, target, joints, ticks_to_contact), joints)
    action, allowed = robot.actions.nearest(robot.action(target, joints)), robot.actions.nearest(wanted)
    behind = (robot.actions.deltas & (allowed != wanted)).any()
    noisy, lag_m, lag_rad = _jitter(expert, robot.servo_targets(allowed, joints, target), joints)
    executed = jnp.where(robot.actions.grippers, action, robot.actions.nearest(robot.action(noisy, joints)))

    empty = plan.carrying[segment] & (((strokes_m - joints) * (strokes_m > 0)).sum() < expert.config.empty_gap_m)
    trouble = ~progress.needs_plan * jnp.select(
        [empty, (lag_m > OFF_TRACK_M) | (lag_rad > OFF_TRACK_RAD), progress.stalled >= STALL_TICKS],
        [Failure.EMPTY_GRASP, Failure.OFF_TRACK, Failure.STUCK],
    )
    retry = (trouble > 0) & (progress.retries < expert.config.retries)
    behind &= ~progress.needs_plan & ~retry
    notes = {
        "phase": plan.phase[segment],
        "retries": progress.retries,
        "grasp_pose": course.grasp,
        "goal_pose": course.goal,
    }
    command = Command(
        action=action,
        executed=executed,
        done=(tick >= ends[-1]) & ~progress.needs_plan & ~retry,
        waiting=waiting,
        failure=jnp.where(progress.failure > 0, progress.failure, trouble * ~retry),
        notes=notes,
    )
    progress = progress._replace(
        tick=jnp.where(retry, 0, tick + (~waiting & ~behind)),
        clock=progress.clock + ~waiting,
        stalled=(progress.stalled + 1) * behind,
        retries=progress.retries + retry,
        needs_plan=progress.needs_plan | retry,
    )
    plan = choose(retry, _let_go(plan, joints, math.ceil(RECOVERY_S / expert.period_s)), plan)
    return dataclasses.replace(expert, course=course._replace(plan=plan), progress=progress), command


def _wander(expert: Expert, target: Joints, joints: Joints, ticks_to_contact: Int[Array, ""]) -> Joints:
    """The targets with drift, which moves a mobile robot's base and otherwise the tool."""
    key = jax.random.fold_in(scene_key(expert.key), 0)
    # A retry starts among the objects, where there is no room to wander.
    offset = (expert.progress.retries == 0) * drift(expert.config.noise, key, expert.progress.tick, ticks_to_contact)
    if expert.robot.mobile:
        return target.at[:BASE_JOINTS].add(offset[np.array([0, 1, 5])])
    (active,) = expert.robot.chains
    return target.at[active].add(least_squares(tool_jacobian(expert.course.chain, joints[active])[1], offset))


def _jitter(expert: Expert, target: Joints, joints: Joints) -> tuple[Joints, Array, Array]:
    """The targets with noise, and how far in meters and in radians the arm alone leaves the tool behind them."""
    robot, noise, chain = expert.robot, expert.config.noise, expert.course.chain
    active, first = jnp.asarray(robot.chains)[expert.course.arm], BASE_JOINTS * robot.mobile
    aim, measured = target[active], joints[active]
    tool, jacobian = tool_jacobian(chain, measured)
    key = jax.random.fold_in(scene_key(expert.key), 1)
    arm_key, base_key = jax.random.split(jax.random.fold_in(key, expert.progress.clock))
    lag = pose_error(tool_pose(chain, aim.at[:first].set(measured[:first])), tool)
    lag_m, lag_rad = jnp.linalg.norm(lag.reshape(2, 3), axis=1)
    aim = aim.at[first:].add(least_squares(jacobian[:, first:], jitter(noise, arm_key, lag_m)))
    if robot.mobile:
        aim = aim.at[:first].add(base_jitter(noise, base_key, (aim - measured)[:first]))
    return jnp.clip(target.at[active].set(aim), *robot.limits), lag_m, lag_rad


def _let_go(like: Plan, joints: Joints, ticks: int) -> Plan:
    """Holds the robot where it is, with its hands open."""
    blank = jax.tree.map(jnp.zeros_like, like)
    return blank._replace(
        waypoints=blank.waypoints + joints, ticks=blank.ticks.at[0].set(ticks), phase=blank.phase + Phase.OPEN.value
    )
