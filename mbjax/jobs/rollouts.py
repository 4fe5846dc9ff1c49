"""SimVLA's SimDeploy: a policy takes the expert's place in making a data set."""

import contextlib
import functools
from collections.abc import Generator, Sequence
from typing import Any

from mbjax.core.arrays import take
from mbjax.core.errors import InputError
from mbjax.jobs import drivers
from mbjax.jobs.askers import AnyPolicy
from mbjax.jobs.candidates import candidate
from mbjax.jobs.demonstrations import Performer, Tried
from mbjax.jobs.scoring import MAX_BLOCK, Trial, stage_names
from mbjax.sim.rollout import Outcome
from mbjax.sim.scenes.arrangement import Split
from mbjax.sim.scenes.sampler import Drawn
from mbjax.sim.simulator import SimConfig

FIRST_FRESH_SCENE = 2**31  # No expert gets this far, so these scenes are in none of its data sets.


@contextlib.contextmanager
def deployed(
    policy: AnyPolicy, name: str | None, config: SimConfig, seed: int, max_step_rad: float
) -> Generator[Performer]:
    """It acts as in an evaluation, but among training's assets, and only until it has succeeded."""
    if policy == "expert":
        raise InputError("Leave --policy out to record the expert.")
    with candidate(policy, config, False, max_step_rad) as entrant:
        simulator, drive, identity = entrant.simulator, drivers.until_settled(entrant.drive), entrant.identity() or name

        def draw(number: int) -> Drawn:
            return simulator.sampler.draw(Split.TRAIN, seed, FIRST_FRESH_SCENE + number)

        def notes(drawn: Drawn, outcome: Outcome) -> dict[str, Any]:
            times_s = (outcome.reached_at * simulator.embodiment.period_s).round(6).tolist()
            stages = zip(stage_names(simulator, drawn.scene), times_s, outcome.reached, strict=False)
            times = {stage: time_s for stage, time_s, reached in stages if reached}
            return {"source": "policy", "policy": identity, "stage_times_s": times}

        def run(block: Sequence[Drawn]) -> Tried:
            trials = [Trial(drawn.scene, simulator.describe(drawn)[0]) for drawn in block]
            scenes = [drawn.scene for drawn in block]
            outcome, recording = simulator.run(scenes, functools.partial(drive, simulator, trials))
            return outcome, recording, [notes(drawn, take(outcome, world)) for world, drawn in enumerate(block)]

        size = min(simulator.block_size, entrant.at_once or MAX_BLOCK)
        yield Performer(simulator, draw, run, size, 1 if entrant.at_once else len(simulator.devices), identity)
