"""What physics, planning and judging need of many scenes, padded into arrays."""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Float, Int

from mbjax.core.arrays import pad_rows, single_precision, stack, take
from mbjax.core.numeric import AnyArray
from mbjax.sim import poses
from mbjax.sim.assets import colliders
from mbjax.sim.assets.colliders import MAX_PER_PROP, Colliders
from mbjax.sim.assets.grasps import MAX_GRASPS
from mbjax.sim.assets.things import Thing, placed_colliders
from mbjax.sim.robots.robot import Robot
from mbjax.sim.scenes.goals import NOTHING, Goals
from mbjax.sim.scenes.scene import Dynamics, Hinges, Scene, Setup

BOXES, KITCHEN_BOXES, MOBILE_BOXES = 96, 192, 640  # Of furniture in an arm's reach, in a kitchen, and in a house.
PARKING_M = np.array([-20.0, 0, 5])  # Padding waits in a row from here.


class Layout(NamedTuple):
    """A padding prop or box has no colliders."""

    setup: Setup
    prop_poses: Float[AnyArray, "*world prop 7"]
    prop_colliders: Colliders  # In their props' frames, with the axes (world, prop, collider).
    dynamics: Dynamics
    hinges: Hinges
    boxes: Colliders  # The work surface, and then the others from the nearest to the robot's route.
    grasps: Float[AnyArray, "*world grasp 7"]
    grasp_count: Int[AnyArray, "*world"]
    goals: Goals | None = None


def lay_out(robot: Robot, scenes: Sequence[Scene], props: int) -> Layout:
    return jax.tree.map(single_precision, stack([_lay_out(robot, scene, props) for scene in scenes]))


def furniture_boxes(fixtures: Sequence[Thing], decor: Sequence[Thing] = ()) -> Colliders:
    """A box around each of the fixtures' colliders in order, and then one around each piece of decor."""
    low, high = np.reshape([thing.asset.bounds for thing in decor], (-1, 2, 3)).swapaxes(0, 1)
    places = np.reshape([thing.pose for thing in decor], (-1, 7))
    centers = np.hstack([poses.apply(places, (low + high) / 2), places[:, 3:]])
    around = Colliders(np.full(len(decor), colliders.Shape.BOX), (high - low) / 2, centers)
    own = placed_colliders(fixtures)[0]
    half, radius = own.rounded_boxes()
    return colliders.join(
        [Colliders(np.full_like(own.shape, colliders.Shape.BOX), half + radius[:, None], own.pose), around]
    )


def _lay_out(robot: Robot, scene: Scene, props: int) -> Layout:
    spare, setup, boxes = (
        props - len(scene.props),
        scene.setup,
        KITCHEN_BOXES if scene.goals else MOBILE_BOXES if robot.mobile else BOXES,
    )
    prop_poses = np.array([thing.pose for thing in scene.props])
    own = [thing.asset.colliders for thing in scene.props] + [colliders.NONE] * spare
    return Layout(
        setup=setup,
        prop_poses=np.vstack([prop_poses, _parking(spare, row=0)]),
        prop_colliders=stack([_padded(part, MAX_PER_PROP, poses.upright()) for part in own]),
        dynamics=Dynamics(*(pad_rows(field, props, "edge") for field in scene.dynamics)),
        hinges=jax.tree.map(lambda field: pad_rows(field, props, "edge"), scene.hinges),
        boxes=_padded(take(_within_reach(robot, scene), slice(boxes)), boxes, _parking(boxes, row=1)),
        grasps=pad_rows(scene.grasps, MAX_GRASPS, "edge"),
        grasp_count=np.array(len(scene.grasps)),
        goals=scene.goals,
    )


def _within_reach(robot: Robot, scene: Scene) -> Colliders:
    boxes, base_pose = furniture_boxes(scene.fixtures, scene.decor), scene.setup.base_pose
    hand = poses.apply(base_pose, robot.posed(scene.setup.joints).tool)
    aim = poses.apply(scene.props[0].pose, scene.grasps[0, :3])
    route = [hand, aim, *(thing.pose[:3] for thing in scene.props)]
    if scene.goals:
        route = [*route[2:], *scene.goals.roles.pose[scene.goals.roles.carrier == NOTHING, :3]]
    elif robot.mobile:
        route += [np.append(spot, z) for spot in np.linspace(base_pose[:2], aim[:2], 3) for z in (0.2, 1.2)]
    from_route_m = boxes.distances(np.array(route)).min(1)
    if robot.reach:
        from_shoulder_m = boxes.distances(poses.apply(base_pose, [(0, 0, robot.reach.shoulder_m)]))[:, 0]
        from_route_m[from_shoulder_m > robot.reach.span_m] = np.inf
    from_route_m[scene.surface] = -np.inf
    return take(boxes, from_route_m.argsort(kind="stable")[: (from_route_m < np.inf).sum()])


def _padded(some: Colliders, count: int, idle: poses.Pose) -> Colliders:
    pose = np.broadcast_to(idle, (count, 7)).copy()
    pose[: len(some.pose)] = some.pose
    return Colliders(pad_rows(some.shape, count), pad_rows(some.size, count), pose)


def _parking(count: int, row: int) -> poses.Pose:
    return poses.upright(PARKING_M) + np.outer(np.arange(count), -np.eye(7)[0]) + row * np.eye(7)[1]
