"""Sizes up one world for the planner: which arm to use, how to hold the torso, and what is in the way."""

import jax.numpy as jnp
from jaxtyping import Array, Int, Key

from mbjax.core.arrays import choose, take
from mbjax.sim.planning.chain import build_chain
from mbjax.sim.planning.collision import Obstacles, place_props, prop_bounds, scene_obstacles
from mbjax.sim.planning.plan import Situation
from mbjax.sim.poses import to_se3
from mbjax.sim.robots.kinematics import link_poses, tool_poses
from mbjax.sim.robots.robot import Robot
from mbjax.sim.scenes.layout import Layout
from mbjax.sim.scenes.scene import PARTNER, TARGET, Configuration
from mbjax.sim.tasks.predicates import openings
from mbjax.sim.tasks.task import Task

OBSTACLES = 64
CROUCH_BELOW_M = 1.15


def assess(
    robot: Robot, task: Task, layout: Layout, now: Configuration, other_arm: Int[Array, ""], key: Key[Array, ""]
) -> Situation:
    root, props = to_se3(layout.setup.base_pose), to_se3(now.prop_poses)
    links = root @ link_poses(robot, now.joints)
    tools, aim = tool_poses(robot, links), take(props, TARGET) @ layout.grasps[0, :3]
    arm = jnp.linalg.norm(tools.translation() - aim, axis=1).argmin()
    if task.arm_by_hinge:
        start = to_se3(layout.prop_poses[TARGET])
        hinge, handle = root.inverse() @ start.translation(), root.inverse() @ start @ layout.grasps[0, :3]
        arm = (hinge[1] < handle[1]).astype(jnp.int32)
    arm = (arm + other_arm) % len(robot.arms)
    crouched = aim[2] < CROUCH_BELOW_M
    posture = jnp.where(robot.vector(robot.crouch) != 0, crouched * robot.vector(robot.crouch), now.joints)
    # A chain takes its own joints in this as the posture that it prefers.
    preferred = posture.at[robot.chains].set(robot.vector(robot.home)[robot.chains])
    chains = [
        build_chain(robot.model, ids, own.tool, robot.outline, preferred)
        for ids, own in zip(robot.chains, robot.arms, strict=True)
    ]

    colliders, tool = place_props(layout.prop_colliders, now.prop_poses), take(tools, arm)
    # The second link is an arm's shoulder, and a mobile robot's base.
    body = take(links, 1).translation()
    route = [aim, now.prop_poses[PARTNER if not task.jointed else TARGET, :3], tool.translation(), body]
    route += [aim.at[2].set(0.2), (aim + body) / 2] * robot.mobile
    return Situation(
        root=root,
        joints=now.joints,
        posture=posture,
        arm=arm,
        chain=choose(arm == 0, chains[0], chains[-1]),
        tool=tool,
        props=props,
        bounds=prop_bounds(colliders),
        hinge=take(layout.hinges, TARGET),
        opening=openings(layout, now.prop_poses)[TARGET],
        obstacles=scene_obstacles(colliders, layout.boxes).nearest(jnp.stack(route), OBSTACLES),
        surface=Obstacles.of(take(layout.boxes, slice(1))),
        key=key,
    )
