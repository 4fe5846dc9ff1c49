"""Runs a block of scenes one tick at a time, for a caller that chooses each action itself."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int, UInt8

from mbjax.core.control import Command
from mbjax.core.numeric import AnyArray
from mbjax.sim.rollout import Limits
from mbjax.sim.scenes.scene import Scene
from mbjax.sim.simulator import Simulator, Viewer


class Given(NamedTuple):
    """A `Controller` with one action for each world. Those that are not `acting` stand still."""

    actions: Float[AnyArray, "world action"]
    acting: Bool[AnyArray, " world"]

    def act(self, state: Float[Array, "world state"]) -> tuple["Given", Command]:
        zeros = jnp.zeros(len(state), jnp.int32)
        return self, Command(self.actions, self.actions, zeros > 0, ~self.acting, zeros, notes={})


class Stepper:
    """`glance`, `outcome` and `success` tell of the worlds as they stand, with rows for the padding too."""

    def __init__(self, simulator: Simulator, scenes: Sequence[Scene]) -> None:
        self._simulator, self._scenes, rollout = simulator, scenes, simulator.rollout
        size = 1 << (len(scenes) - 1).bit_length()  # Each size is compiled apart.
        padded = [*scenes, *[scenes[-1]] * (size - len(scenes))]
        self._idle = Given(np.zeros((size, len(simulator.embodiment.action)), np.float32), np.zeros(size, bool))
        self._layout = simulator.lay_out(padded)
        self._fixed = rollout.fix(self._layout, Limits(simulator.config.max_steps, careful=False))
        self._carry = rollout.start(padded, self._layout, self._idle, len(scenes))
        self._review()

    def step(self, worlds: Int[np.ndarray, " world"], actions: Float[np.ndarray, "world action"]) -> None:
        given = jax.tree.map(np.copy, self._idle)
        given.actions[worlds], given.acting[worlds] = actions, True
        self._carry, _ = self._simulator.rollout.advance(self._fixed, self._carry._replace(controller=given), ticks=1)
        self._review()

    def view(self, worlds: Int[np.ndarray, " world"]) -> UInt8[np.ndarray, "world camera height width 3"]:
        return self._viewer(self.glance, worlds)

    @functools.cached_property
    def _viewer(self) -> Viewer:
        return self._simulator.viewer(self._scenes)

    def _review(self) -> None:
        rollout = self._simulator.rollout
        self._carry, row = rollout.review(self._fixed, self._carry._replace(controller=self._idle))
        self.outcome, self.success = jax.device_get((self._carry.memory.outcome, row.steps["success"]))
        self.glance = rollout.glance(self._layout, self._carry)
