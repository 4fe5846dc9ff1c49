"""Measures of a policy in training, other than its training loss."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from jax.sharding import NamedSharding

from mbjax.core.progress import Progress
from mbjax.data.examples import Examples
from mbjax.data.sampling import Part, pick_order, picks_of
from mbjax.jobs.feeding import own_rows, to_devices
from mbjax.jobs.optimization import Trainer
from mbjax.jobs.train_config import TrainConfig
from mbjax.models.groups import Weights


class Monitor(NamedTuple):
    every: int
    measure: Callable[[Weights], dict[str, float]]


def monitors(
    config: TrainConfig,
    trainer: Trainer,
    examples: Examples,
    held_out: Sequence[Part],
    sharding: NamedSharding,
    progress: Progress,
) -> list[Monitor]:
    """With several data sets, each has measures of its own, numbered as the data sets are given.

    Real data has no scenes to be scored in, which is an error only if all of it is real.
    """
    names, found = [f"/{i}" * (len(held_out) > 1) for i in range(len(held_out))], []
    if validation := config.validation:
        size, batches, rows = config.batch_size, range(validation.batches), own_rows(sharding, config.batch_size)
        alone = dataclasses.replace(config.sampling, mixture=None)
        orders = {i: pick_order(alone, [part], 0) for i, part in enumerate(held_out) if len(part.episodes)}

        def loss(weights: Weights, part: int, number: int) -> float:
            """The examples and the noise are the same every time, so that only the weights change the loss."""
            batch = examples.read([pick._replace(part=part) for pick in picks_of(orders[part], number, size, rows)])
            return float(trainer.validation_loss(weights, to_devices("validation", batch, sharding, size)[0], number))

        def validate(weights: Weights) -> dict[str, float]:
            losses = {i: [loss(weights, i, number) for number in batches] for i in orders}
            return {f"validation_loss{names[i]}": float(np.mean(own)) for i, own in losses.items()}

        found.append(Monitor(validation.every, validate))
    if config.closed_loop:
        from mbjax.jobs.closed_loop import ClosedLoop  # Other training needs no simulator.

        every = dict(zip(names, examples.datasets, strict=True))
        scored = {name: own for name, own in every.items() if "sim" in own.manifest.source.get("config", {})} or every
        loop = ClosedLoop(trainer.policy, [*scored.values()], config.closed_loop.episodes, progress)
        found.append(Monitor(config.closed_loop.every, lambda weights: loop.measure(weights, [*scored])))
    return found
