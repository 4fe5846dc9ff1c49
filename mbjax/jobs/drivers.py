"""What can drive the robots in an evaluation."""

import functools
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from mbjax.core.actions import measured_targets
from mbjax.core.arrays import pad_rows
from mbjax.core.control import Command, Controller, Playback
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


class Nudging(NamedTuple):
    """Plays deltas on a robot that takes joint targets, by adding each to the joints that are measured as it runs."""

    deltas: Playback
    measured_targets: Float[np.ndarray, "state action"]

    def act(self, state: Float[Array, "world state"]) -> tuple["Nudging", Command]:
        deltas, command = self.deltas.act(state)
        action = command.action + jnp.matmul(state, self.measured_targets, precision="highest")
        return self._replace(deltas=deltas), command._replace(action=action, executed=action)


def from_policy(policy: Policy) -> Drive:
    """The policy gets an `Observation`, just as on a robot: frames, the robot's own state and the instruction."""

    @functools.cache
    def copy_on(device: jax.Device) -> Policy:
        return policy.with_weights(jax.device_put(policy.weights, device))

    def drive(simulator: Simulator, trials: Sequence[Trial], layout: Layout) -> Driver:
        instructions, queries = [trial.instruction for trial in trials], itertools.count()
        view, history = simulator.viewer([trial.scene for trial in trials]), policy.history()
        own, cameras = copy_on(jnp.zeros(()).device), policy.embodiment.camera_names

        def query(_: Controller | None, glance: Glance) -> Controller:
            # A stopped world may hold NaN. It borrows what a running one sees, and its actions are never run.
            source = np.where(glance.running, np.arange(len(trials)), glance.running.argmax())
            worlds, place = np.unique(source, return_inverse=True)
            pictures = view(glance, worlds)
            images = {
                item.name: item.seen(pictures[:, i])[place]
                for i, item in enumerate(simulator.embodiment.cameras)
                if item.name in cameras
            }
            chunk = own.sample(history(Observation(images, glance.state[source], instructions)), seed=next(queries))
            playback = Playback(chunk, np.full(len(chunk), FOREVER, np.int32))
            deltas = policy.config.action_mode == "delta"
            return Nudging(playback, measured_targets(simulator.embodiment)) if deltas else playback

        return Driver(None, query, policy.config.execute)

    return drive
