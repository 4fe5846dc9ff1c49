"""Bakes a data set's scenes into JPEG frames, with its own cameras or with others."""

import dataclasses
import logging
from typing import NamedTuple

import numpy as np
from etils import epath

from mbjax.core import hosts
from mbjax.core.config import differences, from_plain, to_plain
from mbjax.core.episode import Episode
from mbjax.core.errors import InputError
from mbjax.core.folders import claim_folder
from mbjax.core.progress import Progress
from mbjax.data.dataset import Dataset
from mbjax.data.format import SHARDS
from mbjax.data.thinning import thinned
from mbjax.data.writer import DatasetWriter
from mbjax.jobs.generate import DataConfig
from mbjax.jobs.simulators import stored_config
from mbjax.jobs.storing import frame_records, least_bytes_per_episode, require_room
from mbjax.sim.scenes.restyling import fresh_draw
from mbjax.sim.scenes.scene import WORLD, Scene
from mbjax.sim.scenes.storage import SceneReader, scene_arrays, scene_parts
from mbjax.sim.simulator import Simulator

# The settings that no recorded step depends on.
SIZES = {"sim.cameras.width", "sim.cameras.height"}
PLACES = {"sim.cameras.outside", "sim.cameras.min_share", "sim.cameras.shoulder_factor"}
OTHERS = ("sim.render.", "jpeg.", "thinning", "shard_episodes")


class _Baking(NamedTuple):
    episode: Episode
    scene: Scene


def bake(data: Dataset, out: epath.PathLike, config: DataConfig | None, progress: Progress) -> None:
    """`config` is the source's own, with other cameras, shadows, JPEGs or shards. Called again, it resumes."""
    stored = from_plain(DataConfig, stored_config(data), data.folder)
    config = config or stored
    changes, simulator, read = _changes(stored, config), Simulator(config.sim), SceneReader(data.asset)
    settings = data.manifest.source | {
        "job": "convert",
        "config": to_plain(config),
        "images": True,
        "source_digest": data.manifest.digest,
    }

    def load(number: int) -> _Baking:
        item = _Baking(episode := thinned(config.thinning, data[number]), read(episode.scene))
        item = _recast(simulator, item, data.manifest.source["seed"], number) if changes & PLACES else item
        return _reworded(simulator, item) if changes & SIZES else item

    with claim_folder(out, settings, f"{SHARDS}/*.json", config=DataConfig) as folder, hosts.failing_together():
        writer, total = DatasetWriter(folder, simulator.embodiment, has_images=True), len(data)
        episode_bytes = least_bytes_per_episode(simulator, True, data.steps / total)
        while (done := writer.episodes) < total:
            require_room(folder, total - done, episode_bytes)
            first = done + hosts.index() * config.shard_episodes
            shard = list(map(load, range(first, min(first + config.shard_episodes, total))))
            assets = {name: part for item in shard for name, part in scene_parts(item.scene).items()}
            frames = frame_records(
                simulator, config.jpeg, shard, lambda place: progress("convert", writer.episodes + place, total)
            )
            episodes = [item.episode for item in shard]
            written_bytes = writer.write_shards_together(episodes, assets, frames, data.manifest.tally)
            episode_bytes = written_bytes / (writer.episodes - done)
        hosts.on_leader("finishing the data set", lambda: writer.finish(settings))
        progress("convert", total, total)


def _changes(stored: DataConfig, config: DataConfig) -> set[str]:
    found = list(differences(to_plain(stored), to_plain(config)))
    for name, before, after in found:
        if name not in SIZES | PLACES and not name.startswith(OTHERS):
            raise InputError(
                f"The episodes were recorded with {name} = {before!r}, so it cannot be {after!r}. Only these can "
                "change: CameraConfig but for its noise, RenderConfig, JpegConfig, ThinningConfig and "
                "DataConfig.shard_episodes."
            )
    return {name for name, _, _ in found}


def _recast(simulator: Simulator, item: _Baking, seed: int, number: int) -> _Baking:
    """With the outside cameras of the simulator's config."""
    (episode, scene), stylist = item, simulator.stylist
    cameras, kinds, blind = stylist.recast(stylist.study(scene, episode.notes), fresh_draw(seed, number))
    if blind:
        logging.getLogger(__name__).warning(f"In episode {number}, {blind} of the new cameras may not see the task.")
    riding = episode.steps["camera_poses"][:, scene.setup.cameras.link != WORLD]
    standing = np.broadcast_to(cameras.pose[: len(kinds)], (len(episode), len(kinds), 7))
    scene = scene._replace(setup=scene.setup._replace(cameras=cameras))
    notes = {name: note for name, note in episode.notes.items() if name != "camera"}
    episode = dataclasses.replace(
        episode,
        steps=episode.steps | {"camera_poses": np.hstack([standing, riding])},
        scene=scene_arrays(scene),
        notes=notes | ({"camera": ", ".join(kinds)} if kinds else {}),
    )
    return _Baking(episode, scene)


def _reworded(simulator: Simulator, item: _Baking) -> _Baking:
    """A point prompt moves with the shape of the picture."""
    instruction, notes = simulator.instruct(item.scene, item.episode.notes)
    return item._replace(episode=dataclasses.replace(item.episode, instruction=instruction, notes=notes))
