"""What `evaluate` and `serve` need of a policy."""

import abc
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from jaxtyping import Float

from mbjax.core.arrays import tree_digest
from mbjax.core.embodiment import Embodiment
from mbjax.core.episode import Observation
from mbjax.core.errors import InputError
from mbjax.core.sight import SightConfig
from mbjax.models.observations import Checked, History, check_observation

Chunks = Float[np.ndarray, "*batch horizon action"]


def query_seed(episode_seed: int, step: int) -> int:
    """The same in an evaluation and on a server, whichever other episodes run beside this one."""
    return (episode_seed + step) % 2**32


class BasePolicy(abc.ABC):
    """Subclass it to score or serve a policy of your own.

    `embodiment` says what observations and actions mean, and `execute` how many actions run between two queries.
    """

    weights: Any = None  # A pytree. Its digest tells a stopped evaluation that the policy is still the same.

    def __init__(self, embodiment: Embodiment, execute: int = 1, sight: SightConfig | None = None) -> None:
        self.embodiment, self.execute, self.sight = embodiment, execute, sight or SightConfig()

    @abc.abstractmethod
    def sample(self, observation: Observation, seed: Sequence[int]) -> Chunks:
        """A chunk for each of a batch of robots, each with its own seed. Rows must not depend on one another."""

    def sample_checked(self, observation: Observation, seeds: Sequence[int]) -> Chunks:
        chunks, wanted = np.asarray(self.sample(observation, seeds), np.float32), len(self.embodiment.action)
        if chunks.ndim != 3 or chunks.shape[::2] != (len(seeds), wanted) or chunks.shape[1] < self.execute:
            shape = f"({len(seeds)}, at least {self.execute}, {wanted})"
            raise InputError(f"{type(self).__name__}.sample must give the shape {shape}, not {chunks.shape}.")
        return chunks

    def identity(self) -> str | None:
        return None if self.weights is None else tree_digest(self.weights)

    def history(self) -> History:
        """A new episode's memory: `history(observation)` adds the earlier frames that this policy looks at."""
        return History(self.sight, self.execute)

    def admit(self, observation: Observation) -> Hashable:
        """Refuses what `sample` would. Observations with equal results can share a batch and a compiled program."""
        checked = check_observation(self.embodiment, self.sight, observation, {})
        return frozenset(observation.images), len(observation.past or ()), self._prompt_length(checked)

    def _prompt_length(self, checked: Checked) -> int | None:
        """For a policy that compiles a program for each length."""
        return None
