"""Cuts an episode's actions into the chunks that a policy predicts."""

import numpy as np
from jaxtyping import Bool, Float, Int


def action_chunks(
    actions: Float[np.ndarray, "step action"], starts: Int[np.ndarray, "*start"] | int, horizon: int
) -> tuple[Float[np.ndarray, "*start horizon action"], Bool[np.ndarray, "*start horizon"]]:
    """The chunk for observation t begins with action t. Rows past the end repeat the last action and are not valid."""
    rows = np.add.outer(starts, np.arange(horizon))
    return actions.take(rows, axis=0, mode="clip"), rows < len(actions)
