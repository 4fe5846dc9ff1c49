"""Batches of examples, read ahead through Grain."""

from collections.abc import Sequence

import grain
import pydantic

from mbjax.core.config import record
from mbjax.core.episode import Batch
from mbjax.core.errors import InputError
from mbjax.core.threads import usable_cores
from mbjax.data.examples import Examples
from mbjax.data.sampling import Pick, picks_of

MAX_THREADS = 16


@record
class LoaderConfig:
    workers: pydantic.NonNegativeInt = 0  # Processes. With none, threads of this process read the data.


def load_batches(
    examples: Examples,
    order: grain.MapDataset[Pick],
    config: LoaderConfig,
    batch_size: int,
    steps: range,
    rows: Sequence[int] | None = None,
) -> grain.IterDataset[Batch]:
    """A host reads only its own `rows` of each batch."""

    def read(step: int) -> Batch:
        return examples.read(picks_of(order, step, batch_size, rows))

    batches = grain.MapDataset.range(steps.start, steps.stop).map(read)
    if config.workers:
        if examples.draws:
            raise InputError("Frames are drawn live on this process's devices, so LoaderConfig.workers must be 0.")
        one_thread = batches.to_iter_dataset(grain.ReadOptions(num_threads=0))
        return one_thread.mp_prefetch(grain.MultiprocessingOptions(num_workers=config.workers))
    threads = min(usable_cores(), MAX_THREADS)
    return batches.to_iter_dataset(grain.ReadOptions(num_threads=threads, prefetch_buffer_size=threads + 1))
