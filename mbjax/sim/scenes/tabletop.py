"""Random scenes of a robot at a table with several objects on it."""

import colorsys
import enum
import functools
from typing import Annotated, NamedTuple

import jax
import numpy as np
import pydantic

from mbjax.core.config import NonNegative, Positive, Range, record
from mbjax.core.errors import InputError
from mbjax.sim import poses
from mbjax.sim.assets import furniture
from mbjax.sim.assets.asset import Shape
from mbjax.sim.assets.bank import Bank, pack_bank
from mbjax.sim.assets.objects import CATEGORIES, COLORS
from mbjax.sim.assets.textures import draw_textures
from mbjax.sim.robots.robot import Robot
from mbjax.sim.scenes.cameras import CameraConfig, draw_cameras
from mbjax.sim.scenes.scene import Capacity, Instances, Lights, Scene

VARIANTS, HELD_OUT = 20, 5  # Of each object, table and texture; the last few are kept for evaluation.
TABLE_EDGE_M = 0.2  # From the robot's base.
LAYOUT_TRIES, SPOT_TRIES = 50, 32


class Split(enum.IntEnum):
    """Separate random streams over separate assets, so that no seed can show an evaluation scene to training."""

    TRAIN = 0
    EVALUATION = 1


@record
class TabletopConfig:
    objects: Range[Annotated[int, pydantic.Field(ge=2, le=len(COLORS))]] = (3, 5)
    categories: Annotated[tuple[str, ...], pydantic.Field(min_length=1)] = tuple(CATEGORIES)
    colors: tuple[str, ...] = tuple(COLORS)
    # Where objects lie, from the robot's base. Every table covers the widest ranges allowed here.
    forward_m: Range[Annotated[float, pydantic.Field(ge=0.27, le=0.78)]] = (0.32, 0.68)
    sideways_m: Range[Annotated[float, pydantic.Field(ge=-0.43, le=0.43)]] = (-0.3, 0.3)
    gap_m: NonNegative = 0.04  # Between the circles around any two objects.
    table_height_m: Range[Annotated[float, pydantic.Field(ge=0.4, le=1.1)]] = (0.6, 0.95)
    mount_height_m: Range[Annotated[float, pydantic.Field(ge=-0.3, le=0.3)]] = (-0.2, 0.08)  # Above the table.
    friction: Range[Positive] = (0.8, 1.2)
    lights: Range[Annotated[int, pydantic.Field(ge=1, le=8)]] = (1, 3)

    def __post_init__(self) -> None:
        for names, known in ((self.categories, CATEGORIES), (self.colors, COLORS)):
            if unknown := [name for name in names if name not in known]:
                raise ValueError(f"unknown name {unknown[0]!r}; choose from {', '.join(known)}")
        if len(set(self.colors)) != len(self.colors) or len(self.colors) < self.objects[1]:
            raise ValueError(f"colors must name at least {self.objects[1]} colors, each once, to tell objects apart")


class NamedScene(NamedTuple):
    scene: Scene
    names: tuple[str, ...]  # One for each prop, such as "red block".


class Tabletop:
    """Builds the assets once. After that, a scene is a cheap and pure function of its number."""

    FLOOR, WALLS, PEDESTAL, TABLES = 1, 2, 3, 4
    OBJECTS = TABLES + VARIANTS

    def __init__(self, config: TabletopConfig, cameras: CameraConfig, robot: Robot) -> None:
        self.config, self.cameras, self.robot = config, cameras, robot

    @functools.cached_property
    def bank(self) -> Bank:
        assets = [furniture.floor(), furniture.walls(), furniture.pedestal()]
        assets += [furniture.table(np.random.default_rng(i)) for i in range(VARIANTS)]
        for name in self.config.categories:
            assets += [CATEGORIES[name].draw(np.random.default_rng([i, *name.encode()])) for i in range(VARIANTS)]
        return pack_bank(assets, draw_textures(np.random.default_rng(0), VARIANTS))

    @property
    def capacity(self) -> Capacity:
        props, sizes = self.config.objects[1], self.bank.patches.size
        boxes, capsules, spheres = (
            int((self.bank.colliders.shape[self.OBJECTS :] == shape).sum(1).max())
            for shape in (Shape.BOX, Shape.CAPSULE, Shape.SPHERE)
        )
        return Capacity(
            props=props,
            boxes_per_prop=boxes,
            capsules_per_prop=capsules,
            spheres_per_prop=spheres,
            fixtures=4,
            fixture_boxes=1,
            lights=self.config.lights[1],
            patches=int(sizes[: self.TABLES + 1].sum() + props * sizes[self.OBJECTS :].max()),
        )

    def draw(self, split: Split, seed: int, number: int) -> NamedScene:
        config, robot, rng = self.config, self.robot, np.random.default_rng([split, seed, number])
        variants = np.arange(VARIANTS)[slice(-HELD_OUT) if split == Split.TRAIN else slice(-HELD_OUT, None)]
        table_m = rng.uniform(*config.table_height_m)
        base_pose = poses.upright((0, 0, table_m + rng.uniform(*config.mount_height_m)))
        start_rad = robot.home_rad + rng.uniform(-1, 1, robot.arm_dof) * robot.start_noise_rad

        count = rng.integers(*config.objects, endpoint=True)
        kinds = rng.integers(len(config.categories), size=count)
        categories = [config.categories[kind] for kind in kinds]
        colors = [config.colors[i] for i in rng.permutation(len(config.colors))[:count]]
        props = self._props(rng, self.OBJECTS + kinds * VARIANTS + rng.choice(variants, count), colors, table_m)
        workspace = np.array([np.mean(config.forward_m), np.mean(config.sideways_m), table_m])

        scene = Scene(
            key=rng.integers(2**32, size=2, dtype=np.uint32),
            base_pose=base_pose,
            joints=np.append(start_rad, np.zeros_like(robot.strokes_m)),
            props=props,
            mass_kg=np.array([rng.uniform(*CATEGORIES[name].mass_kg) for name in categories]),
            friction=rng.uniform(*config.friction, count),
            fixtures=self._fixtures(rng, variants, base_pose, table_m),
            workspace=workspace,
            ambient=rng.uniform(0.3, 0.5) * rng.uniform(0.95, 1.05, 3),
            lights=self._lights(rng, workspace),
            cameras=draw_cameras(rng, self.cameras, robot, base_pose, props.pose[:, :3]),
        )
        names = tuple(f"{color} {category}" for color, category in zip(colors, categories, strict=True))
        return NamedScene(jax.tree.map(_single_precision, scene), names)

    def _props(self, rng: np.random.Generator, assets: np.ndarray, colors: list[str], table_m: float) -> Instances:
        low, high = self.bank.bounds[assets].swapaxes(0, 1)
        spots = self._spread(rng, np.linalg.norm(high[:, :2], axis=1))
        positions = np.column_stack([spots, table_m - low[:, 2]])
        paints = 0.08 + 0.82 * np.array([COLORS[name] for name in colors])  # No paint is pure.
        return Instances(
            asset=assets,
            pose=np.array([poses.upright(position, rng.uniform(-np.pi, np.pi)) for position in positions]),
            color=paints + rng.uniform(-0.05, 0.05, paints.shape),
            texture=np.zeros_like(assets),
            texture_size_m=np.ones(len(assets)),
        )

    def _spread(self, rng: np.random.Generator, radii: np.ndarray) -> np.ndarray:
        """Spots for circles of these radii. They are placed in random order, so a spot says nothing of a role."""
        low, high = np.transpose([self.config.forward_m, self.config.sideways_m])
        for _ in range(LAYOUT_TRIES):
            spots = np.full((len(radii), 2), np.inf)
            for i in rng.permutation(len(radii)):
                tries = rng.uniform(low, high, (SPOT_TRIES, 2))
                gaps = np.linalg.norm(tries[:, None] - spots, axis=-1) - radii - radii[i]
                free = gaps.min(1) >= self.config.gap_m
                if not free.any():
                    break
                spots[i] = tries[free.argmax()]
            else:
                return spots
        raise InputError(
            f"{len(radii)} objects do not fit on the table. In TabletopConfig, widen forward_m or sideways_m, "
            "or lower objects or gap_m."
        )

    def _fixtures(
        self, rng: np.random.Generator, variants: np.ndarray, base_pose: poses.Pose, table_m: float
    ) -> Instances:
        room = poses.upright(np.append(rng.uniform(-1, 1, 2), 0), rng.uniform(-np.pi, np.pi))

        def paint(hue: tuple[float, float], saturation: float, value: tuple[float, float]) -> tuple[float, ...]:
            return colorsys.hsv_to_rgb(rng.uniform(*hue), rng.uniform(0, saturation), rng.uniform(*value))

        earthy, any_hue = (0.05, 0.13), (0, 1)
        floor, walls = paint(earthy, 0.55, (0.4, 0.9)), paint(any_hue, 0.25, (0.7, 1))
        pedestal, table = paint(any_hue, 0.05, (0.2, 0.7)), paint(earthy, 0.55, (0.45, 0.9))
        return Instances(
            asset=np.array([self.FLOOR, self.WALLS, self.PEDESTAL, self.TABLES + rng.choice(variants)]),
            pose=np.stack([room, room, base_pose, poses.upright((TABLE_EDGE_M, 0, table_m))]),
            color=np.array([floor, walls, pedestal, table]),
            texture=(1 + rng.choice(variants, 4)) * [1, 1, 0, 1],
            texture_size_m=rng.uniform((0.6, 0.6, 1, 0.3), (1.2, 1.5, 1, 0.8)),
        )

    def _lights(self, rng: np.random.Generator, workspace: np.ndarray) -> Lights:
        count = rng.integers(*self.config.lights, endpoint=True)
        distance, tilt, azimuth = rng.uniform((1.5, 0.1, 0), (4, 0.9, 2 * np.pi), (count, 3)).T
        toward = np.column_stack([np.sin(tilt) * np.cos(azimuth), np.sin(tilt) * np.sin(azimuth), np.cos(tilt)])
        shares = np.append(1, rng.uniform(0.15, 0.5, count - 1))
        strength = rng.uniform(0.55, 0.85) * shares / shares.sum()
        return Lights(workspace + distance[:, None] * toward, strength[:, None] * rng.uniform(0.9, 1.1, (count, 3)))


def _single_precision(array: np.ndarray) -> np.ndarray:
    """A scene is rounded once, here, so that the stored one is exactly the one that was simulated."""
    return array.astype({"f": np.float32, "i": np.int32, "u": np.uint32}[array.dtype.kind])
