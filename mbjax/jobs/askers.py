"""Opens a policy, whether it runs in this process or on a server, and asks it for one robot's actions."""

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
from mbjax.wire.remote import Link, Offer, Remote

# From an observation, its step and the episode's seed, to the actions that run before the next query.
Ask = Callable[[Observation, int, int], Float[np.ndarray, "step action"]]
AnyPolicy = BasePolicy | Remote | str | epath.PathLike


class Served(NamedTuple):
    remote: Remote
    offer: Offer
    clients: int  # The most connections at once.


class Asker(NamedTuple):
    embodiment: Embodiment
    sight: SightConfig
    execute: int
    episode: Callable[[], contextlib.AbstractContextManager[Ask]]
    warps: bool = False  # Whether it takes a fisheye camera's pictures as they are stored.


def open_policy(policy: AnyPolicy, robot: Callable[[], Embodiment]) -> BasePolicy | Served:
    """A server that does not describe itself is taken to be made for the `robot`."""
    if isinstance(policy := Remote.of(policy) or policy, Remote):
        with contextlib.closing(Link(policy, robot())) as link:
            return Served(policy, link.offer, policy.clients or link.capacity)
    return policy if isinstance(policy, BasePolicy) else load_policy(policy)


def asker(policy: AnyPolicy, robot: Embodiment) -> Asker:
    if isinstance(own := open_policy(policy, lambda: robot), Served):
        return _of_server(own.remote, own.offer, robot)

    @contextlib.contextmanager
    def episode() -> Generator[Ask]:
        history = own.history()

        def ask(observation: Observation, step: int, seed: int) -> np.ndarray:
            images = {name: frame[None] for name, frame in observation.images.items()}
            batch = Observation(images, observation.state[None], [str(observation.instruction)])
            return own.sample_checked(history(batch, step), [query_seed(seed, step)])[0, : own.execute]

        yield ask

    return Asker(own.embodiment, own.sight, own.execute, episode)


def _of_server(remote: Remote, offer: Offer, robot: Embodiment) -> Asker:
    @contextlib.contextmanager
    def episode() -> Generator[Ask]:
        with contextlib.closing(Link(remote, robot)) as link:
            yield link.query

    return Asker(offer.embodiment, offer.sight, offer.execute, episode, offer.protocol == "molmospaces")
