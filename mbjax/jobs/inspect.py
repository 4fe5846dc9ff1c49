"""Describes a data set, and shows some of it."""

import dataclasses
from collections.abc import Iterator

import numpy as np
from etils import epath

from mbjax.core.config import checked, record, to_plain
from mbjax.core.folders import claim_folder
from mbjax.data.dataset import Dataset
from mbjax.report import pages

CLIPS, SHEET_FRAMES = 4, 24


@record
class Inspected:
    episodes: int
    steps: int
    cameras: tuple[str, ...]
    image_size: str | None  # None if no frames are stored.
    robot: str
    rate_hz: float
    attempted: int
    dropped: dict[str, int]
    digest: str  # Of the content, however it is cut into shards.


@checked
def inspect(dataset: epath.PathLike, out: epath.PathLike | None = None) -> Inspected:
    """With `out`, also writes a page there with sample frames, videos and each dimension's range."""
    data = Dataset(dataset)
    manifest, embodiment = data.manifest, data.embodiment
    sizes = ", ".join(dict.fromkeys(f"{camera.width}x{camera.height}" for camera in embodiment.cameras))
    summary = Inspected(
        episodes=len(data),
        steps=data.steps,
        cameras=embodiment.camera_names,
        image_size=sizes if manifest.has_images else None,
        robot=embodiment.robot,
        rate_hz=1 / embodiment.period_s,
        attempted=manifest.tally.attempted,
        dropped=manifest.tally.dropped,
        digest=manifest.digest,
    )
    if out:
        with claim_folder(out, {"job": "inspect", "source": manifest.source}, pages.REPORT) as folder:
            clips, sheet = _stored_views(data) if manifest.has_images else _drawn_views(data)
            pages.write_dataset(folder, str(dataset), to_plain(summary), embodiment, manifest.statistics, sheet, clips)
    return summary


def _stored_views(data: Dataset) -> tuple[list[pages.Clip], list[np.ndarray]]:
    def view(episode: int, step: int) -> np.ndarray:
        frames = data.frames(episode, step)
        return np.hstack([frames[name] for name in data.embodiment.camera_names])

    def film(episode: int) -> Iterator[np.ndarray]:
        return (view(episode, step) for step in range(data.lengths[episode]))

    clips = [pages.Clip("Episodes", data[i].instruction, film(i)) for i in range(min(CLIPS, len(data)))]
    return clips, [view(*place) for place in _sheet_places(data)]


def _drawn_views(data: Dataset) -> tuple[list[pages.Clip], list[np.ndarray]]:
    """A data set without images is drawn from its states. Only this loads the simulator."""
    from mbjax.jobs.filming import film_clips
    from mbjax.jobs.replay import stored_simulator

    episodes, stills = [data[i] for i in range(min(CLIPS, len(data)))], []
    for index, step in _sheet_places(data):
        episode = data[index]
        stills.append(
            dataclasses.replace(episode, steps={name: rows[step, None] for name, rows in episode.steps.items()})
        )
    films = list(film_clips(stored_simulator(data), episodes + stills))
    clips = [pages.Clip("Episodes", episode.instruction, film) for episode, film in zip(episodes, films, strict=False)]
    return clips, [next(film) for film in films[len(episodes) :]]


def _sheet_places(data: Dataset) -> list[tuple[int, int]]:
    """Episodes from all over the data set, each at a random step."""
    episodes = np.linspace(0, len(data) - 1, SHEET_FRAMES).round().astype(int)
    return list(zip(episodes.tolist(), np.random.default_rng(0).integers(data.lengths[episodes]).tolist(), strict=True))
