"""Reads the trials that a client recorded on a robot."""

from collections.abc import Collection, Iterator

import numpy as np
from etils import epath

from mbjax.core import recordings
from mbjax.core.errors import InputError
from mbjax.core.folders import local_path
from mbjax.data.formats.takes import INSTRUCTION, SUCCESS, Layout, Source, Stream, Take, as_columns


def open_trials(path: epath.Path, split: str | None) -> Source | None:
    if not (path / recordings.EMBODIMENT).exists():
        return None
    if split:
        raise InputError("--split is for RLDS and MolmoBot-Data. Recorded trials have none.")
    return Trials(local_path(path))


class Trials(Source):
    """A part is one trial."""

    format = "recorded trials"

    def __init__(self, folder: epath.Path) -> None:
        self.folder, self._recordings = folder, recordings.Recordings(folder)
        self._trials = self._recordings.trials()
        self.parts = self.episodes = len(self._trials)
        self.layout = Layout(self._recordings.embodiment, "state", "action", "{}", success=SUCCESS)

    def files(self, cameras: Collection[str]) -> Iterator[epath.Path]:
        return (epath.Path(trial) / recordings.STEPS for trial in self._trials)

    def takes(self, part: int) -> Iterator[Take]:
        trial = self._trials[part]
        verdict, steps = recordings.read_verdict(trial), self._recordings.steps(trial)
        length = len(steps.action)
        if any(len(rows) != length for rows in (steps.state, steps.time_s, *steps.frames.values())):
            raise InputError(f"{trial / recordings.STEPS} is damaged: its arrays differ in length.")
        success = np.full(length, np.nan if verdict.success is None else verdict.success)
        arrays = {"state": steps.state, "action": steps.action, SUCCESS: success}
        yield Take(
            name=trial.name,
            length=length,
            numbers={name: as_columns(rows) for name, rows in arrays.items() if length},
            texts={INSTRUCTION: verdict.instruction},
            streams={name: Stream.of(jpegs) for name, jpegs in steps.frames.items()},
            extras={"time_s": steps.time_s},
            notes={"policy": verdict.policy},
        )
