"""Steps a second of the Gymnasium environment, beside those of the rollout that `evaluate` runs."""

import argparse
import json
import time
from collections.abc import Callable

import numpy as np

import mbjax
from mbjax.jobs import drivers
from mbjax.jobs.generate import DataConfig
from mbjax.jobs.simulators import new_simulator
from mbjax.sim.scenes.arrangement import Split

STEPS = 48


def per_cpu_second(run: Callable[[], None], count: int) -> int:
    run()
    start = time.process_time()
    run()
    return round(count / (time.process_time() - start))


def environment(config: DataConfig, count: int, images: bool, apart: bool = False) -> int:
    envs = mbjax.VectorEnv(config, count, images=images)
    rng = np.random.default_rng(0)

    def run() -> None:
        observations, _ = envs.reset(seed=0)
        for mask in np.eye(count, dtype=bool) if apart else ():
            observations, _ = envs.reset(options={"reset_mask": mask})
        for _ in range(STEPS):
            envs.step(observations["state"] + rng.normal(0, 0.01, observations["state"].shape))

    return per_cpu_second(run, count * STEPS)


def rollout(config: DataConfig, count: int) -> int:
    simulator = new_simulator(config.sim)

    def run() -> None:
        scenes = [simulator.sampler.draw(Split.TRAIN, 0, number).scene for number in range(count)]
        simulator.run(scenes, lambda layout: drivers.still(simulator, [], layout))

    return per_cpu_second(run, count * STEPS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", nargs="?", default="quickstart")
    parser.add_argument("--envs", type=int, default=64)
    arguments = parser.parse_args()
    config, count = mbjax.data_config(arguments.config, f"SimConfig.max_steps = {STEPS}"), arguments.envs
    rates = {
        "rollout": rollout(config, count),
        "together": environment(config, count, images=False),
        "apart": environment(config, count, images=False, apart=True),
        "together_with_images": environment(config, count, images=True),
    }
    print(json.dumps(rates))


if __name__ == "__main__":
    main()
