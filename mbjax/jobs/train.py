"""Trains a policy on data sets, with checkpoints to resume from."""

import contextlib
import os
from collections.abc import Sequence
from typing import Annotated

import jax
import pydantic
from etils import epath

from mbjax.core import hosts
from mbjax.core.config import checked, record, to_plain
from mbjax.core.errors import InputError, Terminated
from mbjax.core.flops import model_flops
from mbjax.core.folders import any_path, claim_folder
from mbjax.core.memory import reuse_freed_memory
from mbjax.core.mesh import batch_sharding, make_mesh
from mbjax.core.progress import Progress, silent
from mbjax.core.timing import Stopwatch
from mbjax.data.loader import load_batches
from mbjax.data.questions import Questions
from mbjax.data.sampling import Part, pick_order
from mbjax.jobs.checkpoints import Checkpoints, termination
from mbjax.jobs.feeding import Feed, examples_for, own_rows
from mbjax.jobs.monitors import monitors
from mbjax.jobs.optimization import Trainer, TrainState
from mbjax.jobs.starting import find_start, start_state
from mbjax.jobs.train_config import TrainConfig
from mbjax.jobs.train_log import Meter, TrainLog, read_log, source_losses
from mbjax.models import storage

# What a resumed run may change. Only `steps` alters what is learned, by stretching the schedule.
MAY_CHANGE = [
    f"config.{name}"
    for name in (
        *("steps", "log_every", "checkpoint_every", "profile", "mesh", "loader", "closed_loop"),
        *("validation.every", "validation.batches", "optimizer.microbatches"),
    )
]
PROFILED, PROFILE_UNTIL = 5, 15  # The steps before those warm up.


@record
class Trained:
    step: int
    loss: float  # The mean over the last logged steps.
    source_losses: dict[str, float]  # The same for each data set, if there are several.
    samples_per_second: float  # In this call, compiling and monitors apart. It is 0 if the run was already complete.
    seconds: float
    compile_seconds: float


@checked
def train(
    config: TrainConfig,
    data: Annotated[list[epath.PathLike], pydantic.Field(min_length=1)],
    out: epath.PathLike,
    *,
    init: epath.PathLike | None = None,
    progress: Progress = silent,
) -> Trained:
    """Starts from the policy `init`, if given. Called again, it resumes from the last checkpoint in `out`."""
    datasets, questions = config.open_data(data)
    if (reached := storage.latest_step(any_path(out))) > config.steps:
        raise InputError(f"{out} has already trained for {reached} steps, more than the {config.steps} asked for.")
    reuse_freed_memory()
    mesh, (parts, held_out) = make_mesh(config.mesh), config.split(datasets)
    batch_sharding(mesh, config.batch_size // config.optimizer.microbatches)
    init = None if init is None else os.fspath(any_path(init))
    digests = [own.manifest.digest for own in (*datasets, *questions)]
    settings = {"job": "train", "config": to_plain(config), "data_digests": digests, "init": init}

    with (
        Stopwatch() as watch,
        claim_folder(out, settings, f"{storage.CHECKPOINTS}/*[0-9]", MAY_CHANGE, TrainConfig) as run,
        Checkpoints(run) as checkpoints,
        hosts.failing_together(),
    ):
        progress("train", checkpoints.step, config.steps)
        with hosts.phase("Preparing the policy"):
            start = None if checkpoints.step else find_start(config, parts, init, mesh, questions)
            policy = start.policy if start else storage.read_policy(run)
            hosts.on_leader("describing the policy", lambda: storage.describe_policy(run, policy))
            trainer = Trainer(policy, config.optimizer, config.steps, config.seed, mesh, config.augmentation)
            state = start_state(trainer, start) if start else checkpoints.restore(trainer.layout)
        rate = _take_steps(config, trainer, state, (parts, held_out, questions), run, checkpoints, watch, progress)
        last = hosts.on_leader("the last loss", lambda: read_log(run)[-1])
    if checkpoints.step < config.steps:
        raise Terminated(f"Asked to stop. Step {checkpoints.step} is saved, and the same command resumes from it.")
    return Trained(
        step=config.steps,
        loss=last["loss"],
        source_losses=source_losses(last, _names(parts)),
        samples_per_second=rate,
        seconds=watch.seconds,
        compile_seconds=watch.compile_seconds,
    )


def _take_steps(
    config: TrainConfig,
    trainer: Trainer,
    state: TrainState,
    split: tuple[Sequence[Part], Sequence[Part], Sequence[Questions]],
    run: epath.Path,
    checkpoints: Checkpoints,
    watch: Stopwatch,
    progress: Progress,
) -> float:
    """Returns the samples a second."""
    (parts, held_out, questions), size, first = split, config.batch_size, checkpoints.step
    sharding = batch_sharding(trainer.mesh, size)
    examples = examples_for(trainer.policy, [part.dataset for part in parts], config.sampling, questions)
    order = pick_order(config.sampling, parts, config.seed, questions)
    batches = load_batches(examples, order, config.loader, size, range(first, config.steps), own_rows(sharding, size))
    watching, meter = monitors(config, trainer, examples, held_out, sharding, progress), Meter(watch, size)
    traced = range(first + 1, config.steps + 1)[:PROFILE_UNTIL][-PROFILED:] if config.profile else ()
    metrics = None
    with (
        termination() as terminated,
        TrainLog(run, first) as log,
        Feed(batches, sharding, size, terminated) as feed,
        contextlib.ExitStack() as profile,
    ):
        for step in range(first + 1, config.steps + 1):
            if step in traced[:1]:
                profile.enter_context(log.profiling())
            batch, stopping = feed.next(metrics)
            with hosts.phase("Compiling and taking a first step") if step == first + 1 else contextlib.nullcontext():
                if step == first + 1:
                    meter.step_flops = model_flops(trainer.step.trace(state, batch, trainer.tick(step - 1)).jaxpr.jaxpr)
                before, (state, metrics) = metrics, trainer.step(state, batch, trainer.tick(step - 1))
                jax.block_until_ready(before or metrics)  # Steps that queued up would hold back a last checkpoint.
            meter.add(metrics)
            if step in traced[-1:]:
                jax.block_until_ready(metrics)
                profile.close()

            ending = step == config.steps
            saving = ending or stopping or step % config.checkpoint_every == 0
            due = [monitor for monitor in watching if not stopping and (ending or step % monitor.every == 0)]
            if saving or due or step % config.log_every == 0:
                log.write(step, values := meter.read(step, feed.waited_s), flush=saving)
                losses = [("loss", values["loss"]), *source_losses(values, _names(parts)).items()]
                progress("train", step, config.steps, ", ".join(f"{name} {loss:.4f}" for name, loss in losses))
                checkpoints.check()
            if saving:  # Before the monitors, which may take longer than a scheduler waits.
                checkpoints.save(step, state)
            for monitor in due:
                with meter.paused():
                    log.write(step, monitor.measure(state.best_weights), flush=True)
            if stopping:
                break
    return meter.samples_per_second


def _names(parts: Sequence[Part]) -> list[str]:
    """Each data set's folder, with its number if another has the same name."""
    names = [part.dataset.folder.name for part in parts]
    return [name if names.count(name) == 1 else f"{name}/{number}" for number, name in enumerate(names)]
