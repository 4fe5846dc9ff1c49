"""Reads a question set: frames, with questions about them and their answers. docs/questions.md describes its files."""

import json
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy
from etils import epath
from jaxtyping import UInt8

from mbjax.core.answers import Family
from mbjax.core.config import record
from mbjax.core.embodiment import Embodiment
from mbjax.core.errors import InputError
from mbjax.core.folders import SETTINGS, any_path, read_json, read_record
from mbjax.core.images import decode_jpeg
from mbjax.data.records import Records

VERSION = 1
JOB, MANIFEST = "vqa", "questions.json"
TRAINING, HELD_OUT, FRAMES = KINDS = "training", "held_out", "frames"  # Of records.


class Question(NamedTuple):
    id: str
    family: Family
    question: str
    answer: str
    episode: int  # Of the data set that it was made from,
    step: int
    house: str  # and that episode's kitchen or house.
    frame: int  # The number of the record with its pictures.


@record
class QuestionManifest:
    format_version: int
    embodiment: Embodiment
    source: dict[str, Any]  # The settings of the job that wrote it.
    versions: dict[str, str]
    shard_records: dict[str, tuple[int, ...]]  # Of each kind.
    families: dict[Family, int]  # How many pairs each has.
    digest: str
    words: tuple[str, ...]  # Of all questions and answers, so that a vocabulary takes no pass over them.


def is_questions(path: epath.PathLike) -> bool:
    """Whether it is a question set, finished or not."""
    folder = any_path(path)
    if (folder / MANIFEST).exists():
        return True
    settings = read_json(folder / SETTINGS) if (folder / SETTINGS).exists() else None
    return isinstance(settings, dict) and settings.get("job") == JOB


class Questions:
    """A sequence of pairs: those for training, and then those of the held-out houses. Opening reads one file."""

    def __init__(self, path: epath.PathLike) -> None:
        self.folder = folder = any_path(path)
        if not (folder / MANIFEST).exists():
            if is_questions(folder):
                raise InputError(f"The question set {folder} is unfinished. Run the command that started it again.")
            raise InputError(f"{folder} is not a question set: it has no {MANIFEST}. Make one with `mbjax vqa`.")
        self.manifest = read_record(QuestionManifest, folder / MANIFEST, VERSION)
        self.embodiment = self.manifest.embodiment
        self._records = {kind: Records(folder, kind, self.manifest.shard_records[kind]) for kind in KINDS}
        self.training = range(len(self._records[TRAINING]))
        self.held_out = range(len(self.training), len(self.training) + len(self._records[HELD_OUT]))

    def __len__(self) -> int:
        return self.held_out.stop

    def __getitem__(self, pair: int) -> Question:
        number = range(len(self))[pair]
        kind, first = (TRAINING, 0) if number in self.training else (HELD_OUT, self.held_out.start)
        return Question(**json.loads(self._records[kind][number - first]))

    def jpegs(self, pair: int) -> dict[str, np.ndarray]:
        """Each camera's frame as it is stored."""
        return safetensors.numpy.load(self._records[FRAMES][self[pair].frame])

    def frames(self, pair: int) -> dict[str, UInt8[np.ndarray, "_height _width 3"]]:
        jpegs = self.jpegs(pair)
        return {camera: decode_jpeg(jpegs[camera]) for camera in self.embodiment.camera_names}

    def check_files(self) -> None:
        """Names the first shard that is missing or cut short, without reading any records."""
        for records in self._records.values():
            records.check_files()
