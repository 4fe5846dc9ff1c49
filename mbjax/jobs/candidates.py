"""What is to be scored or recorded: a policy in this process or on a server, the expert, or standing still."""

import contextlib
import dataclasses
from collections.abc import Callable, Generator, Sequence
from typing import NamedTuple

from mbjax.core import hosts
from mbjax.core.embodiment import Embodiment
from mbjax.core.errors import InputError
from mbjax.core.folders import any_path
from mbjax.core.governor import require_fit
from mbjax.core.sight import SightConfig
from mbjax.jobs import drivers
from mbjax.jobs.askers import AnyPolicy, Served, open_policy
from mbjax.jobs.remote_driver import RemoteDrive
from mbjax.jobs.scoring import Drive
from mbjax.jobs.simulators import new_simulator
from mbjax.jobs.train_log import read_log
from mbjax.sim.scenes.layout import KITCHEN_BOXES
from mbjax.sim.simulator import SimConfig, Simulator

BUILT_IN: dict[str, Drive] = {"expert": drivers.expert, "still": drivers.still}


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
    elif isinstance(own := open_policy(policy, lambda: Simulator(config).embodiment), Served):
        hosts.require_one("a job with a server")
        simulator = simulator_for(own.offer.embodiment, own.offer.sight, config, reference)
        with contextlib.closing(RemoteDrive(own.remote, own.offer, max_step_rad)) as drive:
            yield Candidate(str(own.remote), lambda: own.offer.identity, simulator, drive, own.clients)
    else:
        label, log = ("policy", []) if own is policy else (str(policy), read_log(any_path(str(policy))))
        simulator = simulator_for(own.embodiment, own.sight, config, reference)
        yield Candidate(label, own.identity, simulator, drivers.from_policy(own, max_step_rad), log=log)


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
