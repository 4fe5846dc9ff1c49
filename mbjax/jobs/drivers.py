"""What can drive the robots in an evaluation."""

import itertools
from collections.abc import Sequence

import jax
import numpy as np

from mbjax.core.arrays import pad_rows
from mbjax.core.control import Controller, Playback
from mbjax.core.episode import Observation
from mbjax.jobs.scoring import Drive, Trial
from mbjax.models.policy import Policy
from mbjax.sim.rollout import Driver, Glance
from mbjax.sim.scenes.layout import Layout
from mbjax.sim.simulator import Simulator

FOREVER = np.iinfo(np.int32).max


def expert(simulator: Simulator, trials: Sequence[Trial], layout: Layout) -> Driver:
    return simulator.expert(layout)


def still(simulator: Simulator, trials: Sequence[Trial], layout: Layout) -> Driver:
    """Holds the start pose."""
    hold = jax.vmap(simulator.robot.action)(layout.setup.joints, layout.setup.joints)
    return Driver(Playback(hold[:, None], np.full(len(hold), FOREVER, np.int32)))


def recording(simulator: Simulator, trials: Sequence[Trial], layout: Layout) -> Driver:
    """Runs each trial's stored actions."""
    stored = [trial.actions for trial in trials if trial.actions is not None]
    actions = np.stack([pad_rows(rows, simulator.config.max_steps, "edge") for rows in stored])
    return Driver(Playback(jax.device_put(actions), np.array(list(map(len, stored)), np.int32)))


def from_policy(policy: Policy) -> Drive:
    """The policy gets an `Observation`, just as on a robot: frames, the robot's own state and the instruction."""

    def drive(simulator: Simulator, trials: Sequence[Trial], layout: Layout) -> Driver:
        instructions, queries = [trial.instruction for trial in trials], itertools.count()
        view = simulator.viewer([trial.scene for trial in trials])

        def query(_: Controller | None, glance: Glance) -> Controller:
            # A stopped world may hold NaN. It borrows what a running one sees, and its actions are never run.
            source = np.where(glance.running, np.arange(len(trials)), glance.running.argmax())
            worlds, place = np.unique(source, return_inverse=True)
            pictures = view(glance, worlds)
            images = {
                item.name: item.seen(pictures[:, i])[place] for i, item in enumerate(simulator.embodiment.cameras)
            }
            chunk = policy.sample(Observation(images, glance.state[source], instructions), seed=next(queries))
            return Playback(chunk, np.full(len(chunk), FOREVER, np.int32))

        return Driver(None, query, policy.config.execute)

    return drive
