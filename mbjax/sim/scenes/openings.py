"""Scenes of a mobile robot before a cabinet, a drawer, an oven, a dishwasher or a room door."""

from typing import Annotated, Literal

import numpy as np
import pydantic

from mbjax.core.arrays import take
from mbjax.core.config import Positive, Range, record
from mbjax.sim import poses
from mbjax.sim.houses.draws import pick
from mbjax.sim.houses.house import Handle, Mechanism
from mbjax.sim.scenes.arrangement import Arrangement, Draw, Rejected
from mbjax.sim.scenes.homes import Home, Homes
from mbjax.sim.scenes.placement import Stance, free_spots, room_bounds, turned_away
from mbjax.sim.scenes.randomization import light_room
from mbjax.sim.scenes.scene import Hinges
from mbjax.sim.tasks.phrases import Named
from mbjax.sim.tasks.task import Role, Task

Furniture = Literal["cabinet", "drawer", "oven", "dishwasher"]

MAX_MOVING: dict[Role, int] = {"furniture": 3, "door": 1}  # The target, and its nearest neighbors of the same kind.
NEIGHBOR_M, OPENING = 1.2, 0.75
STANCES: dict[Role, Stance] = {"furniture": Stance((0.6, 1.0), 0.45, 0.25), "door": Stance((1.0, 1.5), 0.7, 0.25)}
DEEPER_M = 0.014  # Than the middle of the pads, since a handle that is pulled creeps toward the fingertips.
DROP_DOWN = ("oven", "dishwasher")  # The hand swivels about their bars, so it holds those in the middle.
MAX_OBLIQUE_RAD = 1.0  # The robot starts no further round from the front than this.
# Ranges of stiffness, damping and friction. A room door's are MolmoBot's.
JOINTS = {
    "door": ((3, 7), (8, 12), (8, 12)),
    "cabinet": ((0, 0.1), (0.2, 1), (0.3, 1.5)),
    "drawer": ((0, 0), (5, 20), (3, 12)),
    "oven": ((0, 0.5), (1, 3), (2, 6)),
    "dishwasher": ((0, 0.5), (1, 3), (2, 6)),
}


@record
class OpeningsConfig:
    furniture: Annotated[tuple[Furniture, ...], pydantic.Field(min_length=1)] = (
        "cabinet",
        "drawer",
        "oven",
        "dishwasher",
    )
    door_ways: Annotated[tuple[Literal["push", "pull"], ...], pydantic.Field(min_length=1)] = ("push", "pull")
    handle_height_m: Range[Positive] = (
        0.74,
        1.45,
    )  # Where a level hand reaches. The handle must stay there as it moves.


class Openings:
    def __init__(self, homes: Homes, config: OpeningsConfig, task: Task) -> None:
        self.homes, self.config, self.role, self.digest = homes, config, task.roles[0], homes.digest

    def arrange(self, draw: Draw) -> Arrangement:
        home, rng = self.homes.home(draw), draw.stream("layout")
        # What to open is settled before any redraw, so that what is seldom found is as common as the rest.
        wanted = pick(
            draw._replace(redraws=0).stream("kind"),
            self.config.door_ways if self.role == "door" else self.config.furniture,
        )
        kind, side = ("door", wanted == "push") if self.role == "door" else (wanted, 0)
        alike = [item for item in home.house.mechanisms if item.kind == kind]
        target = pick(rng, [item for item in alike if self._within_reach(item, item.handles[side])] or [None])
        if target is None:
            raise Rejected("nothing_to_open")
        handle = target.handles[side]
        grasp, room = _grasp(target, handle), home.house.rooms[handle.room]
        base_pose = self._place_robot(rng, home, target, handle)

        distances_m = [np.linalg.norm(_grasp(item, item.handles[side])[:3] - grasp[:3]) for item in alike]
        moving = [alike[i] for i in np.argsort(distances_m)[: MAX_MOVING[self.role]] if distances_m[i] < NEIGHBOR_M]
        paint, low, high = self.homes.painter(draw, home), *np.transpose(JOINTS[kind])
        shares = (
            draw.stream("joints").random((len(moving), 3))
            if self.homes.randomization.dynamics
            else np.full((len(moving), 3), 0.5)
        )
        shapes = (np.array([getattr(item, field) for item in moving]) for field in ("slides", "axis", "travel"))
        return Arrangement(
            base_pose=base_pose,
            props=tuple(Named(paint(item.leaf), (kind,), None) for item in moving),
            mass_kg=np.array([item.mass_kg for item in moving]),
            friction=np.ones(len(moving)),
            grasps=poses.compose(handle.grasps, poses.upright((0, 0, DEEPER_M * (kind not in DROP_DOWN)))),
            fixtures=tuple(map(paint, home.without(moving))),
            surface=0,
            decor=self.homes.decorate(draw, home.house, handle.room, base_pose)[0],
            bystanders=(),
            lighting=light_room(self.homes.randomization, draw, room, (2 * grasp[:3] + base_pose[:3]) / 3),
            room=room_bounds(room),
            notes={"house": str(home.number), "room": room.kind} | ({"wording": wanted} if self.role == "door" else {}),
            hinges=Hinges(*shapes, *(low + shares * (high - low)).T),
            handles=tuple(paint(item.handle) for item in moving),
        )

    def move(self, draw: Draw, rng: np.random.Generator) -> Arrangement:
        own = self.arrange(draw)
        handle = poses.apply(own.props[0].thing.pose, own.grasps[0, :3])
        return own._replace(base_pose=turned_away(rng, own.base_pose, handle, STANCES[self.role]))

    def _within_reach(self, mechanism: Mechanism, handle: Handle) -> bool:
        low_m, high_m = self.config.handle_height_m
        end_m, start_m = poses.apply(mechanism.pose([OPENING * mechanism.travel, 0]), handle.grasps[0, :3])[:, 2]
        return low_m <= end_m and start_m <= high_m

    def _place_robot(self, rng: np.random.Generator, home: Home, target: Mechanism, handle: Handle) -> poses.Pose:
        grasp, stance = _grasp(target, handle), STANCES[self.role]
        # A room door is shut in its own scene, wherever it rests in others.
        own = len(home.house.fixtures) + 2 * list(map(id, home.house.mechanisms)).index(id(target))
        boxes = take(home.boxes, (home.boxes.distances(grasp[None, :3])[:, 0] < 2.3) & (home.owners != own))
        toward = grasp[:2] - free_spots(rng, home.house.rooms[handle.room], boxes, grasp[:3], stance, 1.4, tries=96)
        toward = toward[toward @ poses.axes(grasp)[:2, 2] > np.cos(MAX_OBLIQUE_RAD) * np.linalg.norm(toward, axis=1)]
        if not len(toward):
            raise Rejected("no_room_for_robot")
        yaw_rad = np.arctan2(toward[0, 1], toward[0, 0]) + rng.uniform(-1, 1) * stance.facing_rad
        return poses.upright(np.append(grasp[:2] - toward[0], 0), yaw_rad)


def _grasp(mechanism: Mechanism, handle: Handle) -> poses.Pose:
    return poses.compose(mechanism.leaf.pose, handle.grasps[0])
