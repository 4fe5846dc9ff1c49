"""An evaluation's folder: each episode as it ends, and then all results with what they were measured under."""

import json

import numpy as np
import safetensors.numpy
from etils import epath

from mbjax.core.config import from_plain, record, to_plain
from mbjax.core.errors import InputError
from mbjax.core.folders import write_whole
from mbjax.data.format import pack_arrays
from mbjax.jobs.scoring import Result, Score
from mbjax.sim.records import Steps
from mbjax.sim.scenes.conditions import Condition

RESULTS, EPISODES = "results.json", "episodes"
KEPT = "[er]*"  # Matches either.
FILMED = ("joints", "prop_poses")


@record
class Conditions:
    """Scores compare only where these are the same."""

    benchmark: str | None
    robot: str
    task: str
    max_steps: int
    period_s: float
    max_step_rad: float
    wrong_instruction: bool
    physics: str
    renderer: str
    versions: dict[str, str]
    condition: Condition = "id"


@record
class Evaluated(Score):
    policy: str
    conditions: Conditions


@record
class Results:
    score: Evaluated
    episodes: list[Result]


class EpisodeFiles:
    """Each episode's result, with enough of its motion to film it."""

    def __init__(self, folder: epath.Path) -> None:
        self._folder = folder / EPISODES

    def numbers(self) -> set[int]:
        return {int(path.stem) for path in self._folder.glob("[0-9]*.safetensors")}

    def write(self, number: int, result: Result, steps: Steps) -> None:
        self._folder.mkdir(exist_ok=True)
        text = np.frombuffer(json.dumps(to_plain(result)).encode(), np.uint8)
        write_whole(self._path(number), pack_arrays({name: steps[name] for name in FILMED} | {"result": text}))

    def read(self, number: int) -> tuple[Result, Steps]:
        try:
            steps = safetensors.numpy.load(self._path(number).read_bytes())
        except safetensors.SafetensorError as error:
            raise InputError(f"{self._path(number)} is damaged: {error}. Delete it and evaluate again.") from None
        return from_plain(Result, json.loads(steps.pop("result").tobytes()), self._path(number)), steps

    def _path(self, number: int) -> epath.Path:
        return self._folder / f"{number:06d}.safetensors"
