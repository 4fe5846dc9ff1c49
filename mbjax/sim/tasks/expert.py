"""The scripted expert. While it runs a plan, it knows only what the robot itself reports."""

import dataclasses
import math
from typing import Annotated, NamedTuple

import jax
import jax.numpy as jnp
import pydantic
from jaxtyping import Array, Bool, Float, Int, UInt32

from mbjax.core.arrays import AnyArray, choose
from mbjax.core.config import record
from mbjax.core.control import Command, Failure
from mbjax.sim.planning.ik import least_squares, pose_error
from mbjax.sim.planning.plan import KNOTS, Phase, Plan
from mbjax.sim.robots.kinematics import tool_jacobian, tool_pose
from mbjax.sim.robots.robot import Robot
from mbjax.sim.tasks.noise import NoiseConfig, drift, jitter
from mbjax.sim.tasks.skills import SkillConfig

EMPTY_GAP_M = 0.002
OFF_TRACK_M, OFF_TRACK_RAD = 0.1, 0.5236
RECOVERY_S = 0.7  # After a failure, for the hand to open and for whatever it dropped to come to rest.


@record
class ExpertConfig:
    skills: SkillConfig = dataclasses.field(default_factory=SkillConfig)
    grasps_planned: Annotated[int, pydantic.Field(ge=1, le=64)] = 4  # Side by side, in each round.
    planning_rounds: Annotated[int, pydantic.Field(ge=1, le=64)] = 5
    retries: pydantic.NonNegativeInt = 3
    noise: NoiseConfig = dataclasses.field(default_factory=NoiseConfig)


class Course(NamedTuple):
    """A plan, with the grasp that it uses and the pose that it gives the target, in the world's frame."""

    plan: Plan
    grasp: Float[AnyArray, "*world 7"]
    goal: Float[AnyArray, "*world 7"]


class Progress(NamedTuple):
    tick: Int[AnyArray, "*world"]  # Of the plan,
    clock: Int[AnyArray, "*world"]  # and of the episode.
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
    robot, (plan, grasp, goal), progress = expert.robot, expert.course, expert.progress
    ends, tick, waiting = plan.ticks.cumsum(), progress.tick, expert.waiting()
    segment = (tick >= ends[:-1]).sum()
    elapsed = tick + 1 - (ends - plan.ticks)[segment]
    knot = KNOTS * jnp.minimum(elapsed / jnp.maximum(plan.moving_ticks[segment], 1), 1)
    weights = jnp.maximum(1 - jnp.abs(jnp.arange(KNOTS + 1) - knot), 0)
    target = (weights[:, None] * plan.waypoints[segment]).sum(0)
    grip = jnp.where(plan.closed[segment], robot.gripper_command.high, robot.gripper_command.low)

    arm, noise = state[: robot.arm_dof], expert.config.noise
    tool, jacobian = tool_jacobian(robot, arm)
    key = jax.random.wrap_key_data(expert.key, impl="threefry2x32")
    drift_key, jitter_key = jax.random.fold_in(key, 0), jax.random.fold_in(key, 1)
    ticks_to_contact = jnp.where(plan.closed, ends - plan.ticks, ends[-1]).min() - tick
    # A retry starts among the objects, where there is no room to wander.
    aim = target + (progress.retries == 0) * least_squares(jacobian, drift(noise, drift_key, tick, ticks_to_contact))
    lag_m, lag_rad = jnp.linalg.norm(pose_error(tool_pose(robot, aim), tool).reshape(2, 3), axis=1)
    noisy = aim + least_squares(jacobian, jitter(noise, jax.random.fold_in(jitter_key, progress.clock), lag_m))
    noisy = jnp.clip(noisy, *robot.arm_limits_rad)

    trouble = ~progress.needs_plan * jnp.select(
        [
            plan.carrying[segment] & (robot.gap_m(state) < EMPTY_GAP_M),
            (lag_m > OFF_TRACK_M) | (lag_rad > OFF_TRACK_RAD),
        ],
        [Failure.EMPTY_GRASP, Failure.OFF_TRACK],
    )
    retry = (trouble > 0) & (progress.retries < expert.config.retries)
    command = Command(
        action=jnp.append(target, grip),
        executed=jnp.append(noisy, grip),
        done=(tick >= ends[-1]) & ~progress.needs_plan & ~retry,
        waiting=waiting,
        failure=jnp.where(progress.failure > 0, progress.failure, trouble * ~retry),
        notes={"phase": plan.phase[segment], "retries": progress.retries, "grasp_pose": grasp, "goal_pose": goal},
    )
    progress = progress._replace(
        tick=jnp.where(retry, 0, tick + ~waiting),
        clock=progress.clock + ~waiting,
        retries=progress.retries + retry,
        needs_plan=progress.needs_plan | retry,
    )
    plan = choose(retry, _let_go(plan, arm, math.ceil(RECOVERY_S / expert.period_s)), plan)
    return dataclasses.replace(expert, course=Course(plan, grasp, goal), progress=progress), command


def _let_go(like: Plan, arm: Float[Array, " arm"], ticks: int) -> Plan:
    """Holds the arm where it is, with the hand open."""
    blank = jax.tree.map(jnp.zeros_like, like)
    return blank._replace(
        waypoints=blank.waypoints + arm, ticks=blank.ticks.at[0].set(ticks), phase=blank.phase + Phase.OPEN.value
    )
