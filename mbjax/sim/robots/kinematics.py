"""Forward kinematics of a whole robot in JAX, for one configuration. Poses are in the frame of the model's root."""

import jax.numpy as jnp
import mujoco
import numpy as np
from jaxlie import SE3, SO3
from jaxtyping import Array, Float

from mbjax.core.arrays import take
from mbjax.core.numeric import floats
from mbjax.sim.poses import to_se3
from mbjax.sim.robots.robot import Joints, Robot
from mbjax.sim.scenes.scene import Cameras


def link_poses(robot: Robot, joints: Joints) -> SE3:
    """They come from the joints, so they never lag a physics step."""
    model, bodies = robot.model, [SE3.identity()]
    for body in map(model.body, range(1, model.nbody)):
        parent_from_body = to_se3(np.append(body.pos, body.quat))
        for joint in range(body.jntadr.item(), body.jntadr.item() + body.jntnum.item()):
            parent_from_body @= _joint_motion(model, joint, joints[joint])
        bodies.append(bodies[body.parentid.item()] @ parent_from_body)
    return SE3(jnp.stack([body.wxyz_xyz for body in bodies[1:]]))


def tool_poses(robot: Robot, links: SE3) -> SE3:
    """One for each arm."""
    sites = [robot.model.site(arm.tool) for arm in robot.arms]
    offsets = floats([np.append(site.pos, site.quat) for site in sites])
    return take(links, np.array([site.bodyid.item() - 1 for site in sites])) @ to_se3(offsets)


def outline_centers(robot: Robot, links: SE3) -> Float[Array, "sphere 3"]:
    return take(links, robot.outline.link) @ robot.outline.center


def camera_poses(world_from_links: SE3, cameras: Cameras) -> SE3:
    mounts = jnp.vstack([world_from_links.wxyz_xyz, SE3.identity().wxyz_xyz])  # `WORLD` is -1.
    return SE3(mounts[cameras.link]) @ to_se3(cameras.pose)


def _joint_motion(model: mujoco.MjModel, joint: int, position: Float[Array, ""]) -> SE3:
    axis, anchor = model.jnt_axis[joint], model.jnt_pos[joint]
    if model.jnt_type[joint] == mujoco.mjtJoint.mjJNT_SLIDE:
        return SE3.from_translation(position * axis)
    turn = SO3(jnp.append(jnp.cos(position / 2), jnp.sin(position / 2) * axis))
    return SE3.from_rotation_and_translation(turn, anchor - turn @ anchor if anchor.any() else anchor)
