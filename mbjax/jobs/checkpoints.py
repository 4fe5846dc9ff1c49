"""A run's checkpoints, which are written in the background, and the signal that asks for a last one."""

import contextlib
import signal
import textwrap
import threading
from collections.abc import Generator
from typing import Self

import orbax.checkpoint as ocp
from etils import epath

from mbjax.core import hosts
from mbjax.core.errors import InputError
from mbjax.core.folders import absolute
from mbjax.jobs.optimization import TrainState
from mbjax.models.storage import CHECKPOINTS

KEPT = 2


class Checkpoints:
    """An old one is deleted only once a newer one is whole. Leaving the context waits for the last."""

    def __init__(self, run: epath.Path) -> None:
        self._folder = absolute(run) / CHECKPOINTS
        options = ocp.CheckpointManagerOptions(max_to_keep=KEPT, cleanup_tmp_directories=True)
        self._manager = ocp.CheckpointManager(self._folder, options=options)
        self.step = self._manager.latest_step() or 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if error is None or hosts.count() == 1:  # Closing would wait for hosts that may be gone.
            with self._saving():
                self._manager.close()

    def restore(self, layout: TrainState) -> TrainState:
        try:
            return TrainState(**self._manager.restore(self.step, args=_arguments(ocp.args.StandardRestore, layout)))
        except Exception as error:  # Orbax wraps a read error in a bare Exception.
            where, reason = self._folder / str(self.step), textwrap.shorten(str(error), 200)
            raise InputError(f"The checkpoint {where} is damaged: {reason} Delete it to use the one before.") from None

    def save(self, step: int, state: TrainState) -> None:
        with self._saving():
            self._manager.save(step, args=_arguments(ocp.args.StandardSave, state), force=True)
        self.step = step

    def check(self) -> None:
        """Raises the error of a save that has failed in the background."""
        with self._saving():
            self._manager.check_for_errors()

    @contextlib.contextmanager
    def _saving(self) -> Generator[None]:
        try:
            yield
        except Exception as error:
            reason = (
                str(error).partition(" [")[0].rpartition('": ')[2]
            )  # TensorStore names each layer before the cause.
            raise OSError(f"Cannot save a checkpoint in {self._folder}. The last whole one stays. {reason}") from None


@contextlib.contextmanager
def termination() -> Generator[threading.Event]:
    """An event that SIGTERM sets, in place of ending the process. Only the main thread can catch signals."""
    asked = threading.Event()
    with contextlib.ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            before = signal.signal(signal.SIGTERM, lambda *_: asked.set())
            stack.callback(signal.signal, signal.SIGTERM, before or signal.SIG_DFL)
        yield asked


def _arguments(wrap: type, state: TrainState) -> ocp.args.Composite:
    return ocp.args.Composite(**{name: wrap(part) for name, part in state._asdict().items() if part is not None})
