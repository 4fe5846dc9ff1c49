"""Catches the robot or a prop inside furniture, for one world. Only the furniture near the route has contacts."""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from mbjax.core.control import Failure
from mbjax.core.numeric import floats
from mbjax.sim.assets.colliders import segments_hit
from mbjax.sim.planning.collision import Obstacles
from mbjax.sim.poses import to_se3
from mbjax.sim.robots.kinematics import link_poses, outline_centers
from mbjax.sim.robots.robot import Robot
from mbjax.sim.scenes.scene import Configuration

DEPTH_M = 0.01  # The outline is rough, so less than this is no offense.
CORNER_M = 0.015  # A prop that tumbles off an edge may cut the corner by this much between two ticks.


def trespass(
    robot: Robot,
    solid_boxes: int | None,
    boxes: Obstacles,
    base_pose: Float[Array, "7"],
    free: Bool[Array, " prop"],
    before: Configuration,
    now: Configuration,
) -> Int[Array, ""]:
    """A `Failure`."""
    core = boxes.half - jnp.minimum(boxes.half / 2, floats([CORNER_M, CORNER_M, 0.003]))
    start, end = (boxes.local(configuration.prop_poses[:, :3]) for configuration in (before, now))
    passed = (segments_hit(start, end, jnp.unstack(core, axis=1)) & (boxes.radius >= 0) & free[:, None]).any()
    if solid_boxes is None:
        return passed * Failure.PASSED_THROUGH
    centers = jax.lax.optimization_barrier(to_se3(base_pose) @ outline_centers(robot, link_poses(robot, now.joints)))
    outline = robot.outline
    free_pairs = ~(outline.solid[:, None] & (np.arange(len(boxes.radius)) < solid_boxes))  # They have no contacts.
    spheres = np.flatnonzero(free_pairs.any(1))
    inside = boxes.distances(centers[spheres]) < outline.radius[spheres, None] - DEPTH_M
    entered = (inside & free_pairs[spheres]).any()
    return jnp.select([entered, passed], [Failure.ENTERED_FURNITURE, Failure.PASSED_THROUGH])
