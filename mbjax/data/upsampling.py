"""How often each step of an episode starts a chunk: section 9 of MolmoBot."""

import numpy as np
import pydantic
from jaxtyping import Float

from mbjax.core.config import Positive, record
from mbjax.core.embodiment import Embodiment
from mbjax.core.episode import Episode

LEAD, AFTERMATH = 10, (5, 19)  # In steps: before a gripper's event, and after the last release.
GRASP_PHASES = (3, 4)  # MolmoBot's ids for the last approach and the closing of the hand.


@record
class UpsamplingConfig:
    """Other steps weigh 1. The first four read a lone gripper's commands, and so leave the RB-Y1's steps alike."""

    failed_grasp: Positive = 0.5
    retry: Positive = 3.0
    grasp: Positive = 2.0
    completion: Positive = 2.0
    two_handed_grasp: Positive = 1.0  # For a robot with two grippers, by the expert's phase.
    skipped_tail: pydantic.NonNegativeInt = 0  # So many last steps start no chunk, if they follow the last release.


def step_weights(config: UpsamplingConfig, embodiment: Embodiment, episode: Episode) -> Float[np.ndarray, " step"]:
    weights = np.ones(len(episode))
    grippers = [(column, item) for column, item in enumerate(embodiment.action) if item.meaning == "gripper"]
    if len(grippers) != 1:
        return np.where(np.isin(episode.steps.get("phase", -1), GRASP_PHASES), config.two_handed_grasp, weights)

    def span(first: int, last: int) -> np.ndarray:
        return weights[max(first, 0) : last + 1]

    def at_least(weight: float, first: int, last: int) -> None:
        span(first, last)[:] = np.maximum(span(first, last), weight)

    ((column, gripper),) = grippers
    closed = episode.steps["action"][:, column] > (gripper.low + gripper.high) / 2
    events = np.flatnonzero(np.diff(closed, prepend=False))
    closes, releases = events[::2], events[1::2]
    failures = list(zip(closes[:-1], releases, strict=False))  # Every close but the last has failed.
    for close, release in failures:
        span(close - LEAD, release)[:] *= config.failed_grasp
    for _, release in failures:
        at_least(config.retry, release - LEAD, release)
    for close in closes[-1:]:
        at_least(config.grasp, close - LEAD, close)
    for release in releases[len(failures) :]:
        at_least(config.completion, *(release + np.array(AFTERMATH)))
        weights[max(len(weights) - config.skipped_tail, release + 1) :] = 0
    for close, _ in failures:
        span(close - LEAD, close)[:] = np.minimum(span(close - LEAD, close), config.failed_grasp)
    return weights
