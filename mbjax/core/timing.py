"""Wall time, with JAX's compile time told apart."""

import time
from typing import Self

import jax.monitoring


class Stopwatch:
    """A context that times itself, and the spans within it in which any thread was tracing, lowering or compiling."""

    def __enter__(self) -> Self:
        self._began, self._compiling = time.perf_counter(), []
        jax.monitoring.register_event_time_span_listener(self._note)
        return self

    def __exit__(self, *_: object) -> None:
        jax.monitoring.unregister_event_time_span_listener(self._note)

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._began

    @property
    def compile_seconds(self) -> float:
        total = covered = 0.0
        for start, end in sorted(self._compiling):  # Spans nest and overlap.
            total += max(end - max(start, covered), 0)
            covered = max(covered, end)
        return total

    def _note(self, event: str, start_time: float, end_time: float, **_: str | int) -> None:
        if event.startswith("/jax/core/compile/"):
            self._compiling.append((start_time, end_time))
