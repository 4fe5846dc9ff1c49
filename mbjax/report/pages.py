"""Pages that open from a folder, with no server and no scripts."""

import collections
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import jinja2
import numpy as np
from etils import epath

from mbjax.core.embodiment import Embodiment
from mbjax.core.episode import Episode
from mbjax.core.folders import write_whole
from mbjax.core.images import JpegConfig, encode_jpeg
from mbjax.core.statistics import Statistics
from mbjax.report import media

REPORT = "report.html"
Shot = Sequence[media.Frame] | np.ndarray  # A frame from each camera.


class Rate(NamedTuple):
    policy: str
    rule: str
    value: float
    interval: tuple[float, float]
    episodes: int


class Clip(NamedTuple):
    group: str
    caption: str
    shots: Iterable[Shot]


class Contents(NamedTuple):
    """What a data set's page shows of it."""

    sheet: Sequence[media.Frame]
    clips: Sequence[Clip]
    plotted: Sequence[Episode]
    counted: int
    diversity: dict[str, collections.Counter]


def render(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("mbjax.report"),
        autoescape=jinja2.select_autoescape(["html.jinja"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["percent"] = "{:.1%}".format
    return environment.get_template(f"{template}.jinja").render(**values)


def write_scores(
    folder: epath.Path,
    title: str,
    rates: Sequence[Rate],
    clips: Sequence[Clip],
    period_s: float,
    log: Sequence[dict[str, float]] = (),
    **sections: Any,
) -> epath.Path:
    """`sections` may be the `scores` and `results` of each policy, `conditions`, `pairs` and what is `differing`."""
    if log:
        write_whole(_media(folder) / "loss.svg", media.plot_loss(log))
    sections = dict.fromkeys(("scores", "results", "conditions", "pairs", "differing"), ()) | sections
    videos = _write_videos(folder, clips, period_s)
    page = render("scores.html", title=title, rates=rates, has_loss=bool(log), videos=videos, **sections)
    write_whole(folder / REPORT, page)
    return folder / REPORT


def write_dataset(
    folder: epath.Path,
    title: str,
    summary: dict[str, Any],
    embodiment: Embodiment,
    statistics: Statistics,
    contents: Contents,
) -> None:
    write_whole(
        _media(folder) / "frames.jpg",
        encode_jpeg(media.contact_sheet(contents.sheet, columns=8), JpegConfig(chroma="444")),
    )
    write_whole(_media(folder) / "actions.svg", media.plot_actions(embodiment, contents.plotted))
    videos = _write_videos(folder, contents.clips, embodiment.period_s)
    page = render(
        "dataset.html",
        title=title,
        summary=summary,
        embodiment=embodiment,
        statistics=statistics,
        contents=contents,
        videos=videos,
    )
    write_whole(folder / REPORT, page)


def _write_videos(folder: epath.Path, clips: Sequence[Clip], period_s: float) -> dict[str, list[tuple[str, str]]]:
    """Returns each group's file names and captions."""
    groups = collections.defaultdict(list)
    for clip in clips:
        name = f"{re.sub(r'[^a-z0-9]+', '_', clip.group.lower())[:20]}_{len(groups[clip.group])}.mp4"
        write_whole(_media(folder) / name, media.encode_video((np.hstack([*shot]) for shot in clip.shots), period_s))
        groups[clip.group].append((name, clip.caption))
    return groups


def _media(folder: epath.Path) -> epath.Path:
    (folder / "media").mkdir(exist_ok=True)
    return folder / "media"
