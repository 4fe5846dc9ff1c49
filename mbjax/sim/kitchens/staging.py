"""Fills a chore's roles in one kitchen: chooses its places, and puts its objects there."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mbjax.sim import poses
from mbjax.sim.assets.catalog import build_item
from mbjax.sim.assets.item import Item
from mbjax.sim.assets.things import Thing
from mbjax.sim.chores.cast import CHAIR, HANDS, Cast
from mbjax.sim.chores.handling import HALF_TURN, grasps_of
from mbjax.sim.chores.planar import azimuth, shift, stepped
from mbjax.sim.chores.stances import SAFETY_M
from mbjax.sim.houses.boxes import Span
from mbjax.sim.houses.draws import between, pick
from mbjax.sim.kitchens.placements import PLACEMENTS, Place
from mbjax.sim.kitchens.plans import Kitchen
from mbjax.sim.scenes.arrangement import Rejected, Split
from mbjax.sim.scenes.goals import NOTHING, Roles
from mbjax.sim.scenes.placement import Placer, Spots

OPENED = {"drawer": (0.25, 0.33), "door": (1.1, 1.4), "flap": (1.3, 1.35)}
REACH_M = 0.15  # Objects start with their near side within this of a surface's front.
DEEPER_M = 0.1  # A moved one lies behind those, by up to this.
TALLEST_M, GAP_M, LEEWAY_M = 0.4, 0.08, 0.05
CHAIR_KG, LANDMARK_M, HAND_M = 4.0, 0.85, 0.14


class Staged(NamedTuple):
    item: Item
    pose: poses.Pose  # In its tool's frame, if it starts in a hand.
    place: Place | None


class Staging:
    def __init__(self, rng: np.random.Generator, split: Split, kitchen: Kitchen, cast: Cast) -> None:
        self.rng, self.kitchen, self.cast, config = rng, kitchen, cast, cast.config
        self.places: dict[str, Place] = {}
        self.objects: dict[str, Staged] = {}
        self._placers: dict[int, Placer] = {}
        for role in cast.names:
            if role in config.places:
                self.places[role] = self._choose(pick(rng, config.places[role]))
        self.openings = {
            role: between(rng, *OPENED[cast.closure(role) or ""]) * (role in config.opened) for role in cast.jointed
        }
        for role in cast.objects:
            category = pick(rng, config.objects[role].categories)
            chair = Item(asset=kitchen.chair, nouns=(CHAIR,), uses=(), mass_kg=CHAIR_KG)
            item = chair if category == CHAIR else build_item(category, pick(rng, split.variants))
            self.objects[role] = self._stage(item, config.objects[role].on)

    def move(self, rng: np.random.Generator, clutter: Sequence[Thing]) -> None:
        """Gives each object another spot on its surface, which on an open one is further back than any was before."""
        self._placers.clear()
        for role, (item, _, place) in self.objects.items():
            if (on := self.cast.config.objects[role].on) in self.objects:
                self.objects[role] = self._stage(item, on)
            elif place and item.category != CHAIR:
                front_m, cramped = item.asset.radius_m + REACH_M, place.mechanism or place.surface.kind == "shelf"
                pose = self._spot(rng, item, place, on, (0, front_m) if cramped else (front_m, front_m + DEEPER_M))
                if any(
                    np.linalg.norm((own.pose - pose)[:2]) < own.asset.radius_m + item.asset.radius_m + GAP_M / 2
                    for own in clutter
                ):
                    raise Rejected("no_room_for_objects")
                self.objects[role] = Staged(item, pose, place)

    def nouns(self) -> dict[str, str]:
        places = {role: PLACEMENTS[place.surface.kind].noun for role, place in self.places.items()}
        return places | {role: staged.item.category for role, staged in self.objects.items()}

    def leaf_pose(self, role: str) -> poses.Pose:
        mechanism = self.places[role].mechanism
        assert mechanism is not None
        return mechanism.pose(self.openings[role])

    def role(self, name: str, ahead_m: float) -> Roles:
        """For a base that reaches so far ahead."""
        number = self.cast.names.index(name)
        if name in self.objects:
            item, pose, place = self.objects[name]
            volume, half_m = _volume(item)
            low, high = item.asset.bounds
            area_m2 = 0.8 * (high - low)[:2].mean() * (high - low)[2]
            parking = _parking(place, pose[:3], ahead_m) if place else np.zeros(3)
            return Roles(number, number, volume, half_m, poses.upright(), np.zeros(3), area_m2, parking, LEEWAY_M)
        surface, _, _, mechanism = place = self.places[name]
        tall_m = min(surface.headroom_m, TALLEST_M)
        volume, half_m = poses.compose(surface.pose, shift(z=tall_m / 2)), np.append(surface.half_m, tall_m / 2)
        parking = _parking(place, volume[:3], ahead_m)
        landmark = poses.apply(surface.pose, (0, 0, 0.02 + tall_m * PLACEMENTS[surface.kind].walled))
        role = Roles(NOTHING, NOTHING, volume, half_m, poses.upright(), landmark, half_m[0] ** 2, parking, half_m[0])
        if not mechanism:
            return role
        # A camera that looks down may miss a high handle, but not the door under it.
        handle, low_m = mechanism.handles[0].grasps[0], LANDMARK_M - mechanism.leaf.pose[2]
        height_m = min(handle[2], max(low_m, mechanism.leaf.asset.bounds[0, 2]))
        role = role._replace(prop=number, handle=handle, landmark=np.append(handle[:2], height_m))
        riding = poses.compose(poses.invert(mechanism.leaf.pose), volume)
        return role._replace(carrier=number, pose=riding) if mechanism.slides else role

    def put(self, rng: np.random.Generator, item: Item, place: Place, gap_m: float, depth_m: Span) -> poses.Pose | None:
        """A free spot, within so far of the front. Inside furniture it leaves a hand room by the walls."""
        surface = place.surface

        def allowed(spots: Spots) -> np.ndarray:
            x, y, _ = poses.apply(poses.invert(surface.pose), spots).T
            roomy = (np.abs(x) < max(surface.half_m[0] - HAND_M, 0.02)) | (place.mechanism is None)
            return (depth_m[0] < surface.half_m[1] - y) & (surface.half_m[1] - y < depth_m[1]) & roomy

        return self._placers.setdefault(id(place), Placer(surface)).place(rng, item.asset, gap_m, allowed)

    def _choose(self, placement: str) -> Place:
        """One that is not taken. A counter that is named for what is under it goes with that, if it has a role."""
        taken = [*self.places.values(), *(staged.place for staged in self.objects.values())]
        fitting = [place for place in self.kitchen.places if place.answers_to(placement)]
        free = [place for place in fitting if not any(place is other for other in taken)] or fitting
        units = {place.unit for place in self.places.values() if placement == f"above_{place.surface.kind}"}
        if not (free := [place for place in free if place.unit in units] or free):
            raise Rejected(f"no_{placement}")
        return pick(self.rng, free)

    def _stage(self, item: Item, on: str) -> Staged:
        if on in HANDS:
            return Staged(item, poses.invert(_level_grasp(item)), None)
        if on in self.objects:
            holder = self.objects[on]
            floor_m = holder.item.asset.bounds[0, 2] + 0.008 - item.asset.bounds[0, 2]
            return Staged(item, poses.compose(holder.pose, shift(z=floor_m)), holder.place)
        place = self.places.get(on) or self._choose(on)
        surface = place.surface
        if item.category == CHAIR:
            askew = poses.upright((0, 0, -item.asset.bounds[0, 2]), between(self.rng, -0.1, 0.1))
            return Staged(item, poses.compose(poses.compose(surface.pose, askew), HALF_TURN), place)
        return Staged(item, self._spot(self.rng, item, place, on, (0, item.asset.radius_m + REACH_M)), place)

    def _spot(self, rng: np.random.Generator, item: Item, place: Place, on: str, depth_m: Span) -> poses.Pose:
        if (pose := self.put(rng, item, place, GAP_M, depth_m)) is None:
            raise Rejected("no_room_for_objects")
        if place.mechanism and place.mechanism.slides:
            pose[:3] += (self.leaf_pose(on) - place.mechanism.leaf.pose)[:3]
        return pose


def _parking(place: Place, point: np.ndarray, ahead_m: float) -> np.ndarray:
    pose = place.surface.pose
    facing = np.append(pose[:2], azimuth(-poses.axes(pose)[:, 1]))
    return stepped(facing, -place.edge_m - SAFETY_M - ahead_m, poses.apply(poses.invert(pose), point)[0])


def _volume(item: Item) -> tuple[poses.Pose, np.ndarray]:
    """Under the rim, which leaves out a handle."""
    corners, (low_m, high_m) = item.asset.mesh.corners.reshape(-1, 3), item.asset.bounds[:, 2]
    rim = corners[corners[:, 2] > corners[:, 2].max() - 0.004, :2]
    center, half_m = (rim.min(0) + rim.max(0)) / 2, np.ptp(rim, axis=0) / 2
    return poses.upright(np.append(center, (low_m + high_m) / 2)), np.append(half_m.clip(0.005), (high_m - low_m) / 2)


def _level_grasp(item: Item) -> poses.Pose:
    """Around the object, by a hand that is nearly level with its camera on top."""
    if not len(grasps := grasps_of(item.asset.colliders)):
        raise Rejected("no_grasp")
    return grasps[(poses.axes(grasps)[:, 2, 0] + 8 * np.linalg.norm(grasps[:, :2], axis=1)).argmin()]
