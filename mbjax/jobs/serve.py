"""Serves a policy to robots over websockets."""

import logging

import numpy as np
from etils import epath

from mbjax.core import hosts
from mbjax.core.config import checked, to_plain
from mbjax.core.episode import Observation
from mbjax.core.errors import InputError
from mbjax.jobs.batching import Batcher
from mbjax.jobs.sessions import Session
from mbjax.models.base import BasePolicy
from mbjax.models.policy import Policy
from mbjax.models.storage import load_policy
from mbjax.wire.molmospaces import MolmoSpaces
from mbjax.wire.openpi import MEANING, Openpi
from mbjax.wire.remote import OFFER, Offer
from mbjax.wire.server import ServeConfig, Server

TEXT_TOKENS = 32  # All instructions up to this length share the programs that are compiled at the start.

logger = logging.getLogger(__name__)


@checked
def serve(policy: BasePolicy | epath.PathLike, config: ServeConfig | None = None) -> Server:
    """Returns once the policy is warm, and serves from other threads until the result is closed."""
    hosts.require_one("serve")
    server = Server(config or ServeConfig())
    try:
        _start(server, policy if isinstance(policy, BasePolicy) else load_policy(policy))
    except BaseException:
        server.close()
        raise
    return server


def _start(server: Server, policy: BasePolicy) -> None:
    config, embodiment, sight = server.config, policy.embodiment, policy.sight
    word = "wait"
    if isinstance(policy, Policy):
        word = next(iter(policy.spec.vocabulary), word)
        policy = policy.with_text_tokens(max(policy.config.text_tokens, TEXT_TOKENS))
    plain = Openpi(embodiment, sight)
    layout = plain if config.protocol == "openpi" else MolmoSpaces.for_policy(embodiment, sight)
    if config.assume_actions and (layout is not plain or config.assume_actions != plain.action_space):
        raise InputError(f"--assume-actions is for openpi's protocol, and this policy's are {plain.action_space!r}.")

    batcher, history = Batcher(policy, config.max_batch), policy.history()
    frames = {item.name: np.zeros((*item.seen_size[::-1], 3), np.uint8) for item in embodiment.cameras}
    blank = Observation(frames, np.zeros(len(embodiment.state), np.float32), word)
    logger.info("Warming up. Connections are refused until that is done.")
    for age in range(sight.frames):
        batcher.warm_up(history(blank, age * sight.frame_gap))

    execute = 1 if layout.stepwise else policy.execute
    offer = Offer(
        protocol=config.protocol, embodiment=layout.embodiment, execute=execute, sight=sight, identity=policy.identity()
    )
    metadata = {"model_name": f"mbjax {embodiment.robot}", MEANING: Openpi(layout.embodiment).action_space}
    server.listen(metadata | {OFFER: to_plain(offer)}, lambda: Session(policy, batcher, layout, config))
