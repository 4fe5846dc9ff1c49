"""Takes every run of a sweep through generating, training and evaluating, and tabulates the scores."""

import dataclasses
import functools
import logging
from collections.abc import Sequence

import jax
from etils import epath

from mbjax.core import hosts
from mbjax.core.config import checked, record
from mbjax.core.errors import InputError
from mbjax.core.folders import absolute, any_path, claim_folder, read_record
from mbjax.core.progress import Progress, silent
from mbjax.core.timing import Stopwatch
from mbjax.data import questions
from mbjax.data.dataset import Dataset
from mbjax.data.format import MANIFEST
from mbjax.data.subsets import SubsetConfig
from mbjax.jobs.evaluate import evaluate
from mbjax.jobs.evaluations import RESULTS, Results
from mbjax.jobs.generate import generate
from mbjax.jobs.scoring import Score, summarize
from mbjax.jobs.sweep_config import Demonstrations, Evaluation, Existing, Questions, Rollouts, SweepConfig, Training
from mbjax.jobs.sweep_plan import Job, in_order, plan
from mbjax.jobs.train import train
from mbjax.jobs.vqa import vqa
from mbjax.models import storage
from mbjax.report import pages, sweeps

logger = logging.getLogger(__name__)


@record
class Scored:
    score: Score
    folder: str  # As `evaluate --out` leaves it.
    policy: str


@record
class SweptRun:
    arms: dict[str, str]
    seed: int
    evaluations: dict[str, Scored]


@record
class Swept:
    runs: list[SweptRun]
    table: str
    report: str
    seconds: float


@checked
def sweep(
    config: SweepConfig, out: epath.PathLike, *, store: epath.PathLike | None = None, progress: Progress = silent
) -> Swept:
    """Does those jobs that `store`, by default `out`, does not yet hold. All hosts call this together."""
    plans = plan(config)
    jobs = in_order(job for evaluations in plans for job in evaluations.values())
    hosts.require_same("the sweep's jobs", {folder: job.episodes for folder, job in jobs.items()})
    with Stopwatch() as watch, claim_folder(out, {"job": "sweep", "name": config.name}, sweeps.TABLE) as folder:
        worker = Worker(absolute(any_path(store or folder)), jobs, progress)
        worker.resume()
        runs = []
        for run, evaluations in zip(config.runs, plans, strict=True):
            progress("runs", len(runs), len(plans), run.label)
            before, scored = worker.worked, {name: job for name, job in evaluations.items() if worker.make(job)}
            runs.append(SweptRun(arms=run.arms, seed=run.seed, evaluations=worker.scores(scored)))
            if worker.worked > before or len(runs) == len(plans):
                hosts.on_leader("the sweep's table", functools.partial(_report, folder, config, plans, runs))
        progress("runs", len(runs), len(plans))
    if worker.failures:
        reasons = " ".join(f"{name}: {reason}" for name, reason in worker.failures.items())
        raise InputError(f"{folder / sweeps.TABLE} lacks the scores that depend on these jobs. {reasons}")
    return Swept(runs=runs, table=str(folder / sweeps.TABLE), report=str(folder / pages.REPORT), seconds=watch.seconds)


def finished(jobs: dict[str, Job], store: epath.Path | None) -> list[str]:
    """The folders that hold all that is asked of them."""

    def is_finished(job: Job) -> bool:
        if isinstance(job.step, Existing):
            if not any(any_path(path).exists() for path in (job.folder, job.folder.rpartition("@")[0]) if path):
                raise InputError(f"Existing.path is {job.folder}, where there is nothing.")  # A release is FOLDER@NAME.
            return True
        if store is None:
            return False
        path, wanted = job.path(store), job.episodes or 0
        match job.step:
            case Training(config=config):
                return storage.latest_step(path) == config.steps
            case Evaluation():
                return (path / RESULTS).exists() and len(read_record(Results, path / RESULTS).episodes) >= wanted
            case Questions():
                return (path / questions.MANIFEST).exists()
        return (path / MANIFEST).exists() and len(Dataset(path)) >= wanted

    return [folder for folder, job in jobs.items() if is_finished(job)]


class Worker:
    """Does each job at most once, and only if something unfinished needs it."""

    def __init__(self, store: epath.Path, jobs: dict[str, Job], progress: Progress) -> None:
        self.store, self.jobs, self.progress = store, jobs, progress
        self.done = hosts.on_leader("finished jobs", lambda: finished(jobs, store))
        self.failures: dict[str, str] = {}
        self.worked = 0

    def resume(self) -> None:
        """A training resumes only on the data that it began with, so stopped ones go before any data set grows."""

        def stopped() -> list[str]:
            waiting = (
                job for job in self.jobs.values() if isinstance(job.step, Training) and job.folder not in self.done
            )
            begun = (job for job in waiting if storage.latest_step(job.path(self.store)))
            return [job.folder for job in begun if all(finished({own.folder: own}, self.store) for own in job.data)]

        for folder in hosts.on_leader("stopped jobs", stopped):
            self._try(self.jobs[folder])

    def make(self, job: Job) -> bool:
        """Whether the job's results are there now."""
        if job.folder not in self.done and job.folder not in self.failures and all(map(self.make, job.inputs)):
            self._try(self.jobs[job.folder])
        return job.folder in self.done

    def scores(self, evaluations: dict[str, Job]) -> dict[str, Scored]:
        def scored(job: Job) -> Scored:
            results = read_record(Results, job.path(self.store) / RESULTS).episodes[: job.episodes]
            return Scored(score=summarize(results), folder=str(job.path(self.store)), policy=self._policy(job))

        return {name: scored(job) for name, job in evaluations.items()}

    def _try(self, job: Job) -> None:
        """One arm that diverges does not stop the others. On a pod it must, since the other hosts end with it."""
        logger.info("Starting %s.", job.folder)
        self.worked += 1
        try:
            self._run(job)
            self.done.append(job.folder)
        except InputError as error:
            if hosts.count() > 1:
                raise
            logger.warning("%s failed, and the sweep goes on without it. %s", job.folder, error)
            self.failures[job.folder] = str(error)
        jax.clear_caches()  # Or every job's compiled programs would stay in memory.

    def _run(self, job: Job) -> None:
        def progress(stage: str, done: int, total: int, note: str = "") -> None:
            self.progress(f"{stage} {job.folder.partition('/')[2]}", done, total, note)

        step, out, data = job.step, job.path(self.store), [own.path(self.store) for own in job.data]
        policy = job.policy and job.policy.path(self.store)
        match step:
            case Demonstrations():
                generate(step.config, out, step.episodes, seed=step.seed, images=step.images, progress=progress)
            case Rollouts():
                generate(
                    step.config,
                    out,
                    step.episodes,
                    seed=step.seed,
                    images=step.images,
                    policy=policy,
                    max_attempts=step.max_attempts,
                    per_house=step.per_house,
                    progress=progress,
                )
            case Questions():
                ask = functools.partial(vqa, data[0], out, step.config, seed=step.seed, progress=progress)
                hosts.on_leader("asking questions", lambda: ask().pairs)
            case Training(config=config):
                first = [
                    own.episodes for own, path in zip(job.data, data, strict=True) if not questions.is_questions(path)
                ]
                subset = dataclasses.replace(config.subset or SubsetConfig(), first=first)
                train(dataclasses.replace(config, subset=subset), [*data], out, init=policy, progress=progress)
            case Evaluation():
                evaluate(
                    self._policy(job),
                    step.config,
                    step.episodes,
                    out=out,
                    seed=step.seed,
                    condition=step.condition,
                    reference=step.reference,
                    wrong_instruction=step.wrong_instruction,
                    progress=progress,
                )

    def _policy(self, job: Job) -> str:
        assert isinstance(job.step, Evaluation)
        return str(job.policy.path(self.store) if job.policy else job.step.policy)


def _report(folder: epath.Path, config: SweepConfig, plans: Sequence[dict[str, Job]], runs: Sequence[SweptRun]) -> None:
    rows = [
        sweeps.Row(run.arms, run.seed, name, own.score, own.policy, own.folder)
        for run in runs
        for name, own in run.evaluations.items()
    ]
    sweeps.write_sweep(folder, config.name, list(config.runs[0].arms), rows, sum(map(len, plans)))
