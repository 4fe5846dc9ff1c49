"""The axes of section 2 of MolmoBot, each with its switch. Cameras and action noise have their own."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
import pydantic
from jaxtyping import Float
from scipy.spatial.transform import Rotation

from mbjax.core.config import Fraction, Range, record
from mbjax.sim.assets import textures
from mbjax.sim.assets.materials import Material
from mbjax.sim.houses.draws import pick
from mbjax.sim.houses.house import Room
from mbjax.sim.render.stage import Lighting
from mbjax.sim.robots.robot import Robot
from mbjax.sim.scenes.arrangement import Arrangement, Draw
from mbjax.sim.scenes.scene import Dynamics

Ticks = Range[Annotated[int, pydantic.Field(ge=0, le=30)]]

SCALES = (0.8, 1.2)
SPECKLED_SHARE, SPECKLE_SIZE_M = 0.7, 0.4
SUN, SUN_DISTANCE_M, MAX_SUN_TILT_RAD = np.array([0.25, 0.15, 0.96]), 30, 0.9
LAMPS, AMBIENT, STRENGTH = 2, 0.45, 0.52


@record
class RandomizationConfig:
    lights: bool = True
    textures: bool = True
    robot_texture: bool = True
    dynamics: bool = True
    start_joints: bool = True
    observation_delay_ticks: Ticks = (0, 0)
    action_delay_ticks: Ticks = (0, 0)
    texture_folder: str | None = None  # Its images stand in for this share of a house's textures:
    texture_folder_share: Fraction = 0.3

    @property
    def max_delay(self) -> int:
        return max(self.observation_delay_ticks[1], self.action_delay_ticks[1])


def draw_dynamics(
    config: RandomizationConfig, draw: Draw, arrangement: Arrangement, joints: int
) -> tuple[Dynamics, np.ndarray]:
    """With factors on the damping of the robot's joints. A prop has the inertia of the solid box around it."""
    rng, mass_kg = draw.stream("dynamics"), arrangement.mass_kg

    def scales(*shape: int) -> np.ndarray:
        return rng.uniform(*SCALES, shape) if config.dynamics else np.ones(shape)

    squares = np.square([np.ptp(prop.thing.asset.bounds, axis=0).clip(0.01) for prop in arrangement.props])
    moments = mass_kg[:, None] / 12 * (squares.sum(1, keepdims=True) - squares) * scales(len(mass_kg), 3)
    # No real body has one moment larger than the other two together.
    inertia = np.minimum(moments, 0.999 * (moments.sum(1, keepdims=True) - moments))
    if arrangement.center is not None:
        return Dynamics(mass_kg, arrangement.center, inertia, arrangement.friction), scales(joints)
    center = np.array([prop.thing.asset.bounds.mean(0) for prop in arrangement.props]) * bool(arrangement.hinges)
    return Dynamics(
        mass_kg * scales(len(mass_kg)), center, inertia, arrangement.friction * scales(len(mass_kg))
    ), scales(joints)


def draw_gains(config: RandomizationConfig, draw: Draw, robot: Robot) -> Float[np.ndarray, "joint 2"]:
    """Those of the arms vary."""
    varied = config.dynamics * robot.vector({joint: 1 for arm in robot.arms for joint in arm.joints})
    return np.where(varied[:, None], draw.stream("gains").uniform(*SCALES, (len(varied), 2)), 1)


def draw_joints(config: RandomizationConfig, rng: np.random.Generator, robot: Robot) -> Float[np.ndarray, " joint"]:
    noise = config.start_joints * rng.uniform(-1, 1, robot.model.njnt) * robot.vector(robot.start_noise)
    return np.clip(robot.vector(robot.home) + noise, *robot.limits)


def draw_robot_material(config: RandomizationConfig, draw: Draw) -> Material:
    rng = draw.stream("robot")
    if config.robot_texture and rng.random() < SPECKLED_SHARE:
        return Material(
            texture=textures.pattern("speckle", pick(rng, draw.split.variants)), texture_size_m=SPECKLE_SIZE_M
        )
    return Material()


def jitter_materials(rng: np.random.Generator, materials: Sequence[Material], color: float) -> list[Material]:
    """Moves each channel by up to `color`, and gloss and shininess by up to 0.1."""
    values = np.array([(*item.color, item.gloss, item.shininess) for item in materials])
    values = (values + rng.uniform(-1, 1, values.shape) * [color, color, color, 0.1, 0.1]).clip(0, 1).tolist()
    return [
        item._replace(color=tuple(row[:3]), gloss=row[3], shininess=row[4])
        for item, row in zip(materials, values, strict=True)
    ]


def light_room(config: RandomizationConfig, draw: Draw, room: Room, focus: Float[np.ndarray, "3"]) -> Lighting:
    """The room's lamps, which are point lights, and the sun, which is directional."""
    rng, amount, count = draw.stream("lights"), float(config.lights), LAMPS + 1
    lamps = room.lamps[:LAMPS] + amount * rng.uniform(-0.5, 0.5, (LAMPS, 3))
    lamps = lamps.clip(np.append(room.low + 0.4, focus[2] + 0.7), np.append(room.high - 0.4, room.height_m - 0.05))
    axis = rng.normal(size=3)
    sun = Rotation.from_rotvec(amount * rng.uniform(-1, 1) * axis / np.linalg.norm(axis)).apply(SUN)
    sun[2] = max(sun[2], np.cos(MAX_SUN_TILT_RAD))
    on, order = np.ones(count, bool), np.arange(count)
    if config.lights:
        order, on[1:] = rng.permutation(count), rng.random(count - 1) < 0.5
    # The first light, which casts the shadows, is always on. More lights are brighter, but not so as to burn out.
    color = (STRENGTH + amount * rng.uniform(-0.1, 0.1, (count, 3))) * on[:, None] / on.sum() ** 0.8
    ambient = AMBIENT + amount * (rng.uniform(-0.07, 0.07) + rng.uniform(-0.03, 0.03, 3))
    return Lighting(ambient, np.vstack([lamps, focus + SUN_DISTANCE_M * sun])[order], color, focus)
