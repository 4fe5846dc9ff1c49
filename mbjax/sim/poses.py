"""A pose is [x, y, z, qw, qx, qy, qz], in meters. On a device it becomes a `jaxlie.SE3`."""

import jax.numpy as jnp
import jaxlie
import mujoco
import numpy as np
from jaxtyping import Array, Float
from numpy.typing import ArrayLike

from mbjax.core.numeric import AnyArray

Pose = Float[np.ndarray, "*batch 7"]

# The product of quaternions, and the rotation matrix of one, as bilinear forms. They make batches cheap in NumPy.
_PRODUCT = np.zeros((4, 4, 4))
for _i, _j in np.ndindex(4, 4):
    mujoco.mju_mulQuat(_PRODUCT[_i, _j], np.eye(4)[_i], np.eye(4)[_j])
_ROTATION = np.einsum("ijm,mkn,k->iknj", _PRODUCT[:, 1:], _PRODUCT[..., 1:], [1, -1, -1, -1]).reshape(16, 9)


def to_se3(pose: Float[AnyArray, "*batch 7"]) -> jaxlie.SE3:
    return jaxlie.SE3(jnp.roll(pose, -3, axis=-1))


def from_se3(transform: jaxlie.SE3) -> Float[Array, "*batch 7"]:
    return jnp.roll(transform.wxyz_xyz, 3, axis=-1)


def upright(position: ArrayLike = (0, 0, 0), yaw_rad: float = 0.0) -> Pose:
    return np.append(position, [np.cos(yaw_rad / 2), 0, 0, np.sin(yaw_rad / 2)])


def turned(position: ArrayLike, xyz_rad: ArrayLike) -> Pose:
    """Turned about x, then about the new y, then about the new z."""
    quat = np.empty(4)
    mujoco.mju_euler2Quat(quat, np.asarray(xyz_rad, float), "xyz")
    return np.append(position, quat)


def from_matrix(position: ArrayLike, axes: Float[np.ndarray, "3 3"]) -> Pose:
    quat = np.empty(4)
    mujoco.mju_mat2Quat(quat, np.asarray(axes, float).ravel())
    return np.append(position, quat)


def from_axes(position: ArrayLike, y_axis: ArrayLike, z_axis: ArrayLike) -> Pose:
    """The pose whose z axis is `z_axis`, and whose y axis is as near to `y_axis` as that allows."""
    z = np.divide(z_axis, np.linalg.norm(z_axis))
    y = y_axis - z * np.dot(z, y_axis)
    y /= np.linalg.norm(y)
    x = np.empty(3)
    mujoco.mju_cross(x, y, z)
    return from_matrix(position, np.column_stack([x, y, z]))


def axes(pose: Pose) -> Float[np.ndarray, "*batch 3 3"]:
    """The rotation matrix."""
    return (_pairs(pose, pose) @ _ROTATION).reshape(*pose.shape[:-1], 3, 3)


def apply(a_from_b: Pose, point: ArrayLike) -> Float[np.ndarray, "*batch 3"]:
    return (axes(a_from_b) @ np.asarray(point)[..., None])[..., 0] + a_from_b[..., :3]


def compose(a_from_b: Pose, b_from_c: Pose) -> Pose:
    quat = _pairs(a_from_b, b_from_c) @ _PRODUCT.reshape(16, 4)
    return np.concatenate([apply(a_from_b, b_from_c[..., :3]), quat], axis=-1)


def invert(a_from_b: Pose) -> Pose:
    turn = a_from_b * [0, 0, 0, 1, -1, -1, -1]
    return np.concatenate([-apply(turn, a_from_b[..., :3]), turn[..., 3:]], axis=-1)


def _pairs(first: Pose, second: Pose) -> Float[np.ndarray, "*batch 16"]:
    products = first[..., 3:, None] * second[..., None, 3:]
    return products.reshape(*products.shape[:-2], 16)
