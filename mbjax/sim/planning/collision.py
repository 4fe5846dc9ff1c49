"""How near the open hand comes to a scene's colliders."""

import jax
import jax.numpy as jnp
import numpy as np
from jaxlie import SE3
from jaxtyping import Array, Float

from mbjax.sim.assets.bank import Colliders
from mbjax.sim.poses import from_se3, to_se3
from mbjax.sim.robots.robot import Robot
from mbjax.sim.scenes.scene import Instances


def place_colliders(table: Colliders, instances: Instances) -> Colliders:
    """The colliders of all instances in one list, in the world's frame."""
    own = jax.tree.map(lambda field: field[instances.asset], table)
    placed = own._replace(pose=from_se3(to_se3(instances.pose[:, None]) @ to_se3(own.pose)))
    return jax.tree.map(lambda field: field.reshape(-1, *field.shape[2:]), placed)


def hand_clearance_m(robot: Robot, world_from_tool: SE3, obstacles: Colliders) -> Float[Array, ""]:
    """The least distance from the hand's probe points to any obstacle. It is negative inside one."""
    frames = (to_se3(obstacles.pose).inverse() @ world_from_tool).as_matrix()[:, :3, :, None]
    points = np.asarray(robot.hand_probe_m, np.float32).T
    half, radius = obstacles.rounded_boxes()
    beyond = [
        jnp.abs(sum(frames[:, axis, i] * points[i] for i in range(3)) + frames[:, axis, 3]) - half[:, axis, None]
        for axis in range(3)
    ]
    outside = jnp.sqrt(sum(jnp.maximum(distance, 0) ** 2 for distance in beyond))
    inside = jnp.minimum(jnp.maximum(jnp.maximum(beyond[0], beyond[1]), beyond[2]), 0)
    return jnp.where(obstacles.shape[:, None] > 0, outside + inside - radius[:, None], jnp.inf).min()
