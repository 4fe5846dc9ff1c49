"""Forward kinematics in JAX, for one configuration. Poses come from joints, so they never lag a physics step."""

import jax.numpy as jnp
import mujoco
import numpy as np
from jaxlie import SE3, SO3
from jaxtyping import Array, Float

from mbjax.core.arrays import take
from mbjax.sim.poses import to_se3
from mbjax.sim.robots.robot import Robot
from mbjax.sim.scenes.scene import Cameras


def link_poses(robot: Robot, joints: Float[Array, " joint"]) -> list[SE3]:
    """`base_from_link` for each link. Finger joints that are left out count as open."""
    model = robot.model
    joints = jnp.pad(joints, (0, model.njnt - len(joints)))
    bodies = [SE3.identity()]
    for body in map(model.body, range(1, model.nbody)):
        parent_from_body = to_se3(np.append(body.pos, body.quat))
        for joint in range(body.jntadr.item(), body.jntadr.item() + body.jntnum.item()):
            parent_from_body @= _joint_motion(model, joint, joints[joint])
        bodies.append(bodies[body.parentid.item()] @ parent_from_body)
    return bodies[1:]


def stacked_link_poses(robot: Robot, joints: Float[Array, " joint"]) -> SE3:
    return SE3(jnp.stack([link.wxyz_xyz for link in link_poses(robot, joints)]))


def outline_centers(robot: Robot, joints: Float[Array, " joint"]) -> Float[Array, "sphere 3"]:
    """In the base's frame."""
    return take(stacked_link_poses(robot, joints), robot.outline.link) @ robot.outline.center


def camera_poses(world_from_links: SE3, cameras: Cameras) -> SE3:
    mounts = jnp.vstack([world_from_links.wxyz_xyz, SE3.identity().wxyz_xyz])  # `WORLD` is -1.
    return SE3(mounts[cameras.link]) @ to_se3(cameras.pose)


def tool_pose(robot: Robot, joints: Float[Array, " joint"]) -> SE3:
    """`base_from_tool`."""
    return _tool(robot, link_poses(robot, joints))


def tool_jacobian(robot: Robot, arm: Float[Array, " arm"]) -> tuple[SE3, Float[Array, "6 arm"]]:
    """The tool's pose, and its linear then angular velocity in the base frame per unit speed of each joint."""
    model, links, columns = robot.model, link_poses(robot, arm), []
    tool = _tool(robot, links)
    for joint in range(robot.arm_dof):
        link = links[model.jnt_bodyid[joint] - 1]
        axis = link.rotation() @ model.jnt_axis[joint]
        columns.append(jnp.append(jnp.cross(axis, tool.translation() - link @ model.jnt_pos[joint]), axis))
    return tool, jnp.stack(columns, axis=1)


def _tool(robot: Robot, links: list[SE3]) -> SE3:
    site = robot.model.site("tool")
    return links[site.bodyid.item() - 1] @ to_se3(np.append(site.pos, site.quat))


def _joint_motion(model: mujoco.MjModel, joint: int, position: Float[Array, ""]) -> SE3:
    axis, anchor = model.jnt_axis[joint], model.jnt_pos[joint]
    if model.jnt_type[joint] == mujoco.mjtJoint.mjJNT_SLIDE:
        return SE3.from_translation(position * axis)
    turn = SO3(jnp.append(jnp.cos(position / 2), jnp.sin(position / 2) * axis))
    return SE3.from_rotation_and_translation(turn, anchor - turn @ anchor if anchor.any() else anchor)
