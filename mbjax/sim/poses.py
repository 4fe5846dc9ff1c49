"""A pose is [x, y, z, qw, qx, qy, qz], in meters. On a device it becomes a `jaxlie.SE3`."""

import jax.numpy as jnp
import jaxlie
import mujoco
import numpy as np
from jaxtyping import Array, Float
from numpy.typing import ArrayLike

from mbjax.core.arrays import AnyArray

Pose = Float[np.ndarray, "7"]


def to_se3(pose: Float[AnyArray, "*batch 7"]) -> jaxlie.SE3:
    return jaxlie.SE3(jnp.roll(pose, -3, axis=-1))


def from_se3(transform: jaxlie.SE3) -> Float[Array, "*batch 7"]:
    return jnp.roll(transform.wxyz_xyz, 3, axis=-1)


def upright(position: ArrayLike = (0, 0, 0), yaw_rad: float = 0.0) -> Pose:
    return np.append(position, [np.cos(yaw_rad / 2), 0, 0, np.sin(yaw_rad / 2)])


def from_axes(position: ArrayLike, y_axis: ArrayLike, z_axis: ArrayLike) -> Pose:
    """The pose whose z axis is `z_axis`, and whose y axis is as near to `y_axis` as that allows."""
    z = np.divide(z_axis, np.linalg.norm(z_axis))
    y = y_axis - z * np.dot(z, y_axis)
    y /= np.linalg.norm(y)
    x, quat = np.empty(3), np.empty(4)
    mujoco.mju_cross(x, y, z)
    mujoco.mju_mat2Quat(quat, np.column_stack([x, y, z]).ravel())
    return np.append(position, quat)


def compose(a_from_b: Pose, b_from_c: Pose) -> Pose:
    a_from_c = np.empty(7)
    mujoco.mju_mulPose(a_from_c[:3], a_from_c[3:], a_from_b[:3], a_from_b[3:], b_from_c[:3], b_from_c[3:])
    return a_from_c
