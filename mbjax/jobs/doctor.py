"""Checks and times what long jobs rely on, on every host, and says what to fix."""

import functools
import secrets
import time
from collections.abc import Callable, Sequence

import jax
from etils import epath

from mbjax.core import hosts
from mbjax.core.config import checked, record
from mbjax.core.errors import InputError
from mbjax.core.folders import any_path
from mbjax.core.progress import Progress, silent
from mbjax.jobs import probes
from mbjax.sim.physics.backends import fastest_backend
from mbjax.sim.physics.seam import Backend

OTHER_BACKEND = "Choose another with --backend, or reinstall mujoco-mjx and the extra for this hardware."
SHARED_FOLDER = "Give --out a folder or gs:// path with room, that every host can read and write."


@record
class Check:
    ok: bool
    seconds: float  # With compiling.
    figures: dict[str, float]  # Each is the least of any host.
    problem: str | None
    fix: str | None


@record
class Diagnosis:
    ok: bool
    platform: str
    device_kind: str
    hosts: int
    devices: int
    backend: str  # The default here.
    checks: dict[str, Check]


@checked
def doctor(out: epath.PathLike = ".", *, backends: Sequence[Backend] = (), progress: Progress = silent) -> Diagnosis:
    """Tries `out` in a folder of its own, which it removes. `backends` replaces `c`, `jax` and the default."""
    scratch = any_path(out) / f"mbjax-doctor-{hosts.share('doctor', secrets.token_hex(4))}"
    physics = dict.fromkeys(backends or ("c", "jax", fastest_backend()))
    plan: dict[str, tuple[Callable[[], probes.Figures], str]] = {
        "accelerators": (probes.devices, 'Install the extra for this hardware: `pip install ".[cuda]"` or `".[tpu]"`.'),
        "compilation_cache": (probes.compilation_cache, "Point JAX_COMPILATION_CACHE_DIR at a folder you can write."),
        "writing": (functools.partial(probes.writing, scratch), SHARED_FOLDER),
        "reading": (functools.partial(probes.reading, scratch), SHARED_FOLDER),
        "locking": (functools.partial(probes.locking, scratch), "Mount it with file locks, such as Lustre's -o flock."),
        "collectives": (probes.collectives, "Open all ports between the hosts. On GPUs, NCCL_DEBUG=INFO says more."),
        **{f"physics_{name}": (functools.partial(probes.physics, name), OTHER_BACKEND) for name in physics},
        "renderer": (probes.renderer, "Upgrade JAX. Until then, generate with --no-images and draw on other hardware."),
    }
    checks = {}
    try:
        for name, (probe, fix) in plan.items():
            progress("doctor", len(checks), len(plan), name)
            checks[name] = _run(name, probe, fix)
    finally:
        if hosts.leads():
            probes.remove(scratch)
    hosts.barrier("clearing up")
    probes.remove(scratch)  # The hosts may turn out not to share it.
    progress("doctor", len(checks), len(plan))
    return Diagnosis(
        ok=all(check.ok for check in checks.values()),
        platform=jax.default_backend(),
        device_kind=jax.local_devices()[0].device_kind,
        hosts=hosts.count(),
        devices=jax.device_count(),
        backend=fastest_backend(),
        checks=checks,
    )


def _run(name: str, probe: Callable[[], probes.Figures], fix: str) -> Check:
    began_s, figures, problem = time.monotonic(), {}, None
    with hosts.phase(f"Checking {name}"):
        try:
            figures = probe()
        except Exception as error:  # Whatever went wrong is a finding, and the other checks go on.
            problem = str(error) if isinstance(error, InputError | OSError) else repr(error)
    reports = hosts.gather("a check", [figures, problem])
    problems = [f"Host {host}: " * (len(reports) > 1) + found for host, (_, found) in enumerate(reports) if found]
    return Check(
        ok=not problems,
        seconds=time.monotonic() - began_s,
        figures={key: min(own.get(key, value) for own, _ in reports) for key, value in figures.items()},
        problem=" ".join(problems[:3]) or None,
        fix=fix if problems else None,
    )
