"""What all commands share: common options, progress on stderr and results on stdout."""

import contextlib
import contextvars
import dataclasses
import json
import os
import sys
import time
from collections.abc import Callable, Generator
from typing import Annotated, Any, Literal

import rich.console
import rich.progress
from cyclopts import Parameter

from mbjax.core.compilation import keep_compiled_programs
from mbjax.core.progress import Progress, silent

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
TaskFiles = Annotated[
    tuple[str, ...],
    Parameter(
        negative=(),
        json_list=False,
        show_default=False,
        help="A Python file that adds tasks of your own. It is run. May be repeated.",
    ),
]
Backend = Annotated[
    Literal["c", "jax", "warp"] | None, Parameter(help="The physics. The default is the fastest one here.")
]
ApiKey = Annotated[
    str | None, Parameter(env_var="MBJAX_API_KEY", help="The server's key. The variable keeps it out of `ps`.")
]
MaxStep = Annotated[float, Parameter(help="No joint's target may be further than this from the joint.")]
Reference = Annotated[
    bool, Parameter(negative=(), help="Use stock MuJoCo with the maker's robot model, and its OpenGL renderer.")
]


@Parameter(name="*", group="Several hosts")
@dataclasses.dataclass(frozen=True, kw_only=True)
class HostOptions:
    """Every command takes these.

    Args:
        coordinator: The address of host 0, as HOST:PORT, for a job on several hosts.
        num_hosts: How many processes run this command together.
        host_id: Which of them this is, from 0.
        cluster: Detect those three from Cloud TPU or Slurm.
        host_timeout: How many seconds a host waits for the others before it gives up. The default is 1800.
    """

    coordinator: str | None = None
    num_hosts: int | None = None
    host_id: int | None = None
    cluster: Literal["tpu", "slurm"] | None = None
    host_timeout: int | None = None


host_options = contextvars.ContextVar[HostOptions | None]("host_options", default=None)
stderr = rich.console.Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def backend_override(backend: str | None) -> list[str]:
    return [f"PhysicsConfig.backend = {backend!r}"] if backend else []


def run_job(job: Callable[[Progress], Any], as_json: bool, for_people: Callable[[dict], dict] = dict) -> Any:
    """Runs a job that returns a record, and prints that on the leading host. What libraries print goes to stderr."""
    from mbjax.core import hosts
    from mbjax.core.config import to_plain

    keep_compiled_programs()
    given = host_options.get() or HostOptions()
    timeout_s = hosts.TIMEOUT_S if given.host_timeout is None else given.host_timeout
    with (
        _stdout_to_stderr(),
        hosts.join_hosts(given.coordinator, given.num_hosts, given.host_id, cluster=given.cluster, timeout_s=timeout_s),
        _bars() if stderr.is_terminal else _lines() as progress,
    ):
        result = job(progress if hosts.leads() else silent)
    if hosts.leads():
        show(to_plain(result) if as_json else for_people(to_plain(result)), as_json)
    return result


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
def _stdout_to_stderr() -> Generator[None]:
    """For compiled libraries too: Gloo greets its peers on stdout."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(saved, 1)
        os.close(saved)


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
