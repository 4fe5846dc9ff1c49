"""What the writers of other formats share."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np
from etils import epath
from jaxtyping import Int

from mbjax.core.config import to_json
from mbjax.core.embodiment import Embodiment
from mbjax.core.episode import Episode
from mbjax.core.folders import write_whole
from mbjax.core.recordings import EMBODIMENT
from mbjax.data.dataset import Dataset

Shots = Sequence[dict[str, np.ndarray]]  # For each step, each camera's JPEG as it is stored.


class Export(Protocol):
    """Its parts can be written in any order and side by side, and each appears whole."""

    parts: list[range]  # Of episodes.
    marker: str  # A pattern that matches a file of each whole part.

    def __init__(self, data: Dataset, folder: epath.Path) -> None: ...

    def has(self, part: int) -> bool: ...

    def write(self, part: int, filmed: Iterator[tuple[Episode, Shots]]) -> None: ...

    def finish(self) -> None:
        """Writes the file by which other tools know the data set."""


def cut(lengths: Int[np.ndarray, " episode"], max_steps: float) -> list[range]:
    """Runs of episodes with at most so many steps. A longer episode stands alone."""
    starts, steps = [], np.inf
    for number, length in enumerate(lengths.tolist()):
        if (steps := steps + length) > max_steps:
            starts.append(number)
            steps = length
    return list(map(range, starts, [*starts[1:], len(lengths)]))


def write_embodiment(folder: epath.Path, embodiment: Embodiment) -> None:
    """So that the export comes back without a field map. Other tools know no lens, so its frames are warped."""
    write_whole(folder / EMBODIMENT, to_json(embodiment.as_seen()))
