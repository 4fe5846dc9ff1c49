"""Joins a robot, a task, scenes, physics and cameras under one config."""

import dataclasses
import functools
import types
from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Any, TypeVar, cast, get_args

import jax
import numpy as np
import pydantic
from jaxtyping import Float, Int, UInt8

from mbjax.core.arrays import take
from mbjax.core.config import record
from mbjax.core.devices import running_on, simulation_devices
from mbjax.core.errors import InputError
from mbjax.core.language import plain_instruction, point_tag
from mbjax.core.threads import map_ahead
from mbjax.sim.cells.calibration import Calibration
from mbjax.sim.cells.cell import Cell
from mbjax.sim.cells.config import CellConfig
from mbjax.sim.cells.site import Site
from mbjax.sim.chores.cast import Cast
from mbjax.sim.chores.chore import Chore
from mbjax.sim.chores.expert import chore_expert
from mbjax.sim.filming import Filmer, Shot
from mbjax.sim.kitchens.config import KitchenConfig
from mbjax.sim.kitchens.source import Kitchens
from mbjax.sim.physics.backends import fastest_backend, make_physics
from mbjax.sim.physics.seam import Physics, PhysicsConfig
from mbjax.sim.points import head_point, label_points
from mbjax.sim.render.renderer import RenderConfig, Renderer
from mbjax.sim.robots.built_in import RobotName, built_in_robot
from mbjax.sim.robots.gains import GainsConfig, with_gains
from mbjax.sim.robots.own.config import RobotConfig
from mbjax.sim.robots.robot import BaseFrame, Robot
from mbjax.sim.robots.tool_control import ToolRobot
from mbjax.sim.robots.two_armed import ToolRobotName, tool_robot, with_posture
from mbjax.sim.rollout import Driver, Glance, Outcome, Recording, Rollout
from mbjax.sim.scenes import goals
from mbjax.sim.scenes.cameras import CameraConfig
from mbjax.sim.scenes.homes import Homes, HouseConfig
from mbjax.sim.scenes.layout import Layout, lay_out
from mbjax.sim.scenes.objects import Objects, ObjectsConfig
from mbjax.sim.scenes.openings import MAX_MOVING, Openings, OpeningsConfig
from mbjax.sim.scenes.randomization import RandomizationConfig
from mbjax.sim.scenes.restyling import Stylist
from mbjax.sim.scenes.sampler import Drawn, SceneSampler
from mbjax.sim.scenes.scene import PARTNER, Scene
from mbjax.sim.scenes.tabletop import Tabletop, TabletopConfig
from mbjax.sim.scenes.worktops import Worktops
from mbjax.sim.snapshots import Photographer
from mbjax.sim.tasks.expert import ExpertConfig
from mbjax.sim.tasks.phrases import LanguageConfig, Scorer, weigh_phrases
from mbjax.sim.tasks.planner import Planner
from mbjax.sim.tasks.predicates import SuccessConfig
from mbjax.sim.tasks.registry import TaskName
from mbjax.sim.tasks.task import TASKS

Item = TypeVar("Item")
Result = TypeVar("Result")

# What the cameras of some worlds observe.
Viewer = Callable[[Glance, Int[np.ndarray, " world"]], UInt8[np.ndarray, "world camera height width 3"]]


@record
class SimConfig:
    robot: RobotName | ToolRobotName = "fr3"
    own_robot: RobotConfig | None = None  # Takes the place of the FR3.
    base_frame: BaseFrame = "world"  # Of a mobile base's actions: the axes that it started along, or its present ones.
    task: TaskName = "pick"
    max_steps: Annotated[int, pydantic.Field(ge=1, le=100_000)] = 500
    # Worlds simulated at once. None suits the back end and the hardware.
    block_size: Annotated[int, pydantic.Field(ge=1, le=65_536)] | None = None
    gains: GainsConfig = dataclasses.field(default_factory=GainsConfig)
    house: HouseConfig = dataclasses.field(default_factory=HouseConfig)
    objects: ObjectsConfig = dataclasses.field(default_factory=ObjectsConfig)
    openings: OpeningsConfig = dataclasses.field(default_factory=OpeningsConfig)
    tabletop: TabletopConfig | None = None  # Takes the place of houses and their objects.
    cell: CellConfig | None = None  # Takes the place of houses.
    kitchen: KitchenConfig | None = None  # Takes the place of houses, and its chore that of the task.
    randomization: RandomizationConfig = dataclasses.field(default_factory=RandomizationConfig)
    cameras: CameraConfig = dataclasses.field(default_factory=CameraConfig)
    language: LanguageConfig = dataclasses.field(default_factory=LanguageConfig)
    success: SuccessConfig = dataclasses.field(default_factory=SuccessConfig)
    physics: PhysicsConfig = dataclasses.field(default_factory=PhysicsConfig)
    render: RenderConfig = dataclasses.field(default_factory=RenderConfig)
    expert: ExpertConfig = dataclasses.field(default_factory=ExpertConfig)

    def __post_init__(self) -> None:
        if self.own_robot and self.robot != "fr3":
            raise ValueError(f"RobotConfig takes the place of the FR3, not of {self.robot}. Start from an fr3 preset")
        if self.openings != OpeningsConfig() and not TASKS[self.task].jointed:
            raise ValueError(f"OpeningsConfig is for the open and door tasks, not for {self.task}")
        for_houses = TASKS[self.task].roles, self.house, self.objects, self.randomization.texture_folder
        if self.tabletop and for_houses != (("target",), HouseConfig(), ObjectsConfig(), None):
            raise ValueError(
                "TabletopConfig selects a bare table, which has only the pick task, and no use for HouseConfig, "
                "ObjectsConfig or a texture folder"
            )
        if self.cell:
            self.cell.require_fit(self.tabletop, self.house, self.objects, self.cameras)
        if self.kitchen:
            unused = self.own_robot, self.tabletop, self.cell, self.cameras.outside, self.language.model
            if (
                self.robot not in get_args(ToolRobotName)
                or any(unused)
                or (self.task, self.base_frame) != ("pick", "world")
            ):
                raise ValueError(
                    f"KitchenConfig is for {', '.join(get_args(ToolRobotName))}, with their own cameras and actions, "
                    "and with a chore in place of SimConfig.task. Start from a kitchen preset"
                )
        elif self.robot not in get_args(RobotName):
            raise ValueError(f"{self.robot} works only in kitchens. Start from a kitchen/{self.robot} preset")

    @property
    def max_props(self) -> int:
        if self.kitchen:
            return goals.MAX_MOVING
        task = TASKS[self.task]
        in_a_house = MAX_MOVING[task.roles[0]] if task.jointed else len(task.roles) + self.objects.distractors[1]
        return max(self.tabletop.objects[1] if self.tabletop else in_a_house, PARTNER + 1)

    def resolved(self) -> "SimConfig":
        """With the choices that depend on this machine made."""
        backend = self.physics.backend or fastest_backend()
        on_device = 8 if jax.default_backend() == "cpu" else 2048
        return dataclasses.replace(
            self,
            own_robot=self.own_robot and _own_robots().with_digest(self.own_robot),
            physics=dataclasses.replace(self.physics, backend=backend),
            block_size=self.block_size or (64 if backend == "c" else on_device),
        )


class Simulator:
    """Each part is built when first used. So stored scenes run without the libraries that they were drawn from."""

    def __init__(self, config: SimConfig, scorer: Scorer | None = None) -> None:
        self.config, self.scorer = config.resolved(), scorer
        self.robot, self.task = with_gains(_robot(config), config.gains), TASKS[config.task]
        self.named_roles = Cast(config.kitchen).moving if config.kitchen else self.task.named_roles
        self.site = Site(config.cell, self.robot, config.own_robot, config.randomization) if config.cell else None
        self.calibration = Calibration(self.site, config.cameras) if self.site and self.site.config.cameras else None
        cameras = self.calibration.streams if self.calibration else config.cameras.streams(self.robot)
        self.embodiment = self.robot.embodiment(config.physics.period_s, cameras)

    @property
    def block_size(self) -> int:
        assert self.config.block_size is not None
        return self.config.block_size

    @property
    def devices(self) -> list[jax.Device]:
        return simulation_devices()

    def on_each_device(self, function: Callable[[Item], Result], blocks: Sequence[Item]) -> Iterator[Result]:
        """Like `map`, with each block on a device of its own, all at once."""

        def call(lane: int) -> Result:
            with running_on(self.devices[lane]):
                return function(blocks[lane])

        if len(blocks) < 2:
            return map(function, blocks)
        _ = self.rollout, self.planner  # Or each thread would build its own.
        return map_ahead(call, range(len(blocks)), len(blocks), len(blocks))

    @functools.cached_property
    def sampler(self) -> SceneSampler:
        config, robot, task = self.config, self.robot, self.task
        if config.tabletop:
            source = Tabletop(config.tabletop, config.randomization)
        else:
            homes = Homes(config.house, Objects(config.objects), config.randomization)
            if config.kitchen and isinstance(robot, ToolRobot):
                source = Kitchens(homes, robot, Chore(config.kitchen))
            elif self.site:
                source = Cell(homes, self.site, task)
            else:
                source = Openings(homes, config.openings, task) if task.jointed else Worktops(homes, robot, task)
        rules = config.success.rules()
        return SceneSampler(
            source, robot, task, config.randomization, config.cameras, config.language, rules, self.calibration
        )

    @functools.cached_property
    def physics(self) -> Physics:
        return make_physics(self.robot, self.config.physics)

    @functools.cached_property
    def rollout(self) -> Rollout:
        return Rollout(self.robot, self.task, self.physics, self.config.randomization.max_delay)

    @functools.cached_property
    def planner(self) -> Planner:
        return Planner(self.robot, self.task, self.config.expert, self.config.physics.period_s)

    @functools.cached_property
    def filmer(self) -> Filmer:
        cameras = self.config.cameras
        return Filmer(self.robot, Renderer(self.config.render, cameras.width, cameras.height))

    @functools.cached_property
    def stylist(self) -> Stylist:
        config, named = self.config, len(self.task.named_roles)
        return Stylist(
            self.robot, named, config.randomization, config.cameras, config.tabletop, self.site, self.calibration
        )

    @functools.cached_property
    def photographer(self) -> Photographer:
        return Photographer(self.robot, self.filmer.renderer)

    def lay_out(self, scenes: Sequence[Scene]) -> Layout:
        return lay_out(self.robot, scenes, self.config.max_props)

    def expert(self, layout: Layout) -> Driver:
        if self.config.kitchen and isinstance(self.robot, ToolRobot):
            return chore_expert(self.robot, Chore(self.config.kitchen), layout, self.config.expert.noise)

        def revise(expert: Any, glance: Glance) -> Any:
            return self.planner.revise(layout, expert, glance.configuration, glance.running)

        return Driver(self.planner.start(layout), revise, careful=self.robot.mobile)

    def run(
        self, scenes: Sequence[Scene], drive: Callable[[Layout], Driver], active: int | None = None
    ) -> tuple[Outcome, Recording]:
        layout = self.lay_out(scenes)
        return self.rollout.run(scenes, layout, drive(layout), self.config.max_steps, active)

    def viewer(self, scenes: Sequence[Scene]) -> Viewer:
        sets = list(map(self.filmer.build_set, scenes))

        def view(glance: Glance, worlds: Int[np.ndarray, " world"]) -> np.ndarray:
            takes = ((sets[world], take(glance.observed, [world])) for world in worlds)
            return np.stack(list(self.filmer.film(takes, lambda shot: shot[..., :3])))

        return view

    def points(self, shot: Shot) -> Float[np.ndarray, "camera object point 2"]:
        """Of the objects that the instruction names."""
        slight = self.task.jointed or self.config.kitchen  # A handle, or a mug across a room, would erode away.
        erosions = [0 if slight or camera.lens else 2 for camera in self.embodiment.cameras]
        labels = 1 + self.filmer.first_subject + np.arange(len(self.named_roles), dtype=np.uint8)
        return label_points(shot[..., 3], labels, erosions)

    def describe(self, drawn: Drawn) -> tuple[str, dict[str, Any]]:
        """A scene's instruction, and the notes that are stored with it."""
        roles = () if drawn.scene.goals else self.task.named_roles  # A chore's source has worded it.
        phrases = weigh_phrases(self.config.language, self.scorer, drawn.objects, range(len(roles)))
        notes: dict[str, Any] = {
            "task": self.config.task,
            "wording": self.task.wording,
            **drawn.notes,
            "phrases": drawn.notes.get("phrases") or dict(zip(roles, phrases, strict=True)),
            "categories": [item.nouns[0] for item in drawn.objects[: len(drawn.scene.props)]],
        }
        return self.instruct(drawn.scene, notes)

    def instruct(self, scene: Scene, notes: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        """The instruction, and the notes with the point prompt that this simulator's cameras give."""
        rng = np.random.default_rng(scene.setup.key)
        names = [own[rng.choice(len(own), p=[share for _, share in own])][0] for own in notes["phrases"].values()]
        instruction = plain_instruction(notes["wording"], names)
        notes = {name: note for name, note in notes.items() if name != "point_prompt"}
        if self.task.jointed and (point := head_point(self.robot, self.embodiment, scene)) is not None:
            notes["point_prompt"] = point_tag(f"{names[0]} handle", point.tolist())
            instruction += f" {notes['point_prompt']}" * self.config.language.point_prompts
        return instruction, notes


def _own_robots() -> types.ModuleType:
    """Its mesh libraries take a second to import, which the built-in robots are spared."""
    from mbjax.sim.robots.own import build

    return build


def _robot(config: SimConfig) -> Robot:
    if config.kitchen:
        robot = tool_robot(cast(ToolRobotName, config.robot), config.physics.period_s)
        return with_posture(robot, **config.kitchen.posture)
    robot = (
        _own_robots().own_robot(config.own_robot) if config.own_robot else built_in_robot(cast(RobotName, config.robot))
    )
    if robot.mobile and (place := config.tabletop or config.cell):
        raise InputError(f"{type(place).__name__} is for an arm on a pedestal, and {robot.name} is mobile.")
    if not robot.mobile and (TASKS[config.task].jointed or config.base_frame != "world"):
        setting = "the open and door tasks" if TASKS[config.task].jointed else "base_frame"
        raise InputError(f"Only a mobile robot has a use for {setting}, and {robot.name} is not one.")
    return robot if config.base_frame == robot.base_frame else dataclasses.replace(robot, base_frame=config.base_frame)
