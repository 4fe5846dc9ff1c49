"""Draws a data set's frames when they are needed, under fresh lights, textures and outside cameras each time."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from etils import epath
from jaxtyping import Int, UInt8, UInt32

from mbjax.core.config import suggest
from mbjax.core.errors import InputError
from mbjax.data.dataset import Dataset
from mbjax.jobs.simulators import drawing_simulator
from mbjax.sim.episodes import observed
from mbjax.sim.scenes.restyling import Setting, fresh_draw
from mbjax.sim.scenes.scene import Configuration
from mbjax.sim.scenes.storage import SceneReader
from mbjax.sim.snapshots import Outfit, Snapshot

CACHED_EPISODES = 2048


class _Take(NamedTuple):
    setting: Setting
    outfit: Outfit
    observed: Configuration


class LiveFrames:
    """Stored images are ignored. Threads may share one."""

    def __init__(self, dataset: Dataset | epath.PathLike) -> None:
        self.dataset = dataset if isinstance(dataset, Dataset) else Dataset(dataset)
        simulator, self._read = drawing_simulator(self.dataset), SceneReader(self.dataset.asset)
        self._stylist, self._photographer = simulator.stylist, simulator.photographer
        self._take = functools.lru_cache(CACHED_EPISODES)(self._prepare)

    def __call__(
        self,
        episodes: Int[np.ndarray, " sample"],
        steps: Int[np.ndarray, "sample frame"],
        seeds: UInt32[np.ndarray, " sample"],
        cameras: Sequence[str],
    ) -> dict[str, UInt8[np.ndarray, "sample frame height width 3"]]:
        """Pinhole frames, as `Dataset.frames` gives them. A sample's look is a function of its episode and seed."""
        episodes, steps, seeds = map(np.asarray, (episodes, steps, seeds))
        self._check(episodes, steps, seeds, cameras)
        embodiment, snapshots = self.dataset.embodiment, []
        numbers = list(map(embodiment.camera_names.index, cameras))
        size = embodiment.cameras[0].height, embodiment.cameras[0].width, 3
        if not steps.size or not cameras:
            return {name: np.zeros((*steps.shape, *size), np.uint8) for name in cameras}
        for episode, rows, seed in zip(episodes.tolist(), steps.tolist(), seeds.tolist(), strict=True):
            setting, outfit, (joints, prop_poses) = self._take(episode)
            style = self._stylist.style(setting, fresh_draw(seed, episode), numbers)
            snapshots += [Snapshot(outfit, style, Configuration(joints[row], prop_poses[row])) for row in rows]
        frames = self._photographer.shoot(snapshots)
        return {name: own.reshape(*steps.shape, *size) for name, own in zip(cameras, frames, strict=True)}

    def _prepare(self, episode: int) -> _Take:
        stored = self.dataset[episode]
        scene = self._read(stored.scene)
        setting = self._stylist.study(scene, stored.notes)
        return _Take(setting, self._photographer.outfit(scene, setting.coats), observed(scene, stored.steps))

    def _check(self, episodes: np.ndarray, steps: np.ndarray, seeds: np.ndarray, cameras: Sequence[str]) -> None:
        data = self.dataset
        for name in cameras:
            if name not in (known := data.embodiment.camera_names):
                raise InputError(f"The data set {data.folder} has no camera {name!r}. {suggest(name, known)}")
        if steps.ndim != 2 or not episodes.shape == seeds.shape == steps.shape[:1]:
            shapes = f"{episodes.shape}, {steps.shape} and {seeds.shape}"
            raise InputError(f"Episodes, steps and seeds need the shapes (n,), (n, frames) and (n,), not {shapes}.")
        for episode in episodes[(episodes < 0) | (episodes >= len(data))]:
            raise InputError(f"The data set {data.folder} has {len(data)} episodes, so no episode {episode}.")
        lengths = data.lengths[episodes.astype(int)]
        for row, column in np.argwhere((steps < 0) | (steps >= lengths[:, None])):
            raise InputError(f"Episode {episodes[row]} has {lengths[row]} steps, so no step {steps[row, column]}.")
