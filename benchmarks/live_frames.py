"""Samples a second that `LiveFrames` draws of a data set, in batches of 32 from all over it.

python benchmarks/live_frames.py DATASET [--batches N] [--threads N] [--sheet PICTURE]
"""

import argparse
import json
import time

import numpy as np
from PIL import Image

from mbjax.core.threads import map_ahead
from mbjax.jobs.live_frames import LiveFrames

BATCH = 32


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("dataset")
    parser.add_argument("--batches", type=int, default=100)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--sheet", help="Saves the first batch here.")
    options = parser.parse_args()
    live = LiveFrames(options.dataset)
    data = live.dataset

    def batch(number):
        rng, episodes = np.random.default_rng(number), (number * BATCH + np.arange(BATCH)) % len(data)
        steps, seeds = rng.integers(data.lengths[episodes])[:, None], rng.integers(2**32, size=BATCH, dtype=np.uint32)
        return live(episodes, steps, seeds, data.embodiment.camera_names)

    def timed(numbers):
        wall, cpu = time.perf_counter(), time.process_time()
        samples = BATCH * sum(1 for _ in map_ahead(batch, numbers, options.threads, options.threads))
        return {
            "per_s": round(samples / (time.perf_counter() - wall), 1),
            "per_cpu_s": round(samples / (time.process_time() - cpu), 1),
        }

    first = np.concatenate([frames[:, 0] for frames in batch(0).values()], axis=1)
    if options.sheet:
        Image.fromarray(np.vstack([np.hstack(row) for row in np.split(first, 4)])).save(options.sheet)
    # Episodes that are met for the first time, which is all that a very large set has, and then the same again.
    count = min(max(len(data) // BATCH, 2), options.batches)
    rates = {"first_time": timed(range(1, count))} if len(data) >= 2 * BATCH else {}
    print(json.dumps(rates | {"again": timed(number % count for number in range(options.batches))}))


if __name__ == "__main__":
    main()
