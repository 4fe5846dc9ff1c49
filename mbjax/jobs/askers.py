"""Asks a policy for one robot's actions, whether it runs in this process or on a server."""

import contextlib
from collections.abc import Callable, Generator
from typing import NamedTuple

import numpy as np
from etils import epath
from jaxtyping import Float

from mbjax.core.embodiment import Embodiment
from mbjax.core.episode import Observation
from mbjax.core.sight import SightConfig
from mbjax.models.base import BasePolicy, query_seed
from mbjax.models.storage import load_policy
from mbjax.wire.remote import Link, Remote

# From an observation, its step and the episode's seed, to the actions that run before the next query.
Ask = Callable[[Observation, int, int], Float[np.ndarray, "step action"]]


class Asker(NamedTuple):
    embodiment: Embodiment
    sight: SightConfig
    execute: int
    episode: Callable[[], contextlib.AbstractContextManager[Ask]]
    warps: bool = False  # Whether it takes a fisheye camera's pictures as they are stored.


def asker(policy: BasePolicy | Remote | epath.PathLike, robot: Embodiment) -> Asker:
    """A server that does not describe itself is taken to be made for `robot`."""
    if isinstance(policy := Remote.of(policy) or policy, Remote):
        return _of_server(policy, robot)
    own = policy if isinstance(policy, BasePolicy) else load_policy(policy)

    @contextlib.contextmanager
    def episode() -> Generator[Ask]:
        history = own.history()

        def ask(observation: Observation, step: int, seed: int) -> np.ndarray:
            images = {name: frame[None] for name, frame in observation.images.items()}
            batch = Observation(images, observation.state[None], [str(observation.instruction)])
            return own.sample_checked(history(batch, step), [query_seed(seed, step)])[0, : own.execute]

        yield ask

    return Asker(own.embodiment, own.sight, own.execute, episode)


def _of_server(remote: Remote, robot: Embodiment) -> Asker:
    @contextlib.contextmanager
    def episode() -> Generator[Ask]:
        with contextlib.closing(Link(remote, robot)) as link:
            yield link.query

    with contextlib.closing(Link(remote, robot)) as link:
        offer = link.offer
    return Asker(offer.embodiment, offer.sight, offer.execute, episode, offer.protocol == "molmospaces")
