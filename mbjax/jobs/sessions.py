"""What a server remembers of one connection's episode."""

import time
from collections.abc import Callable

import numpy as np

from mbjax.core.episode import Observation
from mbjax.core.errors import InputError
from mbjax.core.governor import Governor
from mbjax.core.language import split_points
from mbjax.models.base import BasePolicy, Chunks, query_seed
from mbjax.wire.layouts import Actions, Layout
from mbjax.wire.messages import Message
from mbjax.wire.molmospaces import MolmoSpaces
from mbjax.wire.openpi import Openpi
from mbjax.wire.server import ServeConfig


class Session:
    """A request that fails moves nothing on, so it can be sent again."""

    def __init__(
        self, policy: BasePolicy, sample: Callable[[Observation, int], Chunks], layout: Layout, config: ServeConfig
    ) -> None:
        self._policy, self._sample, self._layout, self._config = policy, sample, layout, config
        self._governor = Governor(policy.embodiment, layout.embodiment, config.max_step_rad)
        self._history, self._step, self._point = policy.history(), 0, ""
        self._queued: dict[int, np.ndarray] = {}  # Actions, by their step.

    def __call__(self, message: Message) -> Message:
        start, layout = time.perf_counter(), self._layout
        if isinstance(layout, Openpi):
            layout.require_meaning(message, self._config.assume_actions)
        observation, step, seed = layout.read_request(message), self._read_step(message), _count(message, "seed", 0)
        if not np.isfinite(observation.state).all():
            raise InputError("The state holds NaN or infinity.")
        if isinstance(layout, MolmoSpaces) and not split_points(str(observation.instruction))[1]:
            self._point = self._point if step else layout.read_point(message)
            observation = observation._replace(instruction=f"{observation.instruction}{self._point}")
        read = time.perf_counter()
        if not layout.stepwise:
            actions = self._chunk(observation, step, seed)
        else:
            if step == 0 or step not in self._queued:
                self._queued = dict(enumerate(self._chunk(observation, step, seed)[: self._policy.execute], step))
            actions = self._governor(observation.state, self._queued[step])[None]
        inferred = time.perf_counter()
        self._step, reply = step + (1 if layout.stepwise else self._policy.execute), layout.write_reply(actions)
        marks = {"preprocess_ms": read - start, "infer_ms": inferred - read}
        marks |= {"postprocess_ms": time.perf_counter() - inferred, "total_ms": time.perf_counter() - start}
        return reply | {"server_timing": {name: 1000 * seconds for name, seconds in marks.items()}}

    def _read_step(self, message: Message) -> int:
        """Step 0 forgets all that came before."""
        if isinstance(reset := message.get("reset"), bool | np.bool_) and reset:
            return 0
        if self._policy.sight.remembers and not self._layout.stepwise and "step" not in message:
            raise InputError(
                "This policy looks at earlier frames, so each request needs 'step': the number of actions that have "
                "been run in this episode, from 0."
            )
        return _count(message, "step", self._step)

    def _chunk(self, observation: Observation, step: int, seed: int) -> Actions:
        chunk = self._sample(self._history(observation, step), query_seed(seed, step))
        if not np.isfinite(chunk).all():
            raise InputError("The policy gave NaN or infinity, so nothing is sent.")
        return self._governor.chunk(observation.state, chunk)


def _count(message: Message, key: str, default: int) -> int:
    value = message.get(key, default)
    if not isinstance(value, int | np.integer) or not 0 <= value < 2**32:
        raise InputError(f"{key!r} must be a whole number from 0 to 2**32 - 1.")
    return int(value)
