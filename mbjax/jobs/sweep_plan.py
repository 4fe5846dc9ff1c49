"""Turns a sweep's steps into jobs. A job's folder is named by all that decides its result, so equal ones are shared."""

import collections
import dataclasses
import itertools
import json
import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from etils import epath

from mbjax.core.arrays import digest_of
from mbjax.core.config import suggest
from mbjax.core.errors import InputError
from mbjax.core.folders import any_path
from mbjax.jobs.benchmarks import Benchmark
from mbjax.jobs.candidates import BUILT_IN
from mbjax.jobs.evaluate import DEFAULT_EPISODES
from mbjax.jobs.sweep_config import (
    Demonstrations,
    Evaluation,
    Existing,
    Questions,
    Rollouts,
    Run,
    Step,
    SweepConfig,
    Training,
)
from mbjax.jobs.train import MAY_CHANGE

EPISODES, POLICIES = (Demonstrations, Rollouts, Existing), (Training, Existing)
SHELVES = {Demonstrations: "data", Rollouts: "data", Questions: "data", Training: "runs", Evaluation: "scores"}
# What a job may be resumed with another value of, and still give the same first episodes or the same weights.
FREE = {Demonstrations: ["episodes"], Evaluation: ["episodes"], Training: set(MAY_CHANGE) - {"config.steps"}}

logger = logging.getLogger(__name__)


class Job(NamedTuple):
    folder: str  # Within the store, but for what is `Existing`.
    step: Step  # With nothing left to a default that depends on other steps.
    data: tuple["Job", ...] = ()
    policy: "Job | None" = None

    @property
    def inputs(self) -> tuple["Job", ...]:
        return (self.policy, *self.data) if self.policy else self.data

    @property
    def episodes(self) -> int | None:
        """How many this use of the folder takes. None is all of them, as of rollouts, which may fall short."""
        return self.step.episodes if isinstance(self.step, Demonstrations | Evaluation) else None

    def path(self, store: epath.Path) -> epath.Path:
        return any_path(self.folder) if isinstance(self.step, Existing) else store / self.folder


def plan(config: SweepConfig) -> list[dict[str, Job]]:
    """Each run's evaluations by name, which lead to all its other jobs."""
    plans, unused = [], {name for run in config.runs for name in run.steps}
    for run in config.runs:
        jobs = _jobs_of(run)
        plans.append({name: job for name, job in jobs.items() if isinstance(job.step, Evaluation)})
        unused -= jobs.keys()
    for name in sorted(unused):
        logger.warning("No evaluation depends on the step %r, so it is left out.", name)
    _require_distinct_arms(config.runs, plans)
    return plans


def in_order(jobs: Iterable[Job]) -> dict[str, Job]:
    """These and all that they need, by folder, with inputs first. Each has the most episodes that any use takes."""
    found: dict[str, Job] = {}

    def visit(job: Job) -> None:
        if job.folder not in found:
            for needed in job.inputs:
                visit(needed)
        found[job.folder] = max(found.get(job.folder, job), job, key=lambda own: own.episodes or 0)

    for job in jobs:
        visit(job)
    return found


def outline(evaluations: dict[str, Job]) -> dict[str, Any]:
    """Two runs with the same outline measure the same thing."""
    return {name: (job.folder, job.episodes) for name, job in evaluations.items()}


def _jobs_of(run: Run) -> dict[str, Job]:
    jobs: dict[str, Job] = {}

    def named(kind: type) -> list[str]:
        return [name for name, step in run.steps.items() if isinstance(step, kind)]

    def find(name: str, kinds: tuple[type, ...], users: tuple[str, ...] = ()) -> Job:
        if name in users:
            raise InputError(f"The step {name!r} depends on itself: {' needs '.join([*users, name])}.")
        if not isinstance(step := run.steps.get(name), kinds):
            fitting = [own for kind in kinds for own in named(kind)]
            wanted = " or ".join(kind.__name__ for kind in kinds)
            advice = suggest(name, fitting) if fitting else "There is none."
            raise InputError(f"The step {users[-1]!r} needs {name!r} to be a step of {wanted}. {advice}")
        if name not in jobs:
            jobs[name] = resolve(name, step, (*users, name))
        return jobs[name]

    def resolve(name: str, step: Any, users: tuple[str, ...]) -> Job:
        data, kinds, policy, free = (), EPISODES, None, FREE.get(type(step), ())
        match step:
            case Existing():
                return Job(step.path, step)
            case Demonstrations() if any(isinstance(own, Questions) and own.data == name for own in run.steps.values()):
                free = ()  # Questions about a larger data set would show a run more than its share.
            case Rollouts():
                policy = step.policy
            case Questions():
                data = (step.data,)
            case Training():
                kinds = (*EPISODES, Questions)
                classes = {kind.__name__: named(kind) for kind in kinds}
                if not (data := tuple(own for item in step.data for own in classes.get(item, [item]))):
                    raise InputError(f"The step {name!r} has no data. Add Demonstrations, or set Training.data.")
                config = dataclasses.replace(step.config, seed=(step.config.seed + run.seed) % 2**32)
                step, policy = dataclasses.replace(step, config=config, data=data), step.init
            case Evaluation():
                if not (policy := step.policy or next(reversed(named(Training)), None)):
                    raise InputError(f"The step {name!r} has no policy. Add a Training, or set Evaluation.policy.")
                most = step.config.episodes if isinstance(step.config, Benchmark) else None
                if most and (step.seed or (step.episodes or 0) > most):
                    raise InputError(
                        f"The benchmark of {name!r} is {most} fixed scenes. It takes no seed, and no more."
                    )
                step = dataclasses.replace(step, policy=policy, episodes=step.episodes or most or DEFAULT_EPISODES)
                policy = None if policy in BUILT_IN and policy not in run.steps else policy
        job = Job(
            "", step, tuple(find(own, kinds, users) for own in data), find(policy, POLICIES, users) if policy else None
        )
        return job._replace(folder=f"{SHELVES[type(step)]}/{name}-{_digest(job, free)}")

    if not (wanted := [name for name, step in run.steps.items() if isinstance(step, Evaluation) and not step.skip]):
        raise InputError(f"The run with {run.label} has no evaluation. Set Evaluation.config.")
    for name in wanted:
        find(name, (Evaluation,))
    return jobs


def _digest(job: Job, free: Iterable[str]) -> str:
    free = tuple(f"{name}." for name in free)
    settings = {name: value for name, value in _chosen(job.step) if not f"{name}.".startswith(free)}
    inputs = [(own.folder, own.episodes) for own in job.inputs]
    return digest_of([json.dumps([sorted(settings.items()), inputs], default=_plain).encode()])[:10]


def _chosen(config: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Only the settings that are not defaults, so that a release which adds one still finds its folders."""
    for field in dataclasses.fields(config):
        name, value = prefix + field.name, getattr(config, field.name)
        default = field.default if field.default_factory is dataclasses.MISSING else field.default_factory()
        if dataclasses.is_dataclass(value):
            yield from [(name, type(value).__name__)] * (type(value) is not type(default))
            yield from _chosen(value, f"{name}.")
        elif value != default:
            yield name, value


def _plain(value: Any) -> Any:
    return sorted(_chosen(value)) if dataclasses.is_dataclass(value) else str(value)


def _require_distinct_arms(runs: Sequence[Run], plans: Sequence[dict[str, Job]]) -> None:
    for axis in runs[0].arms:
        outlines = collections.defaultdict(list)
        for run, evaluations in zip(runs, plans, strict=True):
            outlines[run.arms[axis]].append(outline(evaluations))
        for first, second in itertools.combinations(outlines, 2):
            if outlines[first] == outlines[second]:
                raise InputError(
                    f"The arms {first!r} and {second!r} of {axis!r} would run the very same jobs. What they set is "
                    "set again later, or has no effect on any result."
                )
