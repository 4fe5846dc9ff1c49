"""Brings batches to the devices, one step ahead, with the hosts in step."""

import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self

import grain
import jax
import numpy as np
from jax.sharding import NamedSharding

from mbjax.core import hosts
from mbjax.core.episode import Batch
from mbjax.data.dataset import Dataset
from mbjax.data.examples import Draw, Examples, Form
from mbjax.data.questions import Questions
from mbjax.data.sampling import SamplingConfig
from mbjax.models.policy import Policy


def examples_for(
    policy: Policy, datasets: Sequence[Dataset], config: SamplingConfig, questions: Sequence[Questions] = ()
) -> Examples:
    """The frames of a data set without images are drawn live."""
    own, points = policy.config, bool(policy.term_weights.get("point"))
    for dataset in datasets if points else ():
        dataset.points(0, 0)  # It says why, if it has none.
    scribe = policy.scribe(answers=bool(questions))
    form = Form(policy.spec.embodiment, own.sight, own.action_mode, own.horizon, policy.prompter, scribe, points)
    draws = {i: _live_frames(dataset) for i, dataset in enumerate(datasets) if not dataset.manifest.has_images}
    return Examples(datasets, config, form, draws, questions)


def own_rows(sharding: NamedSharding, batch_size: int) -> list[int]:
    """Those of a batch that this host's devices hold."""
    parts = sharding.addressable_devices_indices_map((batch_size,)).values()
    return sorted({row for part in parts if part for row in range(batch_size)[part[0]]})


def to_devices(
    name: str, batch: Batch, sharding: NamedSharding, batch_size: int, stop: bool = False
) -> tuple[Batch, bool]:
    """Joins the hosts' rows, whose prompts may differ in length. Also tells whether any host wants to stop."""
    lengths, stops = zip(*hosts.gather(name, [batch.inputs.prompt.ids.shape[1], stop]), strict=True)
    batch = batch._replace(inputs=batch.inputs._replace(prompt=batch.inputs.prompt.padded(max(lengths))))
    if hosts.count() == 1:
        return jax.device_put(batch, sharding), stop

    def join(rows: np.ndarray) -> jax.Array:
        return jax.make_array_from_process_local_data(sharding, rows, (batch_size, *rows.shape[1:]))

    return jax.tree.map(join, batch), any(stops)


class Feed:
    def __init__(
        self, batches: grain.IterDataset[Batch], sharding: NamedSharding, batch_size: int, stop: threading.Event
    ) -> None:
        self._batches, self._sharding, self._batch_size, self._stop = batches, sharding, batch_size, stop
        self.waited_s = 0.0  # With the devices idle.

    def __enter__(self) -> Self:
        self._stream, self._thread = iter(self._batches), ThreadPoolExecutor(1)
        self._coming = self._thread.submit(self._fetch)
        return self

    def __exit__(self, error: object, *_: object) -> None:
        self._thread.shutdown(wait=error is None or hosts.count() == 1)  # It may be waiting for a host that is gone.
        self._stream.close()

    def next(self, running: Any) -> tuple[Batch, bool]:
        """A batch, and whether it is to be the last. `running` is some result of the step in progress."""
        if not self._coming.done():
            jax.block_until_ready(running)
            began_s = time.perf_counter()
            self._coming.exception()
            self.waited_s += time.perf_counter() - began_s
        fetched, self._coming = self._coming.result(), self._thread.submit(self._fetch)
        return fetched

    def _fetch(self) -> Any:
        if (batch := next(self._stream, None)) is not None:
            return to_devices("a train step", batch, self._sharding, self._batch_size, self._stop.is_set())
        return None


def _live_frames(dataset: Dataset) -> Draw:
    from mbjax.jobs.live_frames import LiveFrames  # Other training needs no simulator.

    return LiveFrames(dataset)
