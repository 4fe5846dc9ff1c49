"""Random scenes of a robot at a work surface in a furnished house."""

import functools
from collections.abc import Callable
from typing import Annotated

import numpy as np
import pydantic

from mbjax.core.arrays import digest_of, take
from mbjax.core.config import Count, NonNegative, Range, record
from mbjax.sim import poses
from mbjax.sim.assets import bare_room, textures
from mbjax.sim.assets.colliders import Colliders
from mbjax.sim.assets.importing.pictures import Pictures
from mbjax.sim.assets.item import PAINTS, TASK_COLORS, Item, Use
from mbjax.sim.assets.materials import Material
from mbjax.sim.assets.meshes import Look
from mbjax.sim.assets.things import Thing, placed_colliders
from mbjax.sim.houses.build import build_house
from mbjax.sim.houses.draws import pick
from mbjax.sim.houses.finishes import PICTURE_FINISHES, draw_material
from mbjax.sim.houses.house import House
from mbjax.sim.robots.robot import Robot
from mbjax.sim.scenes.arrangement import Arrangement, Draw, Rejected, Split
from mbjax.sim.scenes.objects import Objects
from mbjax.sim.scenes.placement import FACING_RAD, Placer, Spots, place_base, spots_on
from mbjax.sim.scenes.randomization import RandomizationConfig, jitter_materials, light_room
from mbjax.sim.tasks.phrases import Named
from mbjax.sim.tasks.task import Role, Task

REDRAWS_PER_HOUSE = 40
UNRANDOMIZED_SHARE = 0.02  # Of episodes, as in MolmoBot.
OBJECT_HEIGHT_M, MIN_MOUNT_M = 0.03, 0.1
MAX_DISTANCE_M, CARRY_M = 0.7, 0.08
SPACING_M: dict[Role, tuple[float, float]] = {"receptacle": (0.15, 0.5), "twin": (0.15, 0.5), "reference": (0.3, 0.5)}
LOOKALIKE_SHARE = 0.15  # Of distractors, which are copies of the target in another color.
ITEM_TRIES = 20


@record
class HouseConfig:
    houses: Count | None = None  # For training. None has no limit.
    scenes_per_house: Count = 4  # In a row.
    # Above the objects. The default is MolmoBot's "random height", and (-0.17, -0.17) its fixed one.
    mount_height_m: Range[Annotated[float, pydantic.Field(ge=-0.6, le=0.3)]] = (-0.47, 0.08)
    gap_m: NonNegative = 0.03  # Between the circles around any two objects.


class Homes:
    def __init__(
        self, config: HouseConfig, objects: Objects, randomization: RandomizationConfig, robot: Robot, task: Task
    ) -> None:
        self.config, self.objects, self.randomization, self.robot, self.task = (
            config,
            objects,
            randomization,
            robot,
            task,
        )
        self.pictures = Pictures(randomization.texture_folder) if randomization.texture_folder else None
        self.digest = digest_of(files.digest.encode() for files in (*objects.libraries, self.pictures) if files)

    def arrange(self, draw: Draw) -> Arrangement:
        number, rng = self._house_number(draw), draw.stream("layout")
        house, boxes, owners = _house(draw.split, number)
        surface = pick(rng, [surface for surface in house.surfaces if surface.works] or [None])
        if surface is None:
            raise Rejected("no_work_surface")
        room, (aim,) = house.rooms[surface.room], spots_on(rng, surface, 0.05, 1)
        mount_m = max(aim[2] + OBJECT_HEIGHT_M + rng.uniform(*self.config.mount_height_m), MIN_MOUNT_M)
        nearby = take(boxes, boxes.distances(aim[None])[:, 0] < 1.5)
        base_pose = place_base(rng, room, nearby, aim, mount_m, mount_m + self.robot.shoulder_m + 0.2)

        placer = Placer(surface)
        items, places = self._place_props(rng, draw.split, placer, base_pose)
        props = self._paint_props(draw, items, places)
        spots = np.array([place[:3] for place in places[:2]])
        decor, bystanders = self._decorate(draw, house, placer, base_pose, {item.category for item in items})
        fixtures = (
            *self._paint_house(draw, number, house),
            Thing(bare_room.pedestal(), base_pose, Material((0.4, 0.4, 0.42))),
        )
        return Arrangement(
            base_pose=base_pose,
            props=props,
            mass_kg=np.array([item.mass_kg for item in items]),
            friction=np.ones(len(items)),
            grasps=items[0].grasps,
            fixtures=fixtures,
            surface=int(owners.searchsorted(surface.fixture)) + surface.collider,
            decor=decor,
            bystanders=bystanders,
            lighting=light_room(self.randomization, draw, room, (spots.sum(0) + base_pose[:3]) / (len(spots) + 1)),
            room=np.array([np.append(room.low, 0), np.append(room.high, room.height_m)]),
            notes={"house": str(number), "room": room.kind, "surface": surface.kind},
        )

    def _house_number(self, draw: Draw) -> int:
        """A house that has room for no scene gives way to the next."""
        start = np.random.default_rng([draw.split, draw.seed]).integers(2**40)
        number = int(start) + draw.number // self.config.scenes_per_house + draw.redraws // REDRAWS_PER_HOUSE
        return number % self.config.houses if self.config.houses and draw.split == Split.TRAIN else number

    def _place_props(
        self, rng: np.random.Generator, split: Split, placer: Placer, base_pose: poses.Pose
    ) -> tuple[list[Item], list[poses.Pose]]:
        base_from_world, config = poses.invert(base_pose), self.objects.config
        items, places = self._cast(rng, split), []

        def reachable(height_m: float, spacing_m: tuple[float, float] | None) -> Callable[[Spots], np.ndarray]:
            def allowed(spots: Spots) -> np.ndarray:
                local = poses.apply(base_from_world, spots)
                good = self.robot.reaches(local) & self.robot.reaches(local + np.array([0, 0, height_m + CARRY_M]))
                good &= np.linalg.norm(local[:, :2], axis=1) < MAX_DISTANCE_M
                if spacing_m is None:
                    return good & (np.abs(np.arctan2(local[:, 1], local[:, 0])) < FACING_RAD)
                apart_m = np.linalg.norm(spots[:, :2] - places[0][:2], axis=1)
                return good & (spacing_m[0] <= apart_m) & (apart_m <= spacing_m[1])

            return allowed

        height_m = sum(np.ptp(item.asset.bounds[:, 2]) for item in items[: 1 + ("receptacle" in self.task.roles)])
        for role, item in zip(self.task.roles, items, strict=True):
            place = placer.place(rng, item.asset, self.config.gap_m, reachable(height_m, SPACING_M.get(role)))
            if place is None:
                raise Rejected("no_room_for_objects")
            places.append(place)
        for _ in range(rng.integers(*config.distractors, endpoint=True)):
            lookalike = len(items[0].colors) > 1 and rng.random() < LOOKALIKE_SHARE
            item = items[0] if lookalike else self.objects.draw(rng, split, "pickup")
            # Where the target could have been, if there is room, so that a spot says little of a role.
            for allowed in (reachable(height_m, None), reachable(0, (0, 0.7))):
                if (place := placer.place(rng, item.asset, self.config.gap_m, allowed)) is not None:
                    items.append(item)
                    places.append(place)
                    break
        if len(items) < len(self.task.roles) + config.distractors[0]:
            raise Rejected("no_room_for_objects")
        return items, places

    def _cast(self, rng: np.random.Generator, split: Split) -> list[Item]:
        """An item for each role. The target is drawn first and kept, so that small ones are not favored."""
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
        props = [self._painted(rng, draw.split, item, place) for item, place in zip(items, places, strict=True)]
        if "twin" in self.task.roles:
            for slot, color in enumerate(rng.permutation(list(TASK_COLORS))[:2].tolist(), 1):
                plain = Material(tuple(0.08 + 0.87 * np.array(TASK_COLORS[color])))  # No paint is pure.
                props[slot] = Named(props[slot].thing._replace(material=plain), props[slot].nouns, color)
        return tuple(props)

    def _painted(self, rng: np.random.Generator, split: Split, item: Item, pose: poses.Pose) -> Named:
        color, material = pick(rng, item.colors or [None]), Material()
        if color and (item.asset.mesh.look == Look.MATERIAL).any():
            texture = textures.pattern(pick(rng, item.patterns), pick(rng, split.variants))
            plain = Material(PAINTS[color])
            # Its color must stay the one that it is named by.
            (varied,) = jitter_materials(rng, [plain._replace(texture=texture, texture_size_m=0.08)], color=0.04)
            material = varied if self.randomization.textures else plain
        return Named(Thing(item.asset, pose, material), item.nouns, color)

    def _decorate(
        self, draw: Draw, house: House, work: Placer, base_pose: poses.Pose, taken: set[str]
    ) -> tuple[tuple[Thing, ...], tuple[Named, ...]]:
        """Things on the surfaces around. Those on the work surface keep out of the robot's way."""
        rng, decor, bystanders = draw.stream("decor"), [], []
        others = [surface for surface in house.surfaces if surface is not work.surface]
        placers = [Placer(surface) for surface in others if surface.room == work.surface.room] * 4
        placers += [Placer(surface) for surface in others if surface.room != work.surface.room][:4]

        def far(spots: Spots) -> np.ndarray:
            return np.linalg.norm(spots[:, :2] - base_pose[:2], axis=1) > MAX_DISTANCE_M + 0.2

        for i in range(self.objects.config.decor):
            placer = work if i < 3 or not placers else pick(rng, placers)
            uses: list[Use] = ["decor"] if placer is work else ["decor", "decor", "pickup", "pickup", "receptacle"]
            use = pick(rng, uses)
            item = self.objects.draw(rng, draw.split, use if self.objects.has(draw.split, use) else "decor")
            if item.category not in taken and (pose := placer.place(rng, item.asset, 0.04, far)) is not None:
                named = self._painted(rng, draw.split, item, pose)
                decor.append(named.thing)
                bystanders += [named] * (placer is work)
        return tuple(decor), tuple(bystanders)

    def _paint_house(self, draw: Draw, number: int, house: House) -> list[Thing]:
        """Without randomization, a house always has the same looks."""
        rng, variants = draw.stream("textures"), draw.split.variants
        varied = self.randomization.textures and rng.random() > UNRANDOMIZED_SHARE
        rng = rng if varied else np.random.default_rng([draw.split, number, 1])
        groups = list(dict.fromkeys((fixture.finish, fixture.group) for fixture in house.fixtures))
        materials = [draw_material(rng, finish, variants) for finish, _ in groups]
        if varied and rng.random() < 0.5:
            materials = jitter_materials(rng, materials, color=rng.uniform(0, 0.2))
        if self.pictures:
            few = rng.integers(len(self.pictures), size=6).tolist()
            for i in np.flatnonzero(rng.random(len(groups)) < self.randomization.texture_folder_share):
                size_m = 1 if groups[i][0] in PICTURE_FINISHES else rng.uniform(0.4, 1.5)
                materials[i] = materials[i]._replace(
                    color=(1, 1, 1), texture=self.pictures[pick(rng, few)], texture_size_m=size_m
                )
        of_group = dict(zip(groups, materials, strict=True))
        return [Thing(item.asset, item.pose, of_group[item.finish, item.group]) for item in house.fixtures]


@functools.lru_cache(64)
def _house(split: Split, number: int) -> tuple[House, Colliders, np.ndarray]:
    """With its boxes, and the fixture that owns each."""
    house = build_house(np.random.default_rng([split, number]), split.variants)
    return house, *placed_colliders([Thing(fixture.asset, fixture.pose) for fixture in house.fixtures])


def _diagonal_m(item: Item) -> float:
    return np.hypot(*np.ptp(item.asset.bounds[:, :2], axis=0))
