"""What an episode records at each step: section 7 of MolmoBot, less what cameras give."""

import functools

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from mbjax.core.arrays import take
from mbjax.core.control import Command
from mbjax.core.numeric import AnyArray
from mbjax.sim.poses import from_se3, to_se3
from mbjax.sim.robots.kinematics import camera_poses, link_poses, tool_poses
from mbjax.sim.robots.robot import Joints, Robot
from mbjax.sim.scenes.scene import TARGET, Configuration
from mbjax.sim.tasks.predicates import Facts, openings

Steps = dict[str, AnyArray]  # Row t holds what was measured at step t and the action that followed.


def record_step(
    robot: Robot,
    facts: Facts,
    observed: Configuration,
    state: Float[Array, " state"],
    command: Command,
    held: Joints,
    success: Bool[Array, ""],
) -> Steps:
    """The state and the cameras are as a policy sees them, after any delay. The rest is as it truly is."""
    setup, (joints, prop_poses), contacts = facts.layout.setup, facts.reading.configuration, facts.reading.contacts
    targets, root = robot.servo_targets(command.action, joints, held), to_se3(setup.base_pose)
    each = jax.vmap(functools.partial(link_poses, robot))(jnp.stack([joints, targets, observed.joints]))
    links, aimed, seen = (take(each, i) for i in range(3))
    base = take(links, int(robot.mobile))
    tools, commanded = (base.inverse() @ tool_poses(robot, own) for own in (links, aimed))
    absolute, touching = robot.actions.from_joints(targets), contacts.with_hands > 0
    of_arms = {
        "action_pose": from_se3(commanded),
        "action_twist": (tools.inverse() @ commanded).log(),
        "tool_pose": from_se3(tools),
        "touching": touching,
        "held": touching & (contacts.with_others == 0),
    }
    of_arms = take(of_arms, 0) if len(robot.arms) == 1 else of_arms
    return {
        **command.notes,
        **of_arms,
        "state": state,
        "action": command.action,
        "action_absolute": absolute,
        "action_delta": absolute - ~robot.actions.grippers * robot.actions.from_joints(joints),
        "executed": command.executed,
        "joints": joints,
        "joint_velocities": facts.reading.joint_velocities,
        "base_pose": from_se3(root @ base),
        "camera_poses": from_se3(camera_poses(root @ seen, setup.cameras)),
        "prop_poses": prop_poses,
        "opening": openings(facts.layout, prop_poses)[TARGET] * (facts.layout.hinges.travel[TARGET] > 0),
        "success": success,
    }
