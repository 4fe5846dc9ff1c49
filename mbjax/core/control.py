"""The protocol between a rollout and whatever drives the robots in it."""

import enum
from typing import NamedTuple, Protocol, Self

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from mbjax.core.numeric import AnyArray


class Failure(enum.IntEnum):
    """Why an attempt failed."""

    NONE = 0
    GOAL_NOT_MET = 1
    NAN = 2
    CONTACT_OVERFLOW = 3
    MALFORMED_ACTION = 4
    NO_PLAN = 5
    EMPTY_GRASP = 6
    OFF_TRACK = 7
    ENTERED_FURNITURE = 8
    PASSED_THROUGH = 9
    STUCK = 10
    HIT_FURNITURE = 11
    TIMEOUT = 12
    SERVER_ERROR = 13


class Command(NamedTuple):
    """A controller's answer for one tick. When it is `done`, `waiting` or has failed, its actions are not run."""

    action: Float[Array, "world action"]  # The clean label.
    executed: Float[Array, "world action"]  # What the actuators get, noise included.
    done: Bool[Array, " world"]
    waiting: Bool[Array, " world"]  # For help from the host. Meanwhile the world is frozen, and nothing is recorded.
    failure: Int[Array, " world"]
    notes: dict[str, Array]  # Recorded with the step.


class Controller(Protocol):
    """A pytree that holds its own memory, so that a rollout can carry it through `jax.lax.scan`."""

    def act(self, state: Float[Array, "world state"]) -> tuple[Self, Command]: ...


class Playback(NamedTuple):
    """Plays given actions in order: a stored episode, or the chunk that a policy has just predicted."""

    actions: Float[AnyArray, "world step action"]
    remaining: Int[AnyArray, " world"]  # Ticks until done. Past the last row, that row is held.
    cursor: Int[AnyArray, ""] = np.zeros((), np.int32)

    def act(self, state: Float[Array, "world state"]) -> tuple["Playback", Command]:
        action = jnp.take(self.actions, self.cursor, axis=1, mode="clip")
        zeros = jnp.zeros(len(state), jnp.int32)
        command = Command(action, action, done=self.remaining <= 0, waiting=zeros > 0, failure=zeros, notes={})
        return self._replace(remaining=self.remaining - 1, cursor=self.cursor + 1), command
