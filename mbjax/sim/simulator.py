"""Joins a robot, a task, scenes, physics and cameras under one config."""

import dataclasses
import functools
from collections.abc import Iterable, Sequence
from typing import Annotated

import jax
import pydantic

from mbjax.core.config import record
from mbjax.sim.assets.bank import Bank
from mbjax.sim.physics.backends import fastest_backend, make_physics
from mbjax.sim.physics.seam import PhysicsConfig
from mbjax.sim.render.renderer import RenderConfig, Renderer
from mbjax.sim.robots.robot import ROBOTS, RobotName
from mbjax.sim.rollout import Rollout
from mbjax.sim.scenes.cameras import CameraConfig
from mbjax.sim.scenes.scene import Capacity, Scene, batch_scenes
from mbjax.sim.scenes.tabletop import NamedScene, Split, Tabletop, TabletopConfig
from mbjax.sim.tasks.expert import Expert, ExpertConfig, plan_expert
from mbjax.sim.tasks.task import TASKS, TaskName


@record
class SimConfig:
    robot: RobotName = "fr3"
    task: TaskName = "pick"
    max_steps: Annotated[int, pydantic.Field(ge=1, le=100_000)] = 500
    # Worlds simulated at once. None suits the back end and the hardware.
    block_size: Annotated[int, pydantic.Field(ge=1, le=65_536)] | None = None
    tabletop: TabletopConfig = dataclasses.field(default_factory=TabletopConfig)
    cameras: CameraConfig = dataclasses.field(default_factory=CameraConfig)
    physics: PhysicsConfig = dataclasses.field(default_factory=PhysicsConfig)
    render: RenderConfig = dataclasses.field(default_factory=RenderConfig)
    expert: ExpertConfig = dataclasses.field(default_factory=ExpertConfig)

    def resolved(self) -> "SimConfig":
        """With the choices that depend on this machine made."""
        backend = self.physics.backend or fastest_backend()
        on_device = 8 if jax.default_backend() == "cpu" else 2048
        return dataclasses.replace(
            self,
            physics=dataclasses.replace(self.physics, backend=backend),
            block_size=self.block_size or (128 if backend == "c" else on_device),
        )


class Simulator:
    """Each part is built when first used. A data set passes its own `bank` and `capacity`, to run its stored scenes."""

    def __init__(self, config: SimConfig, bank: Bank | None = None, capacity: Capacity | None = None) -> None:
        self.config = config = config.resolved()
        self.robot, self.task = ROBOTS[config.robot], TASKS[config.task]
        self.embodiment = self.robot.embodiment(config.physics.period_s, config.cameras.streams)
        self.tabletop = Tabletop(config.tabletop, config.cameras, self.robot)
        self.bank = bank or self.tabletop.bank
        self.capacity = capacity or self.tabletop.capacity

    @property
    def block_size(self) -> int:
        assert self.config.block_size is not None
        return self.config.block_size

    @functools.cached_property
    def rollout(self) -> Rollout:
        return Rollout(self.robot, self.task, make_physics(self.robot, self.capacity, self.config.physics))

    @functools.cached_property
    def renderer(self) -> Renderer:
        cameras = self.config.cameras
        return Renderer(self.robot, self.bank, self.capacity, self.config.render, cameras.width, cameras.height)

    def draw_scenes(self, split: Split, seed: int, numbers: Iterable[int]) -> list[NamedScene]:
        return [self.tabletop.draw(split, seed, number) for number in numbers]

    def batch(self, scenes: Sequence[Scene], size: int = 0) -> Scene:
        """Stacks scenes. The last is repeated up to `size`, since a new batch size would be compiled anew."""
        return batch_scenes([*scenes, *[scenes[-1]] * (size - len(scenes))], self.capacity)

    def expert(self, scenes: Scene) -> Expert:
        return plan_expert(self.robot, self.task, self.config.expert, self.config.physics.period_s, self.bank, scenes)
