"""What a sweep would still need of disk and computing, without simulating, training or downloading anything."""

import dataclasses
from collections.abc import Iterable
from typing import Any, NamedTuple

import jax
import numpy as np
from etils import epath

from mbjax.core.config import Count, checked, record
from mbjax.core.embodiment import Embodiment
from mbjax.core.episode import Episode
from mbjax.core.errors import InputError
from mbjax.core.folders import FORMAT_VERSION, any_path
from mbjax.data.dataset import Dataset
from mbjax.data.questions import is_questions
from mbjax.data.statistics import measure
from mbjax.jobs.benchmarks import Benchmark
from mbjax.jobs.candidates import simulator_for
from mbjax.jobs.dry_run import Needs, estimate
from mbjax.jobs.sweep import finished
from mbjax.jobs.sweep_config import Demonstrations, Evaluation, Existing, Questions, Rollouts, SweepConfig, Training
from mbjax.jobs.sweep_plan import Job, in_order, plan
from mbjax.models.policy import Policy
from mbjax.models.prompts import STATE_WORDS
from mbjax.models.spec import PolicyConfig, PolicySpec
from mbjax.models.tokenizer import vocabulary_of
from mbjax.sim.simulator import SimConfig, Simulator

# Rounded from data sets of the presets: an episode's steps, and the bytes of a step and of a frame.
PICK_STEPS, FR3_STEPS, RBY1_STEPS, CHORE_STEPS = 75, 240, 180, 1100
STEP_BYTES, FRAME_BYTES, PIXEL_BYTES = 450, 3000, 0.19
SUBTASKS = 6  # Of a chore, and about the phases of a task.
KEPT_CHECKPOINTS = 2


@record
class Cost:
    disk_gb: float = 0
    simulated_steps: int = 0
    drawn_frames: int = 0
    training_pflop: float = 0
    device_gib: float = 0  # The most that a training needs on each device.


@record
class PlannedRun:
    arms: dict[str, str]
    seed: int
    jobs: list[str]  # Their folders.
    needs: Cost  # Of those that are unfinished, and that no earlier run shares.


@record
class SweepNeeds:
    runs: list[PlannedRun]
    unfinished_jobs: int
    total: Cost


class Sketch(NamedTuple):
    """As much of a data set as is known before it is made."""

    folder: str
    embodiment: Embodiment
    has_images: bool


@checked
def sweep_needs(config: SweepConfig, store: epath.PathLike | None = None, devices: Count | None = None) -> SweepNeeds:
    """Also checks that each policy's data agree, and that the robot and the cameras of its evaluations fit it."""
    plans, runs, costs = plan(config), [], {}
    jobs = in_order(job for evaluations in plans for job in evaluations.values())
    done, estimator = finished(jobs, any_path(store) if store else None), Estimator(devices or jax.device_count())

    def new_costs(job: Job) -> list[Cost]:
        if job.folder in done or job.folder in costs:
            return []
        try:
            costs[job.folder] = estimator.cost(jobs[job.folder])
        except InputError as error:
            raise InputError(f"{job.folder}: {error}") from None
        return [costs[job.folder], *(cost for needed in job.inputs for cost in new_costs(needed))]

    for run, evaluations in zip(config.runs, plans, strict=True):
        needs = _total(cost for job in evaluations.values() for cost in new_costs(job))
        runs.append(PlannedRun(arms=run.arms, seed=run.seed, jobs=list(in_order(evaluations.values())), needs=needs))
    return SweepNeeds(runs=runs, unfinished_jobs=len(costs), total=_total(costs.values()))


class Estimator:
    def __init__(self, devices: int) -> None:
        self.devices = devices
        self._traced: dict[str, Needs] = {}

    def cost(self, job: Job) -> Cost:
        match step := job.step:
            case Demonstrations() | Rollouts():
                steps, thinning = step.episodes * _typical_steps(step.config.sim), step.config.thinning
                frames, size = _frames(
                    _sketch(job).embodiment, steps * step.images // (thinning.every if thinning else 1)
                )
                return Cost(disk_gb=(steps * STEP_BYTES + size) / 1e9, simulated_steps=steps, drawn_frames=frames)
            case Questions():
                source = job.data[0]
                episodes = (
                    source.step.episodes
                    if isinstance(source.step, Demonstrations | Rollouts)
                    else len(Dataset(source.folder))
                )
                stills = episodes * SUBTASKS * step.config.frames_per_subtask
                frames, size = _frames(_sketch(source).embodiment, stills, step.config.image_size)
                return Cost(disk_gb=size / 1e9, drawn_frames=frames)
            case Training():
                return self._training(job, step)
            case Evaluation():
                return _scoring(job, step)
        return Cost()

    def _training(self, job: Job, step: Training) -> Cost:
        config, data = step.config, _demonstrations(job)
        embodiment = config.embodiment_of(data)
        if (key := repr((dataclasses.replace(config, seed=0), embodiment))) not in self._traced:
            self._traced[key] = estimate(config, _unfitted(config.policy, embodiment), self.devices)
        needs = self._traced[key]
        # Adam keeps two values for each trained weight, and a moving average one more.
        values = needs.parameters + needs.trained_parameters * (2 + bool(config.optimizer.ema))
        live = np.mean([not own.has_images for own in data])
        return Cost(
            disk_gb=KEPT_CHECKPOINTS * 4 * values / 1e9,
            drawn_frames=round(
                live * config.steps * config.batch_size * config.policy.sight.frames * len(embodiment.cameras)
            ),
            training_pflop=needs.step_tflop * config.steps / 1e3,
            device_gib=needs.memory_gib["total"],
        )


def _unfitted(config: PolicyConfig, embodiment: Embodiment) -> Policy:
    """Its shapes are right, and its statistics are those of one random episode."""
    rng, sides = np.random.default_rng(0), {"state": embodiment.state, "action": embodiment.action}
    episode = Episode(
        instruction="", steps={name: rng.normal(size=(PICK_STEPS, len(own))) for name, own in sides.items()}
    )
    statistics = measure([episode], embodiment, config.action_mode, config.horizon, config.scale_per_step, config.bins)
    vocabulary = vocabulary_of({"a", STATE_WORDS})
    return Policy(
        PolicySpec(
            format_version=FORMAT_VERSION,
            config=config,
            embodiment=embodiment,
            statistics=statistics,
            vocabulary=vocabulary,
        )
    )


def _scoring(job: Job, step: Evaluation) -> Cost:
    """A policy's episodes may run to the time limit."""
    sim = (step.config.config if isinstance(step.config, Benchmark) else step.config).sim
    steps, frames = (step.episodes or 0) * sim.max_steps, 0
    if job.policy and isinstance(training := job.policy.step, Training):
        embodiment = training.config.embodiment_of(_demonstrations(job.policy))
        simulator_for(embodiment, training.config.policy.sight, sim)
        frames = steps // training.config.policy.execute * len(embodiment.cameras)
    return Cost(simulated_steps=steps, drawn_frames=frames)


def _demonstrations(job: Job) -> list[Any]:
    """A training's data, less its questions."""
    asked = [
        isinstance(own.step, Questions) or (isinstance(own.step, Existing) and is_questions(own.folder))
        for own in job.data
    ]
    return [_sketch(own) for own, questions in zip(job.data, asked, strict=True) if not questions]


def _sketch(job: Job) -> Sketch:
    if isinstance(job.step, Demonstrations | Rollouts):
        return Sketch(job.folder, Simulator(job.step.config.sim).embodiment, job.step.images)
    stored = Dataset(job.folder)
    return Sketch(job.folder, stored.embodiment, stored.manifest.has_images)


def _typical_steps(sim: SimConfig) -> int:
    arm = PICK_STEPS if sim.task == "pick" else FR3_STEPS
    return min(CHORE_STEPS if sim.kitchen else RBY1_STEPS if sim.robot == "rby1" else arm, sim.max_steps)


def _frames(embodiment: Embodiment, steps: int, size: tuple[int, int] | None = None) -> tuple[int, float]:
    """How many there are, and their bytes."""
    pixels = [np.prod(size or (camera.width, camera.height)) for camera in embodiment.cameras]
    return steps * len(pixels), steps * sum(FRAME_BYTES + PIXEL_BYTES * own for own in pixels)


def _total(costs: Iterable[Cost]) -> Cost:
    costs = [Cost(), *costs]
    columns = {name: [getattr(cost, name) for cost in costs] for name in vars(Cost())}
    return Cost(**{name: max(own) if name == "device_gib" else sum(own) for name, own in columns.items()})
