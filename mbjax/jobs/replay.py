"""Runs a data set's executed actions in its stored scenes, through the evaluation path."""

from etils import epath

from mbjax.core.config import checked, record
from mbjax.core.progress import Progress, silent
from mbjax.data.dataset import Dataset
from mbjax.jobs import drivers
from mbjax.jobs.scoring import Trial, own_numbers, pool_results, run_trials, summarize
from mbjax.jobs.simulators import stored_simulator
from mbjax.sim.physics.seam import Backend
from mbjax.sim.scenes.storage import SceneReader


@record
class Replayed:
    episodes: int
    success: float  # The share in which the task holds after the last action.
    failures: dict[str, int]


@checked
def replay(
    dataset: epath.PathLike, *, backend: Backend | None = None, reference: bool = False, progress: Progress = silent
) -> Replayed:
    """Any back end will do. The default is the fastest one here, not the one that made the data."""
    data = Dataset(dataset)
    simulator, read = stored_simulator(data, backend, reference), SceneReader(data.asset)
    numbers, results = own_numbers(simulator, len(data)), {}
    trials = (Trial(read(own.scene), own.instruction, own.steps["executed"]) for own in map(data.__getitem__, numbers))
    progress("replay", 0, len(data))
    outcomes = run_trials(simulator, drivers.recording, trials, len(data))
    for number, (result, _, _) in zip(numbers, outcomes, strict=True):
        results[number] = result
        progress("replay", len(results) * len(data) // len(numbers), len(data))
    score = summarize(pool_results(results))
    return Replayed(episodes=score.episodes, success=score.at_end, failures=score.failures)
