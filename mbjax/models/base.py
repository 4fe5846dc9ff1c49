"""What `evaluate` and `serve` need of a policy."""

import abc
from collections.abc import Hashable, Sequence

import numpy as np
from jaxtyping import Float

from mbjax.core.embodiment import Embodiment
from mbjax.core.episode import Observation
from mbjax.core.sight import SightConfig
from mbjax.models.observations import History, check_observation

Chunks = Float[np.ndarray, "*batch horizon action"]


class BasePolicy(abc.ABC):
    """Subclass it to score or serve a policy of your own.

    `embodiment` says what observations and actions mean, and `execute` how many actions run between two queries.
    """

    def __init__(self, embodiment: Embodiment, execute: int = 1, sight: SightConfig | None = None) -> None:
        self.embodiment, self.execute, self.sight = embodiment, execute, sight or SightConfig()

    @abc.abstractmethod
    def sample(self, observation: Observation, seed: Sequence[int]) -> Chunks:
        """A chunk for each of a batch of robots, each with its own seed. Rows must not depend on one another."""

    def history(self) -> History:
        """A new episode's memory: `history(observation)` adds the earlier frames that this policy looks at."""
        return History(self.sight, self.execute)

    def admit(self, observation: Observation) -> Hashable:
        """Refuses what `sample` would. Observations with equal results can share a batch and a compiled program."""
        check_observation(self.embodiment, self.sight, observation, {})
        return frozenset(observation.images), len(observation.past or ())
