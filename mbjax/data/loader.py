"""Shuffled batches of observations and action chunks, through Grain."""

import functools
from collections.abc import Callable, Sequence

import grain
import numpy as np
import pydantic
from jaxtyping import Int

from mbjax.core.actions import ActionMode, encode_actions
from mbjax.core.arrays import locate
from mbjax.core.config import record
from mbjax.core.episode import Batch, Episode, Inputs
from mbjax.core.threads import usable_cores
from mbjax.data.chunks import action_chunks
from mbjax.data.dataset import Dataset

CACHED_EPISODES = 4096

Tokenize = Callable[[Sequence[str]], Int[np.ndarray, "batch token"]]


@record
class LoaderConfig:
    workers: pydantic.NonNegativeInt = 0  # Processes. With none, threads of this process read the data.


class Examples:
    """Every step of some data sets, numbered in order. It holds plain values only, so workers need no config."""

    def __init__(self, datasets: Sequence[Dataset], mode: ActionMode, horizon: int, tokenize: Tokenize) -> None:
        self.datasets, self.mode, self.horizon, self.tokenize = datasets, mode, horizon, tokenize
        self._firsts = np.cumsum([0] + [dataset.steps for dataset in datasets])
        self._episode = functools.lru_cache(CACHED_EPISODES)(self._read_episode)

    def __reduce__(self) -> tuple:
        return Examples, (self.datasets, self.mode, self.horizon, self.tokenize)

    def __len__(self) -> int:
        return int(self._firsts[-1])

    def read(self, numbers: Sequence[int] | np.ndarray) -> Batch:
        frames, states, texts, chunks, valid = zip(*map(self._read_example, numbers), strict=True)
        embodiment, state = self.datasets[0].embodiment, np.stack(states)
        images = {item.name: item.seen(np.stack([views[item.name] for views in frames])) for item in embodiment.cameras}
        actions = encode_actions(embodiment, self.mode, np.stack(chunks), state)
        return Batch(Inputs(images, state, self.tokenize(texts)), actions, np.stack(valid))

    def _read_example(self, number: int) -> tuple:
        source, number = locate(self._firsts, number)
        dataset = self.datasets[source]
        index, step = locate(dataset.first_steps, number)
        episode = self._episode(source, index)
        chunk, valid = action_chunks(episode.steps["action"], step, self.horizon)
        return dataset.frames(index, step), episode.steps["state"][step], episode.instruction, chunk, valid

    def _read_episode(self, source: int, index: int) -> Episode:
        episode = self.datasets[source][index]
        steps = {name: episode.steps[name] for name in ("state", "action")}
        return Episode(instruction=episode.instruction, steps=steps)


def load_batches(
    examples: Examples, config: LoaderConfig, batch_size: int, seed: int, steps: range
) -> grain.IterDataset[Batch]:
    """Row i of batch n is element n * batch_size + i of one endless shuffle, so a step is the whole data position."""
    order = grain.MapDataset.range(len(examples)).shuffle(seed).repeat()
    batches = order[steps.start * batch_size : steps.stop * batch_size].batch(batch_size).map(examples.read)
    if config.workers:
        one_thread = batches.to_iter_dataset(grain.ReadOptions(num_threads=0))
        return one_thread.mp_prefetch(grain.MultiprocessingOptions(num_workers=config.workers))
    threads = min(max(usable_cores() // 2, 1), 8)
    return batches.to_iter_dataset(grain.ReadOptions(num_threads=threads, prefetch_buffer_size=2 * threads))
