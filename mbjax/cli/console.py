"""What all commands share: common options, progress on stderr and results on stdout."""

import contextlib
import json
import sys
import time
from collections.abc import Callable, Generator
from typing import Annotated, Any, Literal

import rich.console
import rich.progress
from cyclopts import Parameter

from mbjax.core.progress import Progress

LOG_EVERY_S = 30

AsJson = Annotated[bool, Parameter(name="--json", negative=(), help="Print the result as one JSON object.")]
Overrides = Annotated[
    tuple[str, ...],
    Parameter(
        name="--gin",
        negative=(),
        json_list=False,
        show_default=False,
        help="Override a setting: 'Name.field = value'. May be repeated.",
    ),
]
Backend = Annotated[
    Literal["c", "jax", "warp"] | None, Parameter(help="The physics. The default is the fastest one here.")
]
Reference = Annotated[
    bool, Parameter(negative=(), help="Use stock MuJoCo with the maker's robot model, and its OpenGL renderer.")
]

stderr = rich.console.Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def backend_override(backend: str | None) -> list[str]:
    return [f"PhysicsConfig.backend = {backend!r}"] if backend else []


def run_job(job: Callable[[Progress], Any], as_json: bool) -> None:
    """Runs a job that returns a record, and prints that. Whatever libraries print meanwhile goes to stderr."""
    from mbjax.core.config import to_plain

    with contextlib.redirect_stdout(sys.stderr), _bars() if stderr.is_terminal else _lines() as progress:
        result = job(progress)
    show(to_plain(result), as_json)


def show(result: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps(result))
        return
    width = max(map(len, result))
    for name, value in result.items():
        print(f"{name:{width}}  {_readable(value)}")


def _readable(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {_readable(item)}" for name, item in value.items()) or "none"
    if isinstance(value, list):
        return ", ".join(map(_readable, value)) or "none"
    if isinstance(value, float):
        return f"{value:.0f}" if value >= 100 else f"{value:.3g}"
    return "none" if value is None else str(value)


@contextlib.contextmanager
def _bars() -> Generator[Progress]:
    columns = (
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(),
        rich.progress.MofNCompleteColumn(),
        rich.progress.TimeRemainingColumn(elapsed_when_finished=True),
        rich.progress.TextColumn("{task.fields[note]}", markup=False),
    )
    with rich.progress.Progress(*columns, console=stderr, refresh_per_second=2) as bars:
        tasks, notes = {}, {}

        def progress(stage: str, done: int, total: int, note: str = "") -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage, total=total, completed=done, note=note)
            notes[stage] = note or notes.get(stage, "")
            bars.update(tasks[stage], completed=done, note=notes[stage])

        yield progress


@contextlib.contextmanager
def _lines() -> Generator[Progress]:
    """For a log file: a line when a stage starts or ends, and now and then between."""
    shown_at: dict[str, float] = {}

    def progress(stage: str, done: int, total: int, note: str = "") -> None:
        if done == total or stage not in shown_at or time.monotonic() - shown_at[stage] > LOG_EVERY_S:
            shown_at[stage] = time.monotonic()
            stderr.print(f"{stage}: {done}/{total} {note}".rstrip())

    yield progress
