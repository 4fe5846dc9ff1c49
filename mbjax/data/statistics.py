"""Measures states, and actions in the form in which a policy will learn them."""

from collections.abc import Iterable

import numpy as np

from mbjax.core.actions import ActionMode, encode_actions
from mbjax.core.embodiment import Embodiment
from mbjax.core.episode import Episode
from mbjax.core.statistics import Statistics, Summary
from mbjax.data.chunks import action_chunks

MAX_EPISODES = 1000  # Exact quantiles need every value in memory.
MAX_ROWS = 4096  # Of an episode's chunks. Beyond it they start further apart, but still cover every action.


def spread_over(episodes: int) -> list[int]:
    """The episodes to measure: all of a small data set, or evenly spaced ones from a large one."""
    return np.linspace(0, episodes - 1, min(episodes, MAX_EPISODES)).round().astype(int).tolist()


def measure(
    episodes: Iterable[Episode], embodiment: Embodiment, mode: ActionMode, horizon: int, per_step: bool, bins: int = 0
) -> Statistics:
    """Pools the episodes' steps, leaving padding out. With `per_step`, each row of a chunk has its own summary."""
    parts = []
    for episode in episodes:
        apart = min(-(-len(episode) * horizon // MAX_ROWS), horizon)
        states, chunks, valid = action_chunks(episode, np.arange(0, len(episode), apart), horizon)
        parts.append((episode.steps["state"], encode_actions(embodiment, mode, chunks, states), valid))
    state, chunks, valid = map(np.concatenate, zip(*parts, strict=True))
    if per_step:
        last = valid.any(0).sum() - 1  # Rows that no episode reaches borrow the last one that some episode does.
        actions = [chunks[valid[:, row], row] for row in np.minimum(np.arange(horizon), last)]
    else:
        actions = [chunks[valid]]
    edges = [np.quantile(row, np.linspace(0, 1, bins + 1)[1:], axis=0).T.tolist() for row in actions if bins]
    return Statistics(action_mode=mode, state=Summary.of([state]), action=Summary.of(actions), bin_edges=tuple(edges))
