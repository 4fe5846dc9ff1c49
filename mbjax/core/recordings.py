"""Trials that a client recorded on a robot. Nothing here imports JAX."""

import dataclasses
import itertools
import os
import pathlib
from collections.abc import Mapping, Sequence

import numpy as np
import pydantic
import safetensors.numpy
from jaxtyping import Float

from mbjax.core.config import T, describe, record, to_json
from mbjax.core.embodiment import Embodiment
from mbjax.core.errors import InputError
from mbjax.core.numeric import floats

EMBODIMENT, TRIAL, STEPS = "embodiment.json", "trial.json", "steps.safetensors"


@record
class Verdict:
    instruction: str
    success: bool | None  # The operator's word, or None if there was none.
    policy: str
    format_version: int = pydantic.Field(default=1, le=1)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Recorded:
    """Action t was sent to the robot after observation t."""

    state: Float[np.ndarray, "step state"]
    action: Float[np.ndarray, "step action"]
    time_s: Float[np.ndarray, " step"]
    frames: Mapping[str, Sequence[bytes]]  # JPEGs, by camera.


class Recordings:
    """A folder of trials on one robot."""

    def __init__(self, folder: str | os.PathLike) -> None:
        self.folder = pathlib.Path(folder).expanduser()
        self.embodiment = _read(Embodiment, self.folder / EMBODIMENT)

    @classmethod
    def start(cls, folder: str | os.PathLike, embodiment: Embodiment) -> "Recordings":
        """A new folder, or one that holds earlier trials with the same meaning."""
        folder = pathlib.Path(folder).expanduser()
        if not (folder / EMBODIMENT).exists():
            folder.mkdir(parents=True, exist_ok=True)
            if any(folder.glob("[!.]*")):
                raise InputError(f"{folder} already holds something else. Choose a new or empty folder.")
            _write(folder / EMBODIMENT, to_json(embodiment).encode())
        recordings = cls(folder)
        recordings.embodiment.require_same(embodiment, folder, "this robot")
        return recordings

    def trials(self) -> list[pathlib.Path]:
        """The whole ones, in order."""
        return sorted(path.parent for path in self.folder.glob(f"trial_*/{TRIAL}"))

    def add(self, steps: Recorded, verdict: Verdict) -> pathlib.Path:
        paths = (self.folder / f"trial_{number:06d}" for number in itertools.count())
        trial = next(path for path in paths if not path.exists())
        trial.mkdir()
        arrays = {name: floats(getattr(steps, name)) for name in ("state", "action", "time_s")}
        for camera, jpegs in steps.frames.items():
            arrays[f"frames/{camera}"] = np.frombuffer(b"".join(jpegs), np.uint8)
            arrays[f"offsets/{camera}"] = np.cumsum([0, *map(len, jpegs)], dtype=np.int64)
        _write(trial / STEPS, safetensors.numpy.save(arrays))
        write_verdict(trial, verdict)
        return trial

    def steps(self, trial: pathlib.Path) -> Recorded:
        try:
            arrays = safetensors.numpy.load_file(trial / STEPS)
            frames = {
                name: [part.tobytes() for part in np.split(arrays[f"frames/{name}"], arrays[f"offsets/{name}"][1:-1])]
                for name in self.embodiment.camera_names
            }
            return Recorded(state=arrays["state"], action=arrays["action"], time_s=arrays["time_s"], frames=frames)
        except (safetensors.SafetensorError, KeyError) as error:
            raise InputError(f"{trial / STEPS} is damaged: {error}") from None


def read_verdict(trial: pathlib.Path) -> Verdict:
    return _read(Verdict, trial / TRIAL)


def write_verdict(trial: pathlib.Path, verdict: Verdict) -> None:
    _write(trial / TRIAL, to_json(verdict).encode())


def _read(kind: type[T], path: pathlib.Path) -> T:
    try:
        return pydantic.TypeAdapter(kind).validate_json(path.read_text("utf-8-sig"))
    except pydantic.ValidationError as error:
        raise InputError(f"{path}: {describe(error)}") from None


def _write(path: pathlib.Path, content: bytes) -> None:
    """A reader sees the old file or the new one, never a part."""
    with open(partial := path.with_name(f".{path.name}"), "wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file)
    partial.replace(path)
