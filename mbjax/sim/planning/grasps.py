"""Ranks an object's grasps, as in section 5 of MolmoBot."""

import jax
import jax.numpy as jnp
from jaxlie import SE3, SO3
from jaxtyping import Array, Float, Int

from mbjax.core.config import NonNegative, record
from mbjax.sim.planning.collision import Obstacles, clearance_m
from mbjax.sim.planning.ik import pose_error
from mbjax.sim.poses import to_se3
from mbjax.sim.robots.robot import Robot

FOR_A_REPEAT, REPEAT_M, REPEAT_RAD = 2.0, 0.01, 0.2  # A retry avoids grasps so like one that has just failed.
CLEARANCE_M = 0.002


@record
class RankingConfig:
    """Costs per meter and per degree from the tool, for an approach that is not downward, and per meter off center."""

    per_m: NonNegative = 1.0
    per_deg: NonNegative = 0.01
    per_tilt: NonNegative = 2.0
    per_m_off_center: NonNegative = 8.0


def rank_grasps(
    robot: Robot,
    config: RankingConfig,
    stored: Float[Array, "grasp 7"],
    stored_count: Int[Array, ""],
    world_from_object: SE3,
    world_from_tool: SE3,
    failed: SE3,
    obstacles: Obstacles,
) -> tuple[SE3, Float[Array, " ranked"]]:
    """The grasps in the world's frame, each both ways round, from the best. One that collides costs infinity."""
    half_turn = SE3.from_rotation(SO3.from_z_radians(jnp.array([[0], [jnp.pi]])))
    object_from_grasps = SE3((to_se3(stored) @ half_turn).wxyz_xyz.reshape(-1, 7))
    grasps = world_from_object @ object_from_grasps

    def apart(other: SE3) -> tuple[Array, ...]:
        return jnp.unstack(jnp.linalg.norm(pose_error(grasps, other).reshape(-1, 2, 3), axis=-1), axis=1)

    (distance_m, angle_rad), (from_failed_m, from_failed_rad) = apart(world_from_tool), apart(failed)
    cost = (
        config.per_m * distance_m
        + config.per_deg * jnp.degrees(angle_rad)
        + config.per_tilt * grasps.rotation().as_matrix()[:, 2, 2]
        + config.per_m_off_center * jnp.linalg.norm(object_from_grasps.translation(), axis=1)
        + FOR_A_REPEAT * ((from_failed_m < REPEAT_M) & (from_failed_rad < REPEAT_RAD))
    )
    clear = jax.vmap(lambda grasp: clearance_m(obstacles, grasp, robot.hand_probe))(grasps) > CLEARANCE_M
    exists = jnp.tile(jnp.arange(len(stored)) < stored_count, 2)
    cost = jnp.where(clear & exists, cost, jnp.inf)
    order = jnp.argsort(cost)
    return SE3(grasps.wxyz_xyz[order]), cost[order]
