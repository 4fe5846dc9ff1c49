"""Cuts an episode's actions into the chunks that a policy predicts."""

import numpy as np
from jaxtyping import Bool, Float, Int

from mbjax.core.episode import Episode


def action_chunks(
    episode: Episode, starts: Int[np.ndarray, "*start"] | int, horizon: int
) -> tuple[
    Float[np.ndarray, "*start horizon state"],
    Float[np.ndarray, "*start horizon action"],
    Bool[np.ndarray, "*start horizon"],
]:
    """The states, the actions that followed them, and which rows are valid. Those past the end repeat the last."""
    rows = np.add.outer(starts, np.arange(horizon))
    states, actions = (episode.steps[name].take(rows, axis=0, mode="clip") for name in ("state", "action"))
    return states, actions, rows < len(episode)
