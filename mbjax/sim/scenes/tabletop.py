"""Random scenes of a robot at a table in a bare room, with a few plain shapes on it."""

import colorsys
from collections.abc import Callable
from typing import Annotated

import numpy as np
import pydantic

from mbjax.core.config import NonNegative, Positive, Range, record
from mbjax.core.errors import InputError
from mbjax.sim import poses
from mbjax.sim.assets import bare_room, textures
from mbjax.sim.assets.asset import Asset
from mbjax.sim.assets.item import TASK_COLORS
from mbjax.sim.assets.materials import Material
from mbjax.sim.assets.things import Thing
from mbjax.sim.assets.toys import TOYS, build_toy
from mbjax.sim.houses.draws import pick
from mbjax.sim.render.stage import Lighting
from mbjax.sim.scenes.arrangement import Arrangement, Draw, Rejected
from mbjax.sim.scenes.randomization import RandomizationConfig
from mbjax.sim.tasks.phrases import Named

COLORS = tuple(TASK_COLORS)[:8]
PATTERNS = ("wood", "planks", "tiles", "stone", "stripes")
TABLE_EDGE_M = 0.2  # From the robot's base.
CAMERA_ROOM = np.array([(-1.5, -1.5, 0), (1.5, 1.5, bare_room.ROOM_HEIGHT_M)])
LAYOUT_TRIES, SPOT_TRIES = 50, 32
WIDEST_M, BEYOND_M = 0.43, 0.1


@record
class TabletopConfig:
    objects: Range[Annotated[int, pydantic.Field(ge=2, le=len(COLORS))]] = (3, 5)
    categories: Annotated[tuple[str, ...], pydantic.Field(min_length=1)] = tuple(TOYS)
    colors: tuple[str, ...] = COLORS
    # Where objects lie, from the robot's base. Every table covers the widest ranges allowed here.
    forward_m: Range[Annotated[float, pydantic.Field(ge=0.27, le=0.78)]] = (0.32, 0.68)
    sideways_m: Range[Annotated[float, pydantic.Field(ge=-WIDEST_M, le=WIDEST_M)]] = (-0.3, 0.3)
    gap_m: NonNegative = 0.04  # Between the circles around any two objects.
    table_height_m: Range[Annotated[float, pydantic.Field(ge=0.4, le=1.1)]] = (0.6, 0.95)
    mount_height_m: Range[Annotated[float, pydantic.Field(ge=-0.3, le=0.3)]] = (-0.2, 0.08)  # Above the table.
    friction: Range[Positive] = (1, 1)
    lights: Range[Annotated[int, pydantic.Field(ge=1, le=8)]] = (1, 3)

    def __post_init__(self) -> None:
        for names, known in ((self.categories, TOYS), (self.colors, COLORS)):
            if unknown := [name for name in names if name not in known]:
                raise ValueError(f"unknown name {unknown[0]!r}; choose from {', '.join(known)}")
        if len(set(self.colors)) != len(self.colors) or len(self.colors) < self.objects[1]:
            raise ValueError(f"colors must name at least {self.objects[1]} colors, each once, to tell objects apart")


class Tabletop:
    def __init__(self, config: TabletopConfig, randomization: RandomizationConfig) -> None:
        self.config, self.randomization, self.digest = config, randomization, ""

    def arrange(self, draw: Draw) -> Arrangement:
        config, rng, variants = self.config, draw.stream("layout"), draw.split.variants
        table_m = rng.uniform(*config.table_height_m)
        base_pose = poses.upright((0, 0, table_m + rng.uniform(*config.mount_height_m)))
        count = rng.integers(*config.objects, endpoint=True)
        categories = [pick(rng, config.categories) for _ in range(count)]
        toys = [build_toy(name, pick(rng, variants)) for name in categories]
        low, high = np.transpose([config.forward_m, config.sideways_m])
        spots = self._spread(rng, [toy.asset for toy in toys], lambda: rng.uniform(low, high, (SPOT_TRIES, 2)))
        if spots is None:
            raise InputError(
                f"{count} objects do not fit on the table. In TabletopConfig, widen forward_m or sideways_m, "
                "or lower objects or gap_m."
            )
        props = []
        for name, toy, spot, color in zip(
            categories, toys, spots, rng.permutation(config.colors).tolist(), strict=False
        ):
            pose = poses.upright(np.append(spot, table_m - toy.asset.bounds[0, 2]), rng.uniform(-np.pi, np.pi))
            paint = 0.08 + 0.82 * np.array(TASK_COLORS[color])  # No paint is pure.
            paint += self.randomization.textures * rng.uniform(-0.05, 0.05, 3)
            props.append(Named(Thing(toy.asset, pose, Material(tuple(paint))), (name,), color))

        room = poses.upright(np.append(rng.uniform(-1, 1, 2), 0), rng.uniform(-np.pi, np.pi))
        assets = bare_room.table(pick(rng, variants)), bare_room.floor(), bare_room.walls(), bare_room.pedestal()
        places = poses.upright((TABLE_EDGE_M, 0, table_m)), room, room, base_pose
        workspace = np.array([np.mean(config.forward_m), np.mean(config.sideways_m), table_m])
        return Arrangement(
            base_pose=base_pose,
            props=tuple(props),
            mass_kg=np.array([rng.uniform(*TOYS[name].mass_kg) for name in categories]),
            friction=rng.uniform(*config.friction, count),
            grasps=toys[0].grasps,
            fixtures=tuple(map(Thing, assets, places, self.materials(draw))),
            surface=0,
            decor=(),
            bystanders=(),
            lighting=self.lighting(draw, workspace),
            room=CAMERA_ROOM,
            notes={"surface": "table"},
        )

    def move(self, draw: Draw, rng: np.random.Generator) -> Arrangement:
        """Every object lies to the left or the right of its usual range."""
        own, (right_m, left_m) = self.arrange(draw), self.config.sideways_m
        beyond_m = -min(BEYOND_M, WIDEST_M + right_m), min(BEYOND_M, WIDEST_M - left_m)
        if not any(beyond_m):
            raise InputError("TabletopConfig.sideways_m spans the whole table, so there is nowhere to move objects to.")

        def beside() -> np.ndarray:
            x, y = (rng.uniform(*span, SPOT_TRIES) for span in (self.config.forward_m, beyond_m))
            return np.column_stack([x, y + np.where(y < 0, right_m, left_m)])

        if (spots := self._spread(rng, [prop.thing.asset for prop in own.props], beside)) is None:
            raise Rejected("no_room_for_objects")
        things = (
            prop.thing._replace(pose=np.append(spot, prop.thing.pose[2:]))
            for prop, spot in zip(own.props, spots, strict=True)
        )
        return own._replace(
            props=tuple(prop._replace(thing=thing) for prop, thing in zip(own.props, things, strict=True))
        )

    def _spread(
        self, rng: np.random.Generator, assets: list[Asset], offer: Callable[[], np.ndarray]
    ) -> np.ndarray | None:
        """One of the spots on `offer` for each. They are placed in random order, so a spot says nothing of a role."""
        radii = np.array([np.linalg.norm(asset.bounds[1, :2]) for asset in assets])
        for _ in range(LAYOUT_TRIES):
            spots = np.full((len(radii), 2), np.inf)
            for i in rng.permutation(len(radii)):
                tries = offer()
                gaps = np.linalg.norm(tries[:, None] - spots, axis=-1) - radii - radii[i]
                free = gaps.min(1) >= self.config.gap_m
                if not free.any():
                    break
                spots[i] = tries[free.argmax()]
            else:
                return spots
        return None

    def materials(self, draw: Draw) -> list[Material]:
        """Of the table, the floor, the walls and the pedestal."""
        rng, variants = _stream(draw, "textures", self.randomization.textures), draw.split.variants

        def paint(
            hue: tuple[float, float], saturation: float, value: tuple[float, float], size_m: tuple[float, float]
        ) -> Material:
            color = colorsys.hsv_to_rgb(rng.uniform(*hue), rng.uniform(0, saturation), rng.uniform(*value))
            return Material(color, textures.pattern(pick(rng, PATTERNS), pick(rng, variants)), rng.uniform(*size_m))

        earthy = (0.05, 0.13)
        return [
            paint(earthy, 0.55, (0.45, 0.9), (0.3, 0.8)),
            paint(earthy, 0.55, (0.4, 0.9), (0.6, 1.2)),
            paint((0, 1), 0.25, (0.7, 1), (0.6, 1.5)),
            Material(colorsys.hsv_to_rgb(0, 0, rng.uniform(0.2, 0.7))),
        ]

    def lighting(self, draw: Draw, workspace: np.ndarray) -> Lighting:
        rng, most = _stream(draw, "lights", self.randomization.lights), self.config.lights[1]
        distance, tilt, azimuth = rng.uniform((1.5, 0.1, 0), (4, 0.9, 2 * np.pi), (most, 3)).T
        toward = np.column_stack([np.sin(tilt) * np.cos(azimuth), np.sin(tilt) * np.sin(azimuth), np.cos(tilt)])
        shares = np.append(1, rng.uniform(0.15, 0.5, most - 1))
        shares[rng.integers(*self.config.lights, endpoint=True) :] = 0
        color = rng.uniform(0.55, 0.85) * shares[:, None] / shares.sum() * rng.uniform(0.9, 1.1, (most, 3))
        ambient = rng.uniform(0.3, 0.5) * rng.uniform(0.95, 1.05, 3)
        return Lighting(ambient, workspace + distance[:, None] * toward, color, workspace)


def _stream(draw: Draw, axis: str, varied: bool) -> np.random.Generator:
    return (draw if varied else Draw(draw.split, 0, 0, 0)).stream(axis)
