"""Scores a policy in the simulator while it trains."""

import dataclasses
from collections.abc import Sequence

import jax

from mbjax.core.mesh import whole
from mbjax.core.progress import Progress
from mbjax.data.dataset import Dataset
from mbjax.jobs import drivers
from mbjax.jobs.candidates import simulator_for
from mbjax.jobs.evaluate import run_evaluation
from mbjax.jobs.scoring import summarize
from mbjax.jobs.simulators import stored_simulator
from mbjax.models.groups import Weights
from mbjax.models.policy import Policy
from mbjax.sim.simulator import SimConfig

SEED = 2**32 - 1  # Not that of `evaluate`, so that picking a checkpoint by these scores does not flatter those.


class ClosedLoop:
    def __init__(self, policy: Policy, datasets: Sequence[Dataset], episodes: int, progress: Progress) -> None:
        self._policy, self._episodes, self._progress = policy, episodes, progress
        configs = (_with_cameras_of(policy, stored_simulator(dataset).config) for dataset in datasets)
        self._simulators = [simulator_for(policy.embodiment, policy.sight, config) for config in configs]

    def measure(self, weights: Weights, names: Sequence[str]) -> dict[str, float]:
        drive, values = drivers.from_policy(self._policy.with_weights(jax.tree.map(whole, weights))), {}
        for name, simulator in zip(names, self._simulators, strict=True):
            evaluation = run_evaluation(
                simulator, drive, self._episodes, SEED, False, self._progress, f"evaluate{name}"
            )
            score = summarize(evaluation.results)
            values |= {f"{rule}{name}": getattr(score, rule) for rule in ("oracle", "at_end", "progress")}
        return values


def _with_cameras_of(policy: Policy, config: SimConfig) -> SimConfig:
    """A policy that chose its outside view among several is scored with the default one."""
    if config.cameras.outside == "all" and "outside" in policy.embodiment.camera_names:
        return dataclasses.replace(config, cameras=dataclasses.replace(config.cameras, outside="free"))
    return config
