"""Trains a policy on data sets, with checkpoints to resume from."""

import contextlib
import dataclasses
import itertools
import logging
from typing import Annotated

import jax
import numpy as np
import orbax.checkpoint as ocp
import pydantic
from etils import epath

from mbjax.core.arrays import locate
from mbjax.core.config import Count, Seed, checked, record, to_plain
from mbjax.core.errors import InputError
from mbjax.core.folders import FORMAT_VERSION, claim_folder, local_path
from mbjax.core.memory import reuse_freed_memory
from mbjax.core.mesh import MeshConfig, batch_sharding, make_mesh
from mbjax.core.progress import Progress, silent
from mbjax.core.timing import Stopwatch
from mbjax.data.dataset import Dataset
from mbjax.data.loader import Examples, LoaderConfig, load_batches
from mbjax.data.statistics import measure, spread_over
from mbjax.jobs.optimization import Metrics, OptimizerConfig, Trainer, TrainState
from mbjax.jobs.train_log import TrainLog
from mbjax.models import storage
from mbjax.models.policy import Policy, PolicyConfig, PolicySpec
from mbjax.models.tokenizer import vocabulary_of

# What a resumed run may change. Only `steps` alters what is learned, by stretching the schedule.
MAY_CHANGE = ["config." + name for name in ("steps", "log_every", "checkpoint_every", "mesh", "loader")]

logger = logging.getLogger(__name__)


@record
class TrainConfig:
    policy: PolicyConfig = dataclasses.field(default_factory=PolicyConfig)
    optimizer: OptimizerConfig = dataclasses.field(default_factory=OptimizerConfig)
    mesh: MeshConfig = dataclasses.field(default_factory=MeshConfig)
    loader: LoaderConfig = dataclasses.field(default_factory=LoaderConfig)
    steps: Annotated[int, pydantic.Field(ge=1, le=10**9)] = 10_000
    batch_size: Annotated[int, pydantic.Field(ge=1, le=65_536)] = 64
    seed: Seed = 0
    log_every: Count = 50
    checkpoint_every: Count = 1000


@record
class Trained:
    step: int
    loss: float  # The mean over the last logged steps.
    samples_per_second: float  # In this call, compiling apart. It is 0 if the run was already complete.
    seconds: float
    compile_seconds: float


@checked
def train(
    config: TrainConfig,
    data: Annotated[list[epath.PathLike], pydantic.Field(min_length=1)],
    out: epath.PathLike,
    *,
    progress: Progress = silent,
) -> Trained:
    """Trains on every step of the data sets alike. Called again, it resumes from the last checkpoint in `out`."""
    datasets = [Dataset(path) for path in data]
    for dataset in datasets:
        dataset.require_images()
        dataset.embodiment.require_same(datasets[0].embodiment, dataset.folder, datasets[0].folder)
    if (reached := storage.latest_step(local_path(out))) > config.steps:
        raise InputError(f"{out} has already trained for {reached} steps, more than the {config.steps} asked for.")
    reuse_freed_memory()
    mesh = make_mesh(config.mesh)
    rows = batch_sharding(mesh, config.batch_size)
    settings = {"job": "train", "config": to_plain(config), "data_digests": [item.manifest.digest for item in datasets]}

    with (
        Stopwatch() as watch,
        claim_folder(out, settings, f"{storage.CHECKPOINTS}/*", MAY_CHANGE) as run,
        _checkpoints(run) as checkpoints,
    ):
        first = checkpoints.latest_step() or 0
        progress("train", first, config.steps)
        policy = Policy(storage.read_spec(run)) if first else fit_policy(config.policy, datasets)
        storage.write_spec(run, policy.spec)
        trainer = Trainer(policy, config.optimizer, config.steps, config.seed, mesh)
        state = _restore(checkpoints, trainer.layout) if first else trainer.start()
        examples = Examples(datasets, config.policy.action_mode, config.policy.horizon, policy.tokenizer)
        batches = load_batches(examples, config.loader, config.batch_size, config.seed, range(first, config.steps))

        def running_s() -> float:
            return watch.seconds - watch.compile_seconds

        recent: list[Metrics] = []
        began_s = logged_s = running_s()
        with TrainLog(run, first) as log, contextlib.closing(iter(batches)) as stream:
            for step, batch in enumerate(stream, first + 1):
                state, metrics = trainer.step(state, jax.device_put(batch, rows), step - 1)
                recent.append(metrics)
                saving = step % config.checkpoint_every == 0 or step == config.steps
                if saving or step % config.log_every == 0:
                    values = _average(recent, step)
                    values["samples_per_second"] = len(recent) * config.batch_size / (running_s() - logged_s)
                    log.write(step, values)
                    recent, logged_s = [], running_s()
                    progress("train", step, config.steps, f"loss {values['loss']:.4f}")
                if saving:
                    checkpoints.save(step, args=ocp.args.Composite(**_each(ocp.args.StandardSave, state)))
        return Trained(
            step=config.steps,
            loss=log.rows[-1]["loss"],
            samples_per_second=(config.steps - first) * config.batch_size / max(logged_s - began_s, 1e-9),
            seconds=watch.seconds,
            compile_seconds=watch.compile_seconds,
        )


def fit_policy(config: PolicyConfig, datasets: list[Dataset]) -> Policy:
    """A policy without weights, whose statistics and vocabulary are those of the data."""
    embodiment = datasets[0].embodiment
    firsts = np.cumsum([0, *map(len, datasets)])
    chosen = (locate(firsts, number) for number in spread_over(firsts[-1]))
    sample = (datasets[source][index] for source, index in chosen)
    statistics = measure(sample, embodiment, config.action_mode, config.horizon, config.scale_per_step)
    vocabulary = vocabulary_of(word for dataset in datasets for word in dataset.manifest.words)
    policy = Policy(
        PolicySpec(
            format_version=FORMAT_VERSION,
            config=config,
            embodiment=embodiment,
            statistics=statistics,
            vocabulary=vocabulary,
        )
    )
    for kind, normalizer, dimensions in (
        ("state", policy.states, embodiment.state),
        ("action", policy.actions, embodiment.action),
    ):
        for dimension in itertools.compress(dimensions, normalizer.flat):
            logger.warning("The %s %r hardly varies in the data, so its scale is set to a floor.", kind, dimension.name)
    return policy


def _checkpoints(run: epath.Path) -> ocp.CheckpointManager:
    options = ocp.CheckpointManagerOptions(max_to_keep=2, cleanup_tmp_directories=True)
    return ocp.CheckpointManager(run.resolve() / storage.CHECKPOINTS, options=options)


def _restore(checkpoints: ocp.CheckpointManager, layout: TrainState) -> TrainState:
    arguments = ocp.args.Composite(**_each(ocp.args.StandardRestore, layout))
    return TrainState(**checkpoints.restore(checkpoints.latest_step(), args=arguments))


def _each(wrap: type, state: TrainState) -> dict:
    return {name: wrap(part) for name, part in state._asdict().items()}


def _average(recent: list[Metrics], step: int) -> dict[str, float]:
    means = np.array(jax.device_get(recent), np.float64).mean(0)
    if not np.isfinite(means).all():
        raise InputError(f"The loss stopped being finite by step {step}. Lower OptimizerConfig.learning_rate.")
    return dict(zip(Metrics._fields, means.tolist(), strict=True))
