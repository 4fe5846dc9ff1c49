"""Frames for only some steps. Long, slow episodes then take a fraction of the time to draw and of the disk."""

import dataclasses

import numpy as np
from jaxtyping import Int

from mbjax.core.config import Count, record
from mbjax.core.episode import Episode

FILMED = "filmed"  # Among an episode's steps, unless all of them have frames.
DRIVING_PHASE = 11


@record
class ThinningConfig:
    every: Count = 1  # Steps from one stored frame to the next,
    every_driving: Count | None = None  # and the same while the expert only drives, if that differs.


def thinned(config: ThinningConfig | None, episode: Episode) -> Episode:
    """Marks the steps that are to have frames."""
    steps = {name: array for name, array in episode.steps.items() if name != FILMED}
    if config:
        driving = np.equal(steps.get("phase", -1), DRIVING_PHASE)
        gaps = np.where(driving, config.every_driving or config.every, config.every)
        steps[FILMED] = np.arange(len(episode)) % gaps == 0
    return dataclasses.replace(episode, steps=steps)


def filmed_steps(episode: Episode) -> Int[np.ndarray, " filmed"]:
    return np.flatnonzero(episode.steps[FILMED]) if FILMED in episode.steps else np.arange(len(episode))
