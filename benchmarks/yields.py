"""Runs the expert in the same scenes on two back ends, and counts what each would keep."""

import argparse
import json
import time

import mbjax
from mbjax.core.control import Failure
from mbjax.sim.scenes.arrangement import Split
from mbjax.sim.simulator import Simulator


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("presets", nargs="+")
    parser.add_argument("--attempts", type=int, default=8)
    parser.add_argument("--first", type=int, default=0, help="The first attempt's number.")
    parser.add_argument("--backends", nargs="+", default=["c", "jax"])
    parser.add_argument("--gin", action="append", default=[])
    options = parser.parse_args()
    numbers = range(options.first, options.first + options.attempts)
    for preset in options.presets:
        for backend in options.backends:
            simulator = Simulator(mbjax.data_config(preset, *options.gin, f"PhysicsConfig.backend = {backend!r}").sim)
            scenes = [simulator.sampler.draw(Split.TRAIN, 0, number).scene for number in numbers]
            began_s = time.process_time()
            outcome, _ = simulator.run(scenes, simulator.expert)
            row = {
                "preset": preset,
                "backend": backend,
                "kept": int(outcome.at_end.sum()),
                "failures": {
                    numbers[i]: Failure(cause).name.lower() for i, cause in enumerate(outcome.failure) if cause
                },
                "steps": outcome.length.tolist(),
                "cpu_seconds": round(time.process_time() - began_s),
            }
            print(json.dumps(row), flush=True)


if __name__ == "__main__":
    main()
