"""Runs the queries of several threads through one policy, together."""

import functools
import threading
from collections.abc import Hashable, Sequence
from concurrent import futures
from typing import NamedTuple

import jax
import numpy as np

from mbjax.core.episode import Observation
from mbjax.models.base import BasePolicy, Chunks


class Query(NamedTuple):
    kind: Hashable
    observation: Observation
    seed: int
    chunk: futures.Future


class Batcher:
    """Nothing waits for a batch to fill: one holds whatever came in while the last one ran."""

    def __init__(self, policy: BasePolicy, max_batch: int) -> None:
        self._policy, self._lock, self._waiting = policy, threading.Lock(), list[Query]()
        self._sizes = sorted({min(2**power, max_batch) for power in range(max_batch.bit_length() + 1)})
        # A batch of a new shape must be compiled. It goes to the side, so that it holds nobody else up.
        self._main, self._side = futures.ThreadPoolExecutor(1), futures.ThreadPoolExecutor(1)
        self._compiled = set[tuple[Hashable, int]]()

    def warm_up(self, observation: Observation) -> None:
        """Compiles each size of batch for observations like this one."""
        for size in self._sizes:
            self._sample([self._query(observation, 0)], size)

    def __call__(self, observation: Observation, seed: int) -> Chunks:
        query = self._query(observation, seed)
        with self._lock:
            self._waiting.append(query)
        self._main.submit(self._next_batch)
        return query.chunk.result()

    def _query(self, observation: Observation, seed: int) -> Query:
        return Query(self._policy.admit(observation), observation, seed, futures.Future())

    def _next_batch(self) -> None:
        with self._lock:
            batch = [query for query in self._waiting if query.kind == self._waiting[0].kind][: self._sizes[-1]]
            taken = {query.chunk for query in batch}
            self._waiting = [query for query in self._waiting if query.chunk not in taken]
        if batch:
            size = next(size for size in self._sizes if size >= len(batch))
            run = functools.partial(self._run, batch, size)
            run() if (batch[0].kind, size) in self._compiled else self._side.submit(run)

    def _run(self, batch: Sequence[Query], size: int) -> None:
        try:
            chunks = self._sample(batch, size)
        except Exception as error:
            for query in batch:  # Only the query at fault should fail.
                self._run([query], 1) if len(batch) > 1 else query.chunk.set_exception(error)
            return
        for query, chunk in zip(batch, chunks, strict=False):
            query.chunk.set_result(chunk)

    def _sample(self, batch: Sequence[Query], size: int) -> Chunks:
        padded = [*batch, *[batch[-1]] * (size - len(batch))]
        arrays = (query.observation._replace(instruction=()) for query in padded)
        stacked = jax.tree.map(lambda *rows: np.stack(rows) if size > 1 else rows[0][None], *arrays)
        texts = [query.observation.instruction for query in padded]
        chunks = self._policy.sample_checked(stacked._replace(instruction=texts), [query.seed for query in padded])
        self._compiled.add((batch[0].kind, size))
        return chunks
