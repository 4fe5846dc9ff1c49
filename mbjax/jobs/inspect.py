"""Describes a data set, and shows some of it."""

import collections
from collections.abc import Callable, Iterator

import numpy as np
from etils import epath
from PIL import Image, ImageOps

from mbjax.core import hosts, remote
from mbjax.core.config import checked, record, to_plain
from mbjax.core.folders import claim_folder
from mbjax.data.dataset import Dataset
from mbjax.data.statistics import spread_over
from mbjax.report import pages

CLIPS, SHEET_FRAMES, TASKS = 4, 64, 10

Film = Callable[[int, slice], Iterator[pages.Shot]]  # Of some steps of an episode.


@record
class Inspected:
    episodes: int
    steps: int
    cameras: tuple[str, ...]
    image_size: str | None  # None if no frames are stored.
    robot: str
    rate_hz: float
    state: dict[str, str]  # Each value's unit.
    action: dict[str, str]
    tasks: dict[str, int] | None  # The commonest instructions in up to 1,000 episodes. None if no shard was read.
    attempted: int
    dropped: dict[str, int]
    redrawn: dict[str, int]
    digest: str  # Of the content, however it is cut into shards.


@checked
def inspect(dataset: epath.PathLike, out: epath.PathLike | None = None, *, verify: bool = False) -> Inspected:
    """With `out`, also writes a page there with a contact sheet, videos, action plots and diversity counts.

    It names a local shard that is missing or cut short. With `verify` it reads every record, and finds any damage.
    """
    hosts.require_one("inspect")
    data = Dataset(dataset)
    at_hand = verify or not remote.is_remote(data.folder)
    if verify:
        data.verify()
    elif at_hand:
        data.check_files()
    manifest, embodiment = data.manifest, data.embodiment
    sizes = ", ".join(dict.fromkeys(f"{camera.width}x{camera.height}" for camera in embodiment.cameras))
    summary = Inspected(
        episodes=len(data),
        steps=data.steps,
        cameras=embodiment.camera_names,
        image_size=sizes if manifest.has_images else None,
        robot=embodiment.robot,
        rate_hz=1 / embodiment.period_s,
        state={item.name: item.unit for item in embodiment.state},
        action={item.name: item.unit for item in embodiment.action},
        tasks=_tasks(data) if at_hand else None,
        attempted=manifest.tally.attempted,
        dropped=manifest.tally.dropped,
        redrawn=manifest.tally.redrawn,
        digest=manifest.digest,
    )
    if out:
        with claim_folder(out, {"job": "inspect", "source": manifest.source}, pages.REPORT) as folder:
            film = _stored_film(data) if data.has_every_frame else _drawn_film(data)
            first = [data[i] for i in range(min(CLIPS, len(data)))]
            clips = [pages.Clip("Episodes", item.instruction, film(i, np.s_[:])) for i, item in enumerate(first)]
            contents = pages.Contents(_sheet(data, film), clips, first, *_diversity(data))
            shown = to_plain(manifest.tally) | to_plain(summary)
            pages.write_dataset(folder, str(dataset), shown, embodiment, manifest.statistics, contents)
    return summary


def _tasks(data: Dataset) -> dict[str, int]:
    counts = collections.Counter(data.read(number, ()).instruction for number in spread_over(len(data)))
    return dict(counts.most_common(TASKS))


def _stored_film(data: Dataset) -> Film:
    """Cameras of other sizes are fitted into the first one's."""
    size = data.embodiment.cameras[0].width, data.embodiment.cameras[0].height

    def film(episode: int, rows: slice) -> Iterator[list[np.ndarray]]:
        for step in range(data.lengths[episode])[rows]:
            frames = data.frames(episode, step).values()
            yield [np.asarray(ImageOps.pad(Image.fromarray(frame), size)) for frame in frames]

    return film


def _drawn_film(data: Dataset) -> Film:
    """A data set without images is drawn from its states. Only this loads the simulator."""
    from mbjax.jobs.filming import Studio
    from mbjax.jobs.simulators import drawing_simulator
    from mbjax.sim.scenes.storage import SceneReader

    studio, read = Studio(drawing_simulator(data).config), SceneReader(data.asset)
    return lambda episode, rows: studio.film(read(data[episode].scene), data[episode].steps, rows)


def _sheet(data: Dataset, film: Film) -> list[np.ndarray]:
    """Episodes from all over the data set, each at a random step. One frame in four is from the last camera."""
    rng, frames = np.random.default_rng(0), []
    for place, episode in enumerate(np.linspace(0, len(data) - 1, SHEET_FRAMES).round().astype(int).tolist()):
        step = rng.integers(data.lengths[episode])
        (shot,) = film(episode, slice(step, step + 1))
        frames.append(shot[-1 if place % 4 == 3 else place % max(len(shot) - 1, 1)])
    return frames


def _diversity(data: Dataset) -> tuple[int, dict[str, collections.Counter]]:
    """How many episodes were read, and how often each house, object and so on occurs in them."""
    counts, sample = collections.defaultdict(collections.Counter), spread_over(len(data))
    for episode in map(data.__getitem__, sample):
        notes = episode.notes
        for name in ("house", "room", "layout", "surface", "camera"):
            counts[f"{name}s"].update([notes[name]] if name in notes else [])
        counts["instructions"][episode.instruction] += 1
        if not episode.scene:  # It was imported.
            continue
        for role, category in zip(notes["phrases"], notes["categories"], strict=False):
            counts[f"{role} categories"][category] += 1
        counts["object categories"].update(notes["categories"])
        counts["object meshes"].update(map(bytes, episode.scene["props/asset"]))
        counts["textures"].update(map(bytes, episode.scene["fixtures/texture"]))
        counts["numbers of retries"].update(map(str, episode.steps.get("retries", ())[-1:]))
    return len(sample), {name: own for name, own in counts.items() if own}
