"""Runs a data set's executed actions in its stored scenes, through the evaluation path."""

import dataclasses

from etils import epath

from mbjax.core.arrays import from_named
from mbjax.core.config import checked, from_plain, record
from mbjax.core.progress import Progress, silent
from mbjax.data.dataset import Dataset
from mbjax.jobs import drivers
from mbjax.jobs.scoring import Trial, run_trials, summarize
from mbjax.sim.assets.bank import Bank
from mbjax.sim.episodes import scene_of
from mbjax.sim.physics.seam import Backend
from mbjax.sim.scenes.scene import Capacity
from mbjax.sim.simulator import SimConfig, Simulator


@record
class Replayed:
    episodes: int
    success: float  # The share in which the task holds after the last action.
    failures: dict[str, int]


@checked
def replay(dataset: epath.PathLike, *, backend: Backend | None = None, progress: Progress = silent) -> Replayed:
    """Any back end will do. The default is the fastest one here, not the one that made the data."""
    data = Dataset(dataset)
    trials = (Trial(scene_of(episode), episode.instruction, episode.steps["executed"]) for episode in data)
    results = []
    progress("replay", 0, len(data))
    for result, _ in run_trials(stored_simulator(data, backend), drivers.recording, trials, len(data)):
        results.append(result)
        progress("replay", len(results), len(data))
    score = summarize(results)
    return Replayed(episodes=score.episodes, success=score.at_end, failures=score.failures)


def stored_simulator(dataset: Dataset, backend: Backend | None = None) -> Simulator:
    """The simulator that made a data set, with the assets that were stored rather than today's."""
    source = dataset.manifest.source
    config = from_plain(SimConfig, source["config"]["sim"], dataset.folder)
    config = dataclasses.replace(config, block_size=None, physics=dataclasses.replace(config.physics, backend=backend))
    return Simulator(
        config, from_named(Bank, dataset.assets()), from_plain(Capacity, source["capacity"], dataset.folder)
    )
