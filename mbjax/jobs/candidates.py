"""What is to be scored: a policy in this process or on a server, the expert, or standing still."""

import contextlib
import dataclasses
from collections.abc import Callable, Generator, Sequence
from typing import NamedTuple

from etils import epath

from mbjax.core import hosts
from mbjax.core.embodiment import Embodiment
from mbjax.core.errors import InputError
from mbjax.core.folders import any_path
from mbjax.core.governor import require_fit
from mbjax.core.sight import SightConfig
from mbjax.jobs import drivers
from mbjax.jobs.remote_driver import RemoteDrive
from mbjax.jobs.scoring import Drive
from mbjax.jobs.simulators import new_simulator
from mbjax.jobs.train_log import read_log
from mbjax.models.base import BasePolicy
from mbjax.models.storage import load_policy
from mbjax.sim.scenes.layout import KITCHEN_BOXES
from mbjax.sim.simulator import SimConfig, Simulator
from mbjax.wire.remote import Link, Remote

BUILT_IN: dict[str, Drive] = {"expert": drivers.expert, "still": drivers.still}
AnyPolicy = BasePolicy | Remote | str | epath.PathLike


class Candidate(NamedTuple):
    label: str
    identity: Callable[[], str | None]  # The same for the same policy, where that can be known. It reads all weights.
    simulator: Simulator
    drive: Drive
    at_once: int | None = None  # The most scenes that it can drive together.
    log: Sequence[dict[str, float]] = ()


@contextlib.contextmanager
def candidate(policy: AnyPolicy, config: SimConfig, reference: bool, max_step_rad: float) -> Generator[Candidate]:
    if isinstance(policy, str) and policy in BUILT_IN:
        yield Candidate(policy, lambda: str(policy), new_simulator(config, reference), BUILT_IN[policy])
    elif isinstance(policy := Remote.of(policy) or policy, Remote):
        hosts.require_one("evaluate of a server")
        with contextlib.closing(Link(policy, Simulator(config).embodiment)) as link:
            simulator = simulator_for(link.offer.embodiment, link.offer.sight, config, reference)
        with contextlib.closing(RemoteDrive(policy, link.offer, max_step_rad)) as drive:
            yield Candidate(str(policy), lambda: link.offer.identity, simulator, drive, policy.clients or link.capacity)
    else:
        label, log = ("policy", []) if isinstance(policy, BasePolicy) else (str(policy), read_log(any_path(policy)))
        policy = policy if isinstance(policy, BasePolicy) else load_policy(policy)
        simulator = simulator_for(policy.embodiment, policy.sight, config, reference)
        yield Candidate(label, policy.identity, simulator, drivers.from_policy(policy, max_step_rad), log=log)


def simulator_for(policy: Embodiment, sight: SightConfig, config: SimConfig, reference: bool = False) -> Simulator:
    """A simulator that means by each state, action and camera what the policy does."""
    if not policy.cameras:
        raise InputError("A policy's embodiment needs at least one camera.")
    cameras = dataclasses.replace(config.cameras, width=policy.cameras[0].width, height=policy.cameras[0].height)
    config = dataclasses.replace(config, cameras=cameras)
    if sight.point_camera:
        config = dataclasses.replace(config, language=dataclasses.replace(config.language, point_prompts=True))
    if config.kitchen:  # Unlike the expert, it may stray anywhere, and what it bumps into there must stop it.
        config = dataclasses.replace(config, physics=dataclasses.replace(config.physics, solid_boxes=KITCHEN_BOXES))
    simulator = new_simulator(config, reference, looks=True)
    require_fit(policy, simulator.embodiment, sight.optional_cameras, "the config")
    return simulator
