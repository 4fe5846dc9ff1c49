"""A sweep's scores, as a CSV file and as a page of plots."""

import csv
import io
import itertools
import os
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from etils import epath
from matplotlib.figure import Figure

from mbjax.core.folders import absolute, write_whole
from mbjax.report import media, pages

T = TypeVar("T")
TABLE = "results.csv"
RULES = {"oracle": "Success at any step", "at_end": "Success at the end", "progress": "Progress"}
NUMBER = re.compile(r"-?\d+(\.\d+)?(e[-+]\d+)?")
PANELS_ACROSS = 4


class Row(NamedTuple):
    """One evaluation of one run."""

    arms: dict[str, str]
    seed: int
    evaluation: str
    score: Any
    policy: str
    folder: str

    def measured(self, rule: str) -> tuple[float, float, float]:
        """A rate, and the ends of its interval."""
        return getattr(self.score, rule), *getattr(self.score, f"{rule}_interval")


def write_sweep(folder: epath.Path, title: str, axes: Sequence[str], rows: Sequence[Row], planned: int) -> None:
    write_whole(folder / TABLE, table_text(axes, rows))
    for rule in RULES if rows else ():
        write_whole(folder / f"{rule}.svg", media.svg(plot(axes, rows, rule)))
    page = pages.render(
        "sweep.html",
        title=title,
        videos={},
        axes=axes,
        rules=RULES if rows else {},
        runs=_groups(rows, lambda row: (*row.arms.values(), row.seed)),
        evaluations=list(_groups(rows, lambda row: row.evaluation)),
        missing=planned - len(rows),
        link=lambda row: os.path.relpath(f"{row.folder}/{pages.REPORT}", absolute(folder)),
    )
    write_whole(folder / pages.REPORT, page)


def table_text(axes: Sequence[str], rows: Sequence[Row]) -> str:
    """The byte-order mark tells spreadsheets that it is UTF-8."""
    rates = [rule + end for rule in RULES for end in ("", "_low", "_high")]
    lines = [[*axes, "seed", "evaluation", "episodes", *rates, "policy", "folder"]]
    for row in rows:
        values = [round(value, 5) for rule in RULES for value in row.measured(rule)]
        lines.append(
            [*row.arms.values(), row.seed, row.evaluation, row.score.episodes, *values, row.policy, row.folder]
        )
    csv.writer(text := io.StringIO()).writerows([_inert(str(cell)) for cell in line] for line in lines)
    return "\ufeff" + text.getvalue()


def plot(axes: Sequence[str], rows: Sequence[Row], rule: str) -> Figure:
    """A panel for each evaluation, along the first axis, with a color for each place on the others."""
    panels = _groups(rows, lambda row: row.evaluation)
    series = list(_groups(rows, _other_arms))
    arms = list(_groups(rows, _first_arm))
    numeric = len(arms) > 1 and all(map(NUMBER.fullmatch, arms))
    arms = sorted(arms, key=float) if numeric else arms
    most = max(len(own) for own in _groups(rows, lambda row: (row.evaluation, _first_arm(row))).values())
    across, height_in = min(len(panels), PANELS_ACROSS), 3 if numeric else 1 + len(arms) * (0.2 + 0.08 * most)
    down = -(-len(panels) // across)
    figure = Figure(figsize=(10, height_in * down + 0.3 * (len(series) > 1)), layout="constrained")
    for number, (name, own) in enumerate(panels.items()):
        panel = figure.add_subplot(down, across, number + 1)
        panel.set_title(name, fontsize=11, parse_math=False)
        for label, shown in _groups(own, _other_arms).items():
            _draw(panel, shown, rule, arms, numeric, series.index(label), len(series))
        _label(panel, axes[0] if axes else "", arms, numeric, RULES[rule], number % across == 0)
    if len(series) > 1:
        marks = [figure.axes[0].plot([], [], "o", color=f"C{place}")[0] for place in range(len(series))]
        legend = figure.legend(marks, series, loc="outside upper right", ncols=min(len(series), 3), frameon=False)
        for text in legend.get_texts():
            text.set_parse_math(False)
    return figure


def _draw(panel: Any, rows: Sequence[Row], rule: str, arms: list[str], numeric: bool, line: int, lines: int) -> None:
    """Each seed has its own interval, since runs that share their scenes are not independent trials."""
    means, color = [], f"C{line}"
    for arm, seeds in _groups(rows, _first_arm).items():
        rate, low, high = 100 * np.array([row.measured(rule) for row in seeds]).T
        aside = (line + (np.arange(len(seeds)) + 0.5) / len(seeds)) / lines - 0.5
        places, errors = arms.index(arm) + (0.3 if numeric else 0.7) * aside, (rate - low, high - rate)
        points = {"x": places, "y": rate, "yerr": errors} if numeric else {"x": rate, "y": places, "xerr": errors}
        panel.errorbar(**points, fmt="o", markersize=4, color=color, clip_on=False)
        means.append((places.mean(), rate.mean()))
    if numeric:
        panel.plot(*zip(*sorted(means), strict=True), color=color, linewidth=1, alpha=0.6)


def _label(panel: Any, axis: str, arms: list[str], numeric: bool, rule: str, first: bool) -> None:
    along, scale = (panel.xaxis, panel.yaxis) if numeric else (panel.yaxis, panel.xaxis)
    along.set_ticks(range(len(arms)), arms if numeric or first else [""] * len(arms), parse_math=False)
    along.set_label_text(axis * numeric, parse_math=False)
    scale.set_label_text(f"{rule}, %" * (first or not numeric))
    scale.grid(alpha=0.3)
    ends = (-0.5, len(arms) - 0.5)
    panel.set(xlim=ends if numeric else (0, 100), ylim=(0, 100) if numeric else ends[::-1])
    panel.spines[["top", "right"]].set_visible(False)


def _first_arm(row: Row) -> str:
    return next(iter(row.arms.values()), "")


def _other_arms(row: Row) -> str:
    return ", ".join(f"{axis} = {arm}" for axis, arm in itertools.islice(row.arms.items(), 1, None))


def _groups(rows: Iterable[Row], key: Callable[[Row], T]) -> dict[T, list[Row]]:
    groups: dict[T, list[Row]] = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return groups


def _inert(cell: str) -> str:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{cell}" if cell.lstrip().startswith(tuple("=+-@")) and not NUMBER.fullmatch(cell) else cell
