"""What a sweep is: runs, each made of named steps that refer to one another by name."""

import dataclasses
from typing import Annotated

import pydantic

from mbjax.core.config import Count, Seed, record
from mbjax.jobs.benchmarks import Benchmark
from mbjax.jobs.generate import DataConfig
from mbjax.jobs.train_config import TrainConfig
from mbjax.jobs.vqa import VqaConfig
from mbjax.sim.scenes.conditions import Condition

MAX_RUNS = 1000
Name = Annotated[str, pydantic.Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]{0,63}$")]  # It is part of a folder's name.


@record
class Demonstrations:
    """As `generate` makes them. Runs that differ only in `episodes` take the first so many of one data set."""

    config: DataConfig = dataclasses.field(default_factory=DataConfig)
    episodes: Count
    seed: Seed = 0
    images: bool = True


@record
class Rollouts:
    """The successes of the step `policy`, as `generate --policy` keeps them."""

    config: DataConfig = dataclasses.field(default_factory=DataConfig)
    policy: Name
    episodes: Count
    seed: Seed = 0
    images: bool = True
    max_attempts: Count | None = None
    per_house: Count | None = None


@record
class Questions:
    """As `vqa` asks them, about every episode of the step `data`."""

    config: VqaConfig = dataclasses.field(default_factory=VqaConfig)
    data: Name
    seed: Seed = 0


@record
class Existing:
    """A data set, a question set or a policy that the sweep only reads."""

    path: str


@record
class Training:
    config: TrainConfig = dataclasses.field(default_factory=TrainConfig)
    data: tuple[Name, ...] = ("Demonstrations",)  # A class's name stands for all its steps.
    init: Name | None = None

    def __post_init__(self) -> None:
        if self.config.subset and self.config.subset.first:
            raise ValueError("a sweep sets SubsetConfig.first itself. Use SubsetConfig.episodes")


@record
class Evaluation:
    config: DataConfig | Benchmark = dataclasses.field(default_factory=DataConfig)
    policy: Name | None = None  # By default the last training. It may also be `expert` or `still`.
    episodes: Count | None = None
    seed: Seed = 0
    condition: Condition = "id"
    reference: bool = False
    wrong_instruction: bool = False
    skip: bool = False  # For an arm to which it does not apply.


Step = Demonstrations | Rollouts | Questions | Existing | Training | Evaluation


@record
class Run:
    """One cell of the grid. Only the steps that its evaluations need are taken."""

    steps: dict[Name, Step]
    arms: dict[str, str] = dataclasses.field(default_factory=dict)  # Its place on each axis.
    seed: Seed = 0  # Added to each training's. The data and the evaluations' scenes do not depend on it.

    @property
    def label(self) -> str:
        return ", ".join([*(f"{axis} = {arm}" for axis, arm in self.arms.items()), f"seed {self.seed}"])


@record
class SweepConfig:
    name: str
    runs: Annotated[tuple[Run, ...], pydantic.Field(min_length=1, max_length=MAX_RUNS)]

    def __post_init__(self) -> None:
        if len({tuple(run.arms) for run in self.runs}) > 1:
            raise ValueError("all runs must name the same axes, in the same order")
        if len({run.label for run in self.runs}) < len(self.runs):
            raise ValueError("two runs have the same arms and seed")
