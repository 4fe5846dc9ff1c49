"""How near the robot, and what it carries, come to a scene's colliders."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxlie import SE3
from jaxtyping import Array, Bool, Float, Int

from mbjax.core.arrays import take
from mbjax.core.numeric import AnyArray
from mbjax.sim.assets.colliders import Colliders, box_distance
from mbjax.sim.poses import from_se3, to_se3
from mbjax.sim.render.vectors import Vec3

FURNITURE = -1  # The `owner` of an obstacle that is no part of a prop.


class Obstacles(NamedTuple):
    """Boxes, each grown by a radius. That of padding is minus infinity."""

    own_from_world: Float[Array, "obstacle 4 4"]
    half: Float[Array, "obstacle 3"]
    radius: Float[Array, " obstacle"]
    owner: Int[Array, " obstacle"]

    @classmethod
    def of(cls, colliders: Colliders, owner: Int[AnyArray, " obstacle"] | int = FURNITURE) -> "Obstacles":
        half, radius = colliders.rounded_boxes()
        radius = jnp.where(colliders.shape > 0, radius, -jnp.inf)
        return cls(to_se3(colliders.pose).inverse().as_matrix(), half, radius, jnp.broadcast_to(owner, radius.shape))

    def local(self, points: Float[AnyArray, "point 3"]) -> Vec3:
        """In the frame of each obstacle, with the axes (point, obstacle)."""
        return Vec3.split(points[:, None]).moved(self.own_from_world)

    def distances(self, points: Float[AnyArray, "point 3"]) -> Float[Array, "point obstacle"]:
        """Negative inside."""
        beyond = jax.tree.map(jnp.abs, self.local(points)).minus(Vec3.split(self.half))
        return box_distance(*beyond) - self.radius

    def without(self, dropped: Bool[AnyArray, " obstacle"]) -> "Obstacles":
        return self._replace(radius=jnp.where(dropped, -jnp.inf, self.radius))

    def nearest(self, points: Float[Array, "point 3"], count: int) -> "Obstacles":
        return take(self, jax.lax.top_k(-self.distances(points).min(0), min(count, len(self.radius)))[1])


def place_props(own: Colliders, prop_poses: Float[Array, "prop 7"]) -> Colliders:
    """With the axes (prop, collider), in the world's frame."""
    return own._replace(pose=from_se3(to_se3(prop_poses[:, None]) @ to_se3(own.pose)))


def scene_obstacles(props: Colliders, boxes: Colliders) -> Obstacles:
    count, each = props.shape.shape
    joined = jax.tree.map(lambda own, fixed: jnp.concatenate([*own, fixed]), props, boxes)
    return Obstacles.of(joined, np.append(np.repeat(np.arange(count), each), np.full(len(boxes.shape), FURNITURE)))


def prop_bounds(props: Colliders) -> Float[Array, "prop 2 3"]:
    """The lowest and highest corners of the box around each prop, along the world's axes."""
    half, radius = props.rounded_boxes()
    axes, center = to_se3(props.pose).rotation().as_matrix(), props.pose[..., :3]
    reach = (jnp.abs(axes) * half[..., None, :]).sum(-1) + jnp.where(props.shape > 0, radius, -jnp.inf)[..., None]
    return jnp.stack([(center - reach).min(-2), (center + reach).max(-2)], axis=-2)


def clearance_m(obstacles: Obstacles, pose: SE3, points: Float[AnyArray, "point 3"]) -> Float[Array, ""]:
    """The least distance from any of the points, given in the frame of `pose`, to any obstacle."""
    return obstacles.distances(pose @ points).min()
