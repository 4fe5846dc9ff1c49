"""The scripted expert. It plans once from the scene, and then knows only what the robot itself reports."""

import dataclasses
from typing import Self

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int, Key

from mbjax.core.arrays import take
from mbjax.core.config import Count, record
from mbjax.core.control import Command, Failure
from mbjax.sim.assets.bank import Bank
from mbjax.sim.planning.collision import place_colliders
from mbjax.sim.planning.grasps import rank_grasps
from mbjax.sim.planning.ik import least_squares, pose_error
from mbjax.sim.planning.plan import KNOTS, Plan, plan_moves
from mbjax.sim.poses import to_se3
from mbjax.sim.robots.kinematics import tool_jacobian, tool_pose
from mbjax.sim.robots.robot import Robot
from mbjax.sim.scenes.scene import TARGET, Scene
from mbjax.sim.tasks.noise import NoiseConfig, drift, jitter
from mbjax.sim.tasks.skills import SkillConfig
from mbjax.sim.tasks.task import Task

EMPTY_GAP_M = 0.002
OFF_TRACK_M, OFF_TRACK_RAD = 0.1, 0.5236


@record
class ExpertConfig:
    skills: SkillConfig = dataclasses.field(default_factory=SkillConfig)
    grasps_planned: Count = 4  # The best few are planned side by side, and the best feasible one is run.
    noise: NoiseConfig = dataclasses.field(default_factory=NoiseConfig)


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Expert:
    """A `Controller` that runs a table of segments for each world, and gives up when it sees the plan fail."""

    plan: Plan
    key: Key[Array, " world"]
    tick: Int[Array, " world"]
    robot: Robot = dataclasses.field(metadata={"static": True})
    noise: NoiseConfig = dataclasses.field(metadata={"static": True})

    def act(self, state: Float[Array, "world state"]) -> tuple[Self, Command]:
        return dataclasses.replace(self, tick=self.tick + 1), jax.vmap(_command)(self, state)


@jax.jit(static_argnames=("robot", "task", "config", "period_s"))
def plan_expert(robot: Robot, task: Task, config: ExpertConfig, period_s: float, bank: Bank, scenes: Scene) -> Expert:
    def plan_scene(scene: Scene) -> Plan:
        arm, world_from_base, target = scene.joints[: robot.arm_dof], to_se3(scene.base_pose), take(scene.props, TARGET)
        everything = jax.tree.map(lambda *parts: jnp.concatenate(parts), scene.props, scene.fixtures)
        obstacles = place_colliders(bank.colliders, everything)
        grasps, costs = rank_grasps(
            robot,
            bank.grasps[target.asset],
            bank.grasp_count[target.asset],
            to_se3(target.pose),
            world_from_base @ tool_pose(robot, arm),
            obstacles,
            config.grasps_planned,
        )
        plans = jax.vmap(
            lambda grasp: plan_moves(robot, period_s, world_from_base, arm, task.solve(config.skills, grasp), obstacles)
        )(grasps)
        plans = plans._replace(feasible=plans.feasible & jnp.isfinite(costs))
        return take(plans, plans.feasible.argmax())

    keys = jax.random.wrap_key_data(scenes.key, impl="threefry2x32")
    return Expert(jax.vmap(plan_scene)(scenes), keys, jnp.zeros(len(keys), jnp.int32), robot, config.noise)


def _command(expert: Expert, state: Float[Array, " state"]) -> Command:
    plan, robot, tick = expert.plan, expert.robot, expert.tick
    ends = plan.ticks.cumsum()
    segment = (tick >= ends[:-1]).sum()
    elapsed = tick + 1 - (ends - plan.ticks)[segment]
    knot = KNOTS * jnp.minimum(elapsed / jnp.maximum(plan.moving_ticks[segment], 1), 1)
    weights = jnp.maximum(1 - jnp.abs(jnp.arange(KNOTS + 1) - knot), 0)
    target = (weights[:, None] * plan.waypoints[segment]).sum(0)
    grip = jnp.where(plan.closed[segment], robot.gripper_command.high, robot.gripper_command.low)

    arm = state[: robot.arm_dof]
    tool, jacobian = tool_jacobian(robot, arm)
    drift_key, jitter_key = jax.random.split(expert.key)
    ticks_to_contact = jnp.where(plan.closed, ends - plan.ticks, ends[-1]).min() - tick
    aim = target + least_squares(jacobian, drift(expert.noise, drift_key, tick, ticks_to_contact))
    lag_m, lag_rad = jnp.linalg.norm(pose_error(tool_pose(robot, aim), tool).reshape(2, 3), axis=1)
    failure = jnp.select(
        [
            ~plan.feasible,
            plan.carrying[segment] & (robot.gap_m(state) < EMPTY_GAP_M),
            (lag_m > OFF_TRACK_M) | (lag_rad > OFF_TRACK_RAD),
        ],
        [Failure.NO_PLAN, Failure.EMPTY_GRASP, Failure.OFF_TRACK],
    )
    noisy = aim + least_squares(jacobian, jitter(expert.noise, jax.random.fold_in(jitter_key, tick), lag_m))
    noisy = jnp.clip(noisy, *robot.arm_limits_rad)
    return Command(jnp.append(target, grip), jnp.append(noisy, grip), plan.phase[segment], tick >= ends[-1], failure)
