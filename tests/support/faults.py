"""Runs a command again and again, ending each run with a kill or a full disk at a random moment. It needs Linux."""

import collections
import itertools
import os
import random
import resource
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

KILLS, FULL_DISKS = 20, 5


class Case(NamedTuple):
    arguments: list  # Of `mbjax`, without --out.
    # Each takes the output folder and that of an unbroken run. The first asserts that all that a reader would take
    # from a stopped job is right, and returns how far the job has come. The second asserts that the two are alike.
    check_stopped: Callable[..., int]
    check_finished: Callable[..., None]
    changes: int = 12  # A fault waits for up to so many among the files. Enough must pass for the job to get somewhere.


def drill(case, folder):
    """Returns how many faults of each kind struck. MBJAX_DRILL_SEED repeats a drill's choices."""
    seed = int(os.environ.get("MBJAX_DRILL_SEED", random.randrange(10**6)))
    print("Seed", seed)
    rng, unbroken, outs = random.Random(seed), folder / "unbroken", (folder / str(i) for i in itertools.count())
    began_s = time.monotonic()
    assert _run(case, unbroken)[0] == 0
    span_s, out, reached, struck = time.monotonic() - began_s, next(outs), 0, collections.Counter()
    faults = rng.sample([_kill] * KILLS + [_fill_disk] * FULL_DISKS, KILLS + FULL_DISKS)
    furthest = 0
    while faults:
        # Most of a short run is start-up, so most faults wait for the job to touch some files.
        early = rng.random() < 0.2
        moment = (0, rng.uniform(0, span_s / 4)) if early else (rng.randint(1, case.changes), rng.expovariate(100))
        status, errors = _run(case, out, moment, faults[-1], rng)
        if status == 0:  # It got to the end first.
            case.check_finished(out, unbroken)
            out, reached = next(outs), 0
            continue
        if (fault := faults.pop()) is _kill:
            assert status == -signal.SIGKILL, errors
        else:
            assert (status, "Traceback" in errors, "File too large" in errors) == (2, False, True), errors
        before, reached = reached, case.check_stopped(out, unbroken)
        print(fault.__name__, "left", out.name, "at", reached)
        assert reached >= before
        furthest = max(furthest, reached)
        struck[fault.__name__.strip("_")] += 1
    assert furthest, "Every fault struck before there was anything to lose."
    status, errors = _run(case, out)
    assert status == 0, errors
    case.check_finished(out, unbroken)
    return struck


def _kill(job, rng):
    job.kill()


def _fill_disk(job, rng):
    """From now on the kernel fails any write past a small size, in Python and in compiled libraries alike."""
    resource.prlimit(job.pid, resource.RLIMIT_FSIZE, (rng.choice([0, 200, 70_000]),) * 2)


def _run(case, out, moment=(0, 0), fault=None, rng=None):
    """The fault comes after so many changes among the folder's files, and then so many seconds."""
    # A run that will fail only reads the compilation cache, which other tests share.
    cache = {"JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "1e9" if fault else "0", "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, "-m", "mbjax", *map(str, case.arguments), "--out", str(out)]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=os.environ | cache, **pipes) as job:
        try:
            (changes, delay_s), seen = moment, _listing(out)
            while changes and job.poll() is None:
                time.sleep(0.002)
                before, seen = seen, _listing(out)
                changes -= before != seen
            time.sleep(delay_s)
            if fault and job.poll() is None:
                fault(job, rng)
            errors = job.communicate(timeout=900)[1]
            return job.returncode, errors
        finally:
            job.kill()


def _listing(folder):
    return {os.path.join(parent, name) for parent, _, names in os.walk(folder) for name in names}
