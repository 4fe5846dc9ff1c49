"""Converts files in other processes, which uses every core and lets a crash or a hang cost only one file."""

import concurrent.futures
import os
import pathlib
import queue
import threading
import time

import loky

from mbjax.sim.assets.importing.convert import Conversion, Options, convert

TIME_LIMIT_S, IDLE_S = 300, 10
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

# Each has one process, so a crash has one suspect. Loky's, unlike Python's own, do not run the caller's script again.
_idle: queue.SimpleQueue[loky.ProcessPoolExecutor] = queue.SimpleQueue()


def convert_apart(path: pathlib.Path, options: Options) -> Conversion:
    """Each thread that calls this at once has a process to itself."""
    try:
        worker = _idle.get_nowait()
    except queue.Empty:
        worker = loky.ProcessPoolExecutor(
            1, timeout=IDLE_S, initializer=_end_with, initargs=(os.getpid(),), env=ONE_THREAD
        )
    try:
        conversion = worker.submit(convert, path, options).result(TIME_LIMIT_S)
    except (concurrent.futures.BrokenExecutor, TimeoutError):
        worker.shutdown(kill_workers=True)
        reason = f"Converting it crashed, ran out of memory or took over {TIME_LIMIT_S} s."
        return Conversion(None, reason, may_be_chance=True)
    _idle.put(worker)
    return conversion


def _end_with(parent: int) -> None:
    """A worker whose parent was killed would wait for ever to hand over its result."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
