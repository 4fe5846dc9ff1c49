"""Scenes of loose objects on a work surface in a house, with the robot beside it."""

from collections.abc import Callable

import numpy as np
from jaxtyping import Bool

from mbjax.core.arrays import take
from mbjax.sim import poses
from mbjax.sim.assets import bare_room
from mbjax.sim.assets.colliders import Colliders
from mbjax.sim.assets.item import TASK_COLORS, Item
from mbjax.sim.assets.materials import Material
from mbjax.sim.assets.meshes import Look
from mbjax.sim.assets.things import Thing
from mbjax.sim.houses.draws import pick
from mbjax.sim.houses.house import Room
from mbjax.sim.robots.robot import Reach, Robot
from mbjax.sim.scenes.arrangement import Arrangement, Draw, Rejected, Split
from mbjax.sim.scenes.homes import Homes
from mbjax.sim.scenes.placement import Placer, Spots, Stance, free_spots, place_base, room_bounds, spots_on, turned_away
from mbjax.sim.scenes.randomization import light_room
from mbjax.sim.tasks.phrases import Named
from mbjax.sim.tasks.task import Role, Task

OBJECT_HEIGHT_M, MIN_MOUNT_M = 0.03, 0.1
MAX_DISTANCE_M, CARRY_M = 0.7, 0.08
ON_A_PEDESTAL = Stance(distance_m=(0.3, MAX_DISTANCE_M), free_radius_m=0.15, facing_rad=np.pi / 4)
ON_WHEELS = Stance(distance_m=(0.55, 1.0), free_radius_m=0.45, facing_rad=np.pi / 4)
AT_WORK = Stance(distance_m=(0, 1.0), free_radius_m=0.38, facing_rad=0)  # Where a mobile robot could drive to.
MOBILE_HEIGHT_M, MOBILE_REACH_M = (0.6, 1.1), 0.65
SPACING_M: dict[Role, tuple[float, float]] = {"receptacle": (0.15, 0.5), "twin": (0.15, 0.5), "reference": (0.3, 0.5)}
LOOKALIKE_SHARE = 0.15  # Of distractors, which are copies of the target in another color.
ITEM_TRIES = 20


Reachable = Callable[[Spots, float], Bool[np.ndarray, " spot"]]  # With room to lift something so high.


class Worktops:
    def __init__(self, homes: Homes, robot: Robot, task: Task) -> None:
        self.homes, self.objects, self.robot, self.task, self.digest = homes, homes.objects, robot, task, homes.digest
        self.stance = ON_WHEELS if robot.mobile else ON_A_PEDESTAL

    def arrange(self, draw: Draw) -> Arrangement:
        home, rng, mobile = self.homes.home(draw), draw.stream("layout"), self.robot.mobile
        low_m, high_m = MOBILE_HEIGHT_M if mobile else (0, np.inf)
        surface = pick(
            rng, [item for item in home.house.surfaces if item.works and low_m < item.pose[2] < high_m] or [None]
        )
        if surface is None:
            raise Rejected("no_work_surface")
        room, (aim,) = home.house.rooms[surface.room], spots_on(rng, surface, 0.05, 1)
        base_pose, reachable = self._place_robot(
            rng, room, take(home.boxes, home.boxes.distances(aim[None])[:, 0] < 1.7), aim
        )

        placer = Placer(surface)
        items, places = self._place_props(rng, draw.split, placer, base_pose, reachable)
        focus = np.mean([*(place[:3] for place in places[:2]), aim if mobile else base_pose[:3]], axis=0)
        taken = {item.category for item in items}
        decor, bystanders = self.homes.decorate(draw, home.house, surface.room, base_pose, placer, taken)
        pedestal = [] if mobile else [Thing(bare_room.pedestal(), base_pose, Material((0.4, 0.4, 0.42)))]
        return Arrangement(
            base_pose=base_pose,
            props=self._paint_props(draw, items, places),
            mass_kg=np.array([item.mass_kg for item in items]),
            friction=np.ones(len(items)),
            grasps=items[0].grasps,
            fixtures=(*map(self.homes.painter(draw, home), home.still), *pedestal),
            surface=int(home.owners.searchsorted(surface.fixture)) + surface.collider,
            decor=decor,
            bystanders=bystanders,
            lighting=light_room(self.homes.randomization, draw, room, focus),
            room=room_bounds(room),
            notes={"house": str(home.number), "room": room.kind, "surface": surface.kind},
        )

    def move(self, draw: Draw, rng: np.random.Generator) -> Arrangement:
        """The robot is turned, which to the robot is as if the room were."""
        own = self.arrange(draw)
        return own._replace(base_pose=turned_away(rng, own.base_pose, own.props[0].thing.pose[:3], self.stance))

    def _place_robot(
        self, rng: np.random.Generator, room: Room, boxes: Colliders, aim: np.ndarray
    ) -> tuple[poses.Pose, Reachable]:
        if (reach := self.robot.reach) is None:
            base_pose = place_base(rng, room, boxes, aim, ON_WHEELS, 0, 1.4)
            stands = np.vstack([free_spots(rng, room, boxes, aim, AT_WORK, 1.0, tries=150), base_pose[:2]])
            return (
                base_pose,
                lambda spots, _: np.linalg.norm(spots[:, None, :2] - stands, axis=-1).min(1) < MOBILE_REACH_M,
            )
        mount_m = max(aim[2] + OBJECT_HEIGHT_M + rng.uniform(*self.homes.config.mount_height_m), MIN_MOUNT_M)
        base_pose = place_base(rng, room, boxes, aim, ON_A_PEDESTAL, mount_m, mount_m + reach.shoulder_m + 0.2)
        return base_pose, within_reach(reach, base_pose)

    def _place_props(
        self, rng: np.random.Generator, split: Split, placer: Placer, base_pose: poses.Pose, reachable: Reachable
    ) -> tuple[list[Item], list[poses.Pose]]:
        base_from_world, config, gap_m = poses.invert(base_pose), self.objects.config, self.homes.config.gap_m
        items, places, stance = self._cast(rng, split), [], self.stance

        def where(height_m: float, spacing_m: tuple[float, float] | None) -> Callable[[Spots], np.ndarray]:
            def allowed(spots: Spots) -> np.ndarray:
                local = poses.apply(base_from_world, spots)
                good = reachable(spots, height_m) & (np.linalg.norm(local[:, :2], axis=1) < stance.distance_m[1])
                if spacing_m is None:
                    return good & (np.abs(np.arctan2(local[:, 1], local[:, 0])) < stance.facing_rad)
                apart_m = np.linalg.norm(spots[:, :2] - places[0][:2], axis=1)
                return good & (spacing_m[0] <= apart_m) & (apart_m <= spacing_m[1])

            return allowed

        height_m = sum(np.ptp(item.asset.bounds[:, 2]) for item in items[: 1 + ("receptacle" in self.task.roles)])
        for role, item in zip(self.task.roles, items, strict=True):
            place = placer.place(rng, item.asset, gap_m, where(height_m, SPACING_M.get(role)))
            if place is None:
                raise Rejected("no_room_for_objects")
            places.append(place)
        for _ in range(rng.integers(*config.distractors, endpoint=True)):
            lookalike = len(items[0].colors) > 1 and rng.random() < LOOKALIKE_SHARE
            item = items[0] if lookalike else self.objects.draw(rng, split, "pickup")
            # Where the target could have been, if there is room, so that a spot says little of a role.
            for allowed in (where(height_m, None), where(0, (0, 0.7))):
                if (place := placer.place(rng, item.asset, gap_m, allowed)) is not None:
                    items.append(item)
                    places.append(place)
                    break
        if len(items) < len(self.task.roles) + config.distractors[0]:
            raise Rejected("no_room_for_objects")
        return items, places

    def _cast(self, rng: np.random.Generator, split: Split) -> list[Item]:
        """An item for each role."""
        target, roles = self.objects.draw(rng, split, "pickup"), self.task.roles
        if not len(target.grasps):
            raise Rejected("no_grasp")
        if len(roles) == 1:
            return [target]
        for _ in range(ITEM_TRIES):
            partner = self.objects.draw(rng, split, "pickup" if roles[1] == "reference" else "receptacle")
            fits = roles[1] == "reference" or _diagonal_m(target) < _diagonal_m(partner)
            if fits and ("twin" not in roles or (partner.asset.mesh.look == Look.MATERIAL).any()):
                return [target, *[partner] * (len(roles) - 1)]
        raise Rejected("no_receptacle_fits")

    def _paint_props(self, draw: Draw, items: list[Item], places: list[poses.Pose]) -> tuple[Named, ...]:
        rng = draw.stream("paint")
        props = [self.homes.paint_item(rng, draw.split, item, place) for item, place in zip(items, places, strict=True)]
        if "twin" in self.task.roles:
            for slot, color in enumerate(rng.permutation(list(TASK_COLORS))[:2].tolist(), 1):
                plain = Material(tuple(0.08 + 0.87 * np.array(TASK_COLORS[color])))  # No paint is pure.
                props[slot] = Named(props[slot].thing._replace(material=plain), props[slot].nouns, color)
        return tuple(props)


def within_reach(reach: Reach, base_pose: poses.Pose) -> Reachable:
    base_from_world = poses.invert(base_pose)

    def reachable(spots: Spots, height_m: float) -> np.ndarray:
        local = poses.apply(base_from_world, spots)
        return reach.holds(local) & reach.holds(local + np.array([0, 0, height_m + CARRY_M]))

    return reachable


def _diagonal_m(item: Item) -> float:
    return np.hypot(*np.ptp(item.asset.bounds[:, :2], axis=0))
