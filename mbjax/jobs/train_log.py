"""A run's log, as JSON Lines and as TensorBoard events, and the figures that go into it."""

import contextlib
import json
import pathlib
import tempfile
import time
from collections.abc import Generator, Sequence
from typing import Any, Self

import jax
import numpy as np
from etils import epath
from tensorboardX.event_file_writer import EventsWriter
from tensorboardX.proto import event_pb2
from tensorboardX.summary import scalar

from mbjax.core import hosts, remote
from mbjax.core.errors import InputError
from mbjax.core.flops import peak_flops
from mbjax.core.folders import write_whole
from mbjax.core.timing import Stopwatch

LOG, EVENTS = "log.jsonl", "tensorboard"
UPLOAD_EVERY_S = 60


def read_log(run: epath.Path) -> list[dict[str, float]]:
    """A row for each step, joining its lines. A killed run may leave half a line at the end."""
    text = (run / LOG).read_text() if (run / LOG).exists() else ""
    rows: dict[int, dict[str, float]] = {}
    for line in map(json.loads, text.split("\n")[:-1]):
        rows.setdefault(line["step"], {}).update(line)
    return list(rows.values())


def source_losses(row: dict[str, float], names: Sequence[str]) -> dict[str, float]:
    """Of those among several data sets that had examples in a row of the log."""
    return {name: row[f"loss/{number}"] for number, name in enumerate(names) if f"loss/{number}" in row}


class TrainLog:
    """Opening it forgets the rows after `step`, which a resumed run is about to redo. Only the leader writes.

    A remote file cannot be added to, so that log is kept here, and copied there now and then.
    """

    def __init__(self, run: epath.Path, step: int) -> None:
        self._run, self._step, self._open, self._uploaded_s = run, step, contextlib.ExitStack(), 0.0

    def __enter__(self) -> Self:
        if hosts.leads():
            self._folder = self._run
            if remote.is_remote(self._run):
                self._folder = epath.Path(self._open.enter_context(tempfile.TemporaryDirectory(prefix="mbjax-")))
            rows = [row for row in read_log(self._run) if row["step"] <= self._step]
            write_whole(self._folder / LOG, "".join(json.dumps(row) + "\n" for row in rows))
            self._lines = self._open.enter_context((self._folder / LOG).open("a"))
            (self._folder / EVENTS).mkdir(exist_ok=True)
            # Unlike a SummaryWriter, it has no thread in which an error would go unseen.
            self._events = EventsWriter(str(self._folder / EVENTS / "events"))
            self._open.callback(self._events.close)
            restart = event_pb2.SessionLog(status=event_pb2.SessionLog.START)  # TensorBoard then drops the later steps.
            self._events.write_event(event_pb2.Event(step=self._step + 1, session_log=restart))
        return self

    def __exit__(self, *_: object) -> None:
        self._open.close()

    def profiling(self) -> contextlib.AbstractContextManager:
        return jax.profiler.trace(str(self._folder / EVENTS)) if hosts.leads() else contextlib.nullcontext()

    def write(self, step: int, values: dict[str, float], flush: bool) -> None:
        if not hosts.leads():
            return
        self._lines.write(json.dumps({"step": step, **values}) + "\n")
        self._lines.flush()
        for name, value in values.items():
            self._events.write_event(event_pb2.Event(wall_time=time.time(), step=step, summary=scalar(name, value)))
        self._events.flush()
        if self._folder != self._run and (flush or time.monotonic() - self._uploaded_s > UPLOAD_EVERY_S):
            for file in filter(pathlib.Path.is_file, pathlib.Path(self._folder, EVENTS).rglob("*")):
                write_whole(self._run / file.relative_to(self._folder), file.read_bytes())
            write_whole(self._run / LOG, (self._folder / LOG).read_bytes())
            self._uploaded_s = time.monotonic()


class Meter:
    """Means and rates since the last reading. Its clock leaves out compiling, and whatever is `paused`."""

    def __init__(self, watch: Stopwatch, batch_size: int) -> None:
        self._watch, self._batch_size, self._peak_flops = watch, batch_size, peak_flops()
        self._recent: list[Any] = []
        self._began_s, self._seconds, self._samples, self._waited_s = self._clock_s(), 0.0, 0, 0.0
        self.step_flops = 0.0

    @property
    def samples_per_second(self) -> float:
        return self._samples / self._seconds if self._samples else 0.0

    def add(self, metrics: Any) -> None:
        self._recent.append(metrics)

    def read(self, step: int, waited_s: float) -> dict[str, float]:
        means = jax.tree.map(lambda *own: np.mean(own, 0, np.float64).tolist(), *jax.device_get(self._recent))._asdict()
        sources, steps = means.pop("sources") or ((), ()), len(self._recent)
        means |= means.pop("terms") or {}
        if not np.isfinite([*means.values()]).all():
            raise InputError(
                f"The loss stopped being finite by step {step}, and nothing since the last checkpoint was saved. "
                "Lower OptimizerConfig.learning_rate."
            )
        for number, (part, share) in enumerate(zip(*sources, strict=True)):
            means |= {f"share/{number}": share} | ({f"loss/{number}": part / share} if share else {})
        seconds = max(self._clock_s() - self._began_s, 1e-9)
        values = means | {
            "samples_per_second": steps * self._batch_size / seconds,
            "tflops": steps * self.step_flops / seconds / 1e12,
            "data_wait": min((waited_s - self._waited_s) / seconds, 1),
        }
        self._seconds, self._samples = self._seconds + seconds, self._samples + steps * self._batch_size
        self._recent, self._began_s, self._waited_s = [], self._began_s + seconds, waited_s
        return values | ({"mfu": 1e12 * values["tflops"] / self._peak_flops} if self._peak_flops else {})

    @contextlib.contextmanager
    def paused(self) -> Generator[None]:
        began_s = self._clock_s()
        yield
        self._began_s += self._clock_s() - began_s

    def _clock_s(self) -> float:
        return self._watch.seconds - self._watch.compile_seconds
