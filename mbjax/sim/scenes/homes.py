"""The houses that scenes are set in: which one a scene gets, how it is painted, and what stands about in it."""

import functools
from collections.abc import Callable, Collection
from typing import Annotated, NamedTuple

import numpy as np
import pydantic
from jaxtyping import Int

from mbjax.core.arrays import digest_of
from mbjax.core.config import Count, NonNegative, Range, record
from mbjax.sim import poses
from mbjax.sim.assets import textures
from mbjax.sim.assets.colliders import Colliders
from mbjax.sim.assets.item import PAINTS, Item, Use
from mbjax.sim.assets.materials import Material
from mbjax.sim.assets.meshes import Look
from mbjax.sim.assets.things import Thing, placed_colliders
from mbjax.sim.houses.build import build_house
from mbjax.sim.houses.draws import pick
from mbjax.sim.houses.house import Fixture, House, Mechanism
from mbjax.sim.scenes.arrangement import Draw, Split
from mbjax.sim.scenes.objects import Objects
from mbjax.sim.scenes.paintwork import Paintwork, coats_of
from mbjax.sim.scenes.placement import Placer, Spots
from mbjax.sim.scenes.randomization import RandomizationConfig, jitter_materials
from mbjax.sim.tasks.phrases import Named

REDRAWS_PER_HOUSE = 12
DECOR_AWAY_M = 0.9  # From the robot's base.


@record
class HouseConfig:
    houses: Count | None = None  # For training. None has no limit.
    scenes_per_house: Count = 4  # In a row.
    # Above the objects. The default is MolmoBot's "random height", and (-0.17, -0.17) its fixed one.
    mount_height_m: Range[Annotated[float, pydantic.Field(ge=-0.6, le=0.3)]] = (-0.47, 0.08)
    gap_m: NonNegative = 0.03  # Between the circles around any two objects.


class Home(NamedTuple):
    number: int
    house: House
    still: tuple[Fixture, ...]  # The fixtures, and then the leaf and the handle of each mechanism, at rest.
    boxes: Colliders
    owners: Int[np.ndarray, " box"]  # Among those.

    def without(self, moving: Collection[Mechanism]) -> list[Fixture]:
        count, gone = len(self.house.fixtures), set(map(id, moving))
        pairs = zip(self.house.mechanisms, self.still[count::2], self.still[count + 1 :: 2], strict=True)
        return [*self.still[:count], *(part for item, *parts in pairs if id(item) not in gone for part in parts)]


class Homes:
    def __init__(self, config: HouseConfig, objects: Objects, randomization: RandomizationConfig) -> None:
        self.config, self.objects, self.randomization = config, objects, randomization
        self.paintwork = Paintwork(randomization)
        self.digest = digest_of(
            files.digest.encode() for files in (*objects.libraries, self.paintwork.pictures) if files
        )

    def home(self, draw: Draw) -> Home:
        return numbered_home(draw.split, self.number(draw))

    def number(self, draw: Draw) -> int:
        """A house that has room for no scene gives way to the next."""
        start = np.random.default_rng([draw.split, draw.seed]).integers(2**40)
        number = int(start) + draw.number // self.config.scenes_per_house + draw.redraws // REDRAWS_PER_HOUSE
        return number % self.config.houses if self.config.houses and draw.split == Split.TRAIN else number

    def paint_item(self, rng: np.random.Generator, split: Split, item: Item, pose: poses.Pose) -> Named:
        color, material = pick(rng, item.colors or [None]), Material()
        if color and (item.asset.mesh.look == Look.MATERIAL).any():
            texture = textures.pattern(pick(rng, item.patterns), pick(rng, split.variants))
            plain = Material(PAINTS[color])
            # Its color must stay the one that it is named by.
            (varied,) = jitter_materials(rng, [plain._replace(texture=texture, texture_size_m=0.08)], color=0.04)
            material = varied if self.randomization.textures else plain
        return Named(Thing(item.asset, pose, material), item.nouns, color)

    def decorate(
        self,
        draw: Draw,
        house: House,
        room: int,
        base_pose: poses.Pose,
        work: Placer | None = None,
        taken: Collection[str] = (),
    ) -> tuple[tuple[Thing, ...], tuple[Named, ...]]:
        """Things on the surfaces around, of no `taken` category, and those among them that are on the work surface."""
        rng, decor, bystanders = draw.stream("decor"), [], []
        others = [surface for surface in house.surfaces if work is None or surface is not work.surface]
        placers = [Placer(surface) for surface in others if surface.room == room] * 4
        placers += [Placer(surface) for surface in others if surface.room != room][:4]

        def far(spots: Spots) -> np.ndarray:
            return np.linalg.norm(spots[:, :2] - base_pose[:2], axis=1) > DECOR_AWAY_M

        for i in range(self.objects.config.decor):
            placer = work if work and (i < 3 or not placers) else pick(rng, placers)
            uses: list[Use] = ["decor"] if placer is work else ["decor", "decor", "pickup", "pickup", "receptacle"]
            use = pick(rng, uses)
            item = self.objects.draw(rng, draw.split, use if self.objects.has(draw.split, use) else "decor")
            if item.category not in taken and (pose := placer.place(rng, item.asset, 0.04, far)) is not None:
                named = self.paint_item(rng, draw.split, item, pose)
                decor.append(named.thing)
                bystanders += [named] * (placer is work)
        return tuple(decor), tuple(bystanders)

    def painter(self, draw: Draw, home: Home) -> Callable[[Fixture], Thing]:
        coats = coats_of(home.still)
        of_coat = dict(zip(coats, self.paintwork.materials(draw, home.number, coats), strict=True))
        return lambda item: Thing(item.asset, item.pose, of_coat[item.finish, item.group])


@functools.lru_cache(64)
def numbered_home(split: Split, number: int) -> Home:
    return home_of(number, build_house(np.random.default_rng([split, number]), split.variants))


def home_of(number: int, house: House) -> Home:
    parts = [
        part._replace(pose=item.pose(item.resting)) for item in house.mechanisms for part in (item.leaf, item.handle)
    ]
    still = (*house.fixtures, *parts)
    return Home(number, house, still, *placed_colliders([Thing(fixture.asset, fixture.pose) for fixture in still]))
