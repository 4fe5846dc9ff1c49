"""Ranks an object's stored grasps, as in section 5 of MolmoBot."""

import jax
import jax.numpy as jnp
from jaxlie import SE3, SO3
from jaxtyping import Array, Float, Int

from mbjax.sim.assets.bank import Colliders
from mbjax.sim.planning.collision import hand_clearance_m
from mbjax.sim.planning.ik import pose_error
from mbjax.sim.poses import to_se3
from mbjax.sim.robots.robot import Robot

# Cost per meter and per degree from the tool, for an approach that is not downward, and per meter from the center.
PER_M, PER_DEG, PER_TILT, PER_M_OFF_CENTER = 1.0, 0.01, 2.0, 8.0
CLEARANCE_M = 0.002


def rank_grasps(
    robot: Robot,
    stored: Float[Array, "grasp 7"],
    stored_count: Int[Array, ""],
    world_from_object: SE3,
    world_from_tool: SE3,
    obstacles: Colliders,
    best: int,
) -> tuple[SE3, Float[Array, " best"]]:
    """The `best` grasps in the world's frame, trying each both ways round. One that collides costs infinity."""
    half_turn = SE3.from_rotation(SO3.from_z_radians(jnp.array([[0], [jnp.pi]])))
    object_from_grasps = SE3((to_se3(stored) @ half_turn).wxyz_xyz.reshape(-1, 7))
    grasps = world_from_object @ object_from_grasps
    error = pose_error(grasps, world_from_tool)
    cost = (
        PER_M * jnp.linalg.norm(error[:, :3], axis=1)
        + PER_DEG * jnp.degrees(jnp.linalg.norm(error[:, 3:], axis=1))
        + PER_TILT * grasps.rotation().as_matrix()[:, 2, 2]
        + PER_M_OFF_CENTER * jnp.linalg.norm(object_from_grasps.translation(), axis=1)
    )
    clear = jax.vmap(lambda grasp: hand_clearance_m(robot, grasp, obstacles))(grasps) > CLEARANCE_M
    exists = jnp.tile(jnp.arange(len(stored)) < stored_count, 2)
    negated, order = jax.lax.top_k(-jnp.where(clear & exists, cost, jnp.inf), min(best, len(cost)))
    return SE3(grasps.wxyz_xyz[order]), -negated
