"""Drives an evaluation's robots from a policy server, with a connection for each."""

import contextlib
import functools
import logging
from collections.abc import Sequence
from concurrent import futures

import numpy as np

from mbjax.core.control import Controller, Failure
from mbjax.core.episode import Observation
from mbjax.core.governor import Governor
from mbjax.jobs.drivers import Governed, episode_seeds, querying
from mbjax.jobs.scoring import Trial
from mbjax.sim.rollout import Driver, Glance
from mbjax.sim.scenes.layout import Layout
from mbjax.sim.simulator import Simulator
from mbjax.wire.remote import Link, Offer, Remote, ServerError, ServerTimeout

FIRST_REPLY_S = 600  # A server may compile on its first request.

logger = logging.getLogger(__name__)


class RemoteDrive:
    """A time-out or an error fails its own episode. A server that cannot be reached, or never works, stops the job."""

    def __init__(self, remote: Remote, offer: Offer, max_step_rad: float) -> None:
        self._remote, self._offer, self._max_step_rad = remote, offer, max_step_rad
        self._links: dict[int, Link] = {}
        self._proven, self._warn = False, functools.cache(logger.warning)

    def __call__(self, simulator: Simulator, trials: Sequence[Trial], layout: Layout) -> Driver:
        self.close()
        robot, offer, step = simulator.embodiment, self._offer, 0
        view, seeds = simulator.viewer([trial.scene for trial in trials]), episode_seeds(trials)
        governor = Governor(offer.embodiment, robot, self._max_step_rad)

        def observe(world: int, glance: Glance, pictures: np.ndarray) -> Observation:
            images = {
                item.name: picture if offer.protocol == "molmospaces" else item.seen(picture)
                for item, picture in zip(robot.cameras, pictures, strict=True)
                if item.name in offer.embodiment.camera_names
            }
            return Observation(images, glance.state[world], trials[world].instruction)

        def query(_: Controller | None, glance: Glance) -> Controller:
            nonlocal step
            worlds = np.flatnonzero(glance.running)
            seen = [observe(world, glance, shot) for world, shot in zip(worlds, view(glance, worlds), strict=True)]
            if step == 0:
                self._prove(seen[0], simulator)
                self._links.update((world, self._connect(simulator)) for world in worlds)
            chunks = np.zeros((len(trials), offer.execute, len(robot.action)), np.float32)
            failures = np.zeros(len(trials), np.int32)

            def ask(world: int, observation: Observation) -> None:
                try:
                    chunks[world] = self._links[world].query(observation, step, seeds[world])
                except ServerError as error:
                    failures[world] = Failure.TIMEOUT if isinstance(error, ServerTimeout) else Failure.SERVER_ERROR
                    self._warn("%s", str(error))

            with futures.ThreadPoolExecutor(len(worlds)) as pool:
                list(pool.map(ask, worlds, seen))
            step += offer.execute
            return Governed.playing(governor, chunks, failures)

        return querying(simulator, query, offer.execute)

    def close(self) -> None:
        while self._links:
            self._links.popitem()[1].close()

    def _connect(self, simulator: Simulator) -> Link:
        link = Link(self._remote, simulator.embodiment)
        if link.offer != self._offer:
            link.close()
            raise ServerError(f"{self._remote} now serves another policy.")
        return link

    def _prove(self, observation: Observation, simulator: Simulator) -> None:
        if not self._proven:
            with contextlib.closing(self._connect(simulator)) as link:
                link.query(observation, 0, timeout_s=max(FIRST_REPLY_S, self._remote.timeout_s))
            self._proven = True
