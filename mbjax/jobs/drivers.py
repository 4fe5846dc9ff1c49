"""What can drive the robots in an evaluation."""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from mbjax.core.arrays import pad_rows, take
from mbjax.core.control import Command, Controller, Playback
from mbjax.core.episode import Observation
from mbjax.core.governor import MAX_STEP_RAD, Governor
from mbjax.core.numeric import AnyArray, floats
from mbjax.jobs.scoring import Drive, Trial
from mbjax.models.base import BasePolicy, query_seed
from mbjax.models.policy import Policy
from mbjax.sim.rollout import FOREVER, Driver, Glance
from mbjax.sim.scenes.layout import Layout
from mbjax.sim.simulator import Simulator

SETTLE_S = 1  # SimVLA cuts a rollout so long after its success.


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


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Governed:
    """Plays a policy's chunks as a robot's client would, from the joints that are measured as each action runs."""

    governor: Governor = dataclasses.field(metadata={"static": True})
    chunks: Playback
    failures: Int[AnyArray, " world"]  # Of the query that should have given the chunk.

    @classmethod
    def playing(cls, governor: Governor, chunks: np.ndarray, failures: np.ndarray | None = None) -> "Governed":
        failures = np.zeros(len(chunks), np.int32) if failures is None else failures
        return cls(governor, Playback(floats(chunks), np.full(len(chunks), FOREVER, np.int32)), failures)

    def act(self, state: Float[Array, "world state"]) -> tuple["Governed", Command]:
        chunks, command = self.chunks.act(state)
        action = self.governor(state, command.action)
        command = command._replace(action=action, executed=action, failure=self.failures)
        return dataclasses.replace(self, chunks=chunks), command


def settle_ticks(simulator: Simulator) -> int:
    return round(SETTLE_S / simulator.embodiment.period_s)


def until_settled(drive: Drive) -> Drive:
    return lambda simulator, trials, layout: drive(simulator, trials, layout)._replace(settle=settle_ticks(simulator))


def querying(simulator: Simulator, query: Callable[[Controller | None, Glance], Controller], every: int) -> Driver:
    """A policy never says that it is done. Its chore ends with success, and MolmoBot's tasks at the time limit."""
    return Driver(None, query, every, settle=settle_ticks(simulator) if simulator.config.kitchen else FOREVER)


def episode_seeds(trials: Sequence[Trial]) -> list[int]:
    return [int(trial.scene.setup.key[0]) for trial in trials]


def from_policy(policy: BasePolicy, max_step_rad: float = MAX_STEP_RAD) -> Drive:
    """The policy gets an `Observation`, just as on a robot: frames, the robot's own state and the instruction."""

    @functools.cache
    def copy_on(device: jax.Device) -> BasePolicy:
        return policy.with_weights(jax.device_put(policy.weights, device)) if isinstance(policy, Policy) else policy

    def drive(simulator: Simulator, trials: Sequence[Trial], layout: Layout) -> Driver:
        instructions, steps = [trial.instruction for trial in trials], itertools.count(0, policy.execute)
        view, history = simulator.viewer([trial.scene for trial in trials]), policy.history()
        own, governor = copy_on(jnp.zeros(()).device), Governor(policy.embodiment, simulator.embodiment, max_step_rad)
        episodes, cameras = episode_seeds(trials), enumerate(simulator.embodiment.cameras)
        cameras = [(place, item) for place, item in cameras if item.name in policy.embodiment.camera_names]

        def query(_: Controller | None, glance: Glance) -> Controller:
            # A stopped world may hold NaN. It borrows a running one's row, and its actions are never run.
            worlds, step = np.flatnonzero(glance.running), next(steps)
            rows, pictures = np.maximum(glance.running.cumsum() - 1, 0), view(glance, worlds)
            images = {item.name: item.seen(pictures[:, place])[rows] for place, item in cameras}
            seen = history(Observation(images, glance.state[worlds[rows]], instructions))
            # Each size of batch is compiled apart, so there are few.
            asked = pad_rows(worlds, min(1 << (len(worlds) - 1).bit_length(), len(trials)), "edge")
            seen = take(seen._replace(instruction=()), asked)._replace(instruction=[instructions[i] for i in asked])
            chunks = own.sample_checked(seen, [query_seed(episodes[world], step) for world in asked])
            return Governed.playing(governor, governor.chunk(seen.state, chunks[:, : policy.execute])[rows])

        return querying(simulator, query, policy.execute)

    return drive
