"""The page that sets a policy's predicted actions beside recorded ones."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from etils import epath
from jaxtyping import Float

from mbjax.core.embodiment import Embodiment
from mbjax.core.folders import write_whole
from mbjax.report import media, pages


class Comparison(NamedTuple):
    """One episode, with all actions in the data's own meaning."""

    number: int
    instruction: str
    recorded: Float[np.ndarray, "step action"]
    predicted: Float[np.ndarray, "step action"]
    still: Float[np.ndarray, "step action"]


def write_predictions(
    folder: epath.Path, embodiment: Embodiment, execute: int, errors: Any, comparisons: Sequence[Comparison]
) -> None:
    for comparison in comparisons:
        write_whole(folder / f"episode_{comparison.number}.svg", plot_comparison(embodiment, execute, comparison))
    values = {"embodiment": embodiment, "execute": execute, "errors": errors, "comparisons": comparisons}
    write_whole(folder / pages.REPORT, pages.render("predictions.html", title="Open loop", videos={}, **values))


def plot_comparison(embodiment: Embodiment, execute: int, comparison: Comparison) -> bytes:
    """Each query's actions are a line of their own, which starts at a dot."""
    time_s = embodiment.period_s * np.arange(len(comparison.recorded))
    queries = np.arange(0, len(time_s), execute)
    figure, panels = media.action_panels(embodiment)
    for axes, recorded, predicted in zip(panels, comparison.recorded.T, comparison.predicted.T, strict=True):
        axes.plot(time_s, recorded, color="0.65", linewidth=3, label="recorded")
        broken = (np.insert(own, queries[1:], np.nan) for own in (time_s, predicted))
        dots = (queries + np.arange(len(queries))).tolist()
        axes.plot(*broken, ".-", color="C3", linewidth=1, markersize=4, markevery=dots, label="predicted")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=2, frameon=False)
    return media.svg(figure)
