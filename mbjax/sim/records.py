"""What an episode records at each step: section 7 of MolmoBot, less what cameras give."""

from jaxtyping import Array, Bool

from mbjax.core.arrays import AnyArray
from mbjax.core.control import Command
from mbjax.sim.poses import from_se3, to_se3
from mbjax.sim.robots.kinematics import camera_poses, stacked_link_poses, tool_pose
from mbjax.sim.robots.robot import Robot
from mbjax.sim.scenes.scene import Configuration
from mbjax.sim.tasks.predicates import Facts, held, touched

Steps = dict[str, AnyArray]  # Row t holds what was measured at step t and the action that followed.


def record_step(
    robot: Robot, facts: Facts, observed: Configuration, command: Command, success: Bool[Array, ""]
) -> Steps:
    """The state and the cameras are as a policy sees them, after any delay. The rest is as it truly is."""
    setup, (joints, prop_poses), arm = facts.layout.setup, facts.reading.configuration, slice(robot.arm_dof)
    tool, commanded = tool_pose(robot, joints), tool_pose(robot, command.action[arm])
    world_from_links = to_se3(setup.base_pose) @ stacked_link_poses(robot, observed.joints)
    return command.notes | {
        "state": robot.state(observed.joints),
        "action": command.action,
        "action_delta": command.action.at[arm].subtract(joints[arm]),
        "action_pose": from_se3(commanded),
        "action_twist": (tool.inverse() @ commanded).log(),
        "executed": command.executed,
        "joints": joints,
        "joint_velocities": facts.reading.joint_velocities,
        "tool_pose": from_se3(tool),
        "camera_poses": from_se3(camera_poses(world_from_links, setup.cameras)),
        "prop_poses": prop_poses,
        "touching": touched(facts),
        "held": held(facts),
        "success": success,
    }
