"""Times live frames in batches of 32 episodes: `python benchmarks/live_frames.py --help`."""

import json
import time
from collections.abc import Iterable

import cyclopts
import numpy as np
from PIL import Image

import mbjax
from mbjax.core.threads import map_ahead

BATCH = 32


def main(dataset: str, *, batches: int = 200, threads: int = 1, sheet: str | None = None) -> None:
    """Print the samples drawn a second and a CPU-second, each with every camera, as JSON.

    `unread` is for episodes that are met for the first time, as nearly all of a very large set are.

    Args:
        dataset: A data set of at least 64 episodes.
        batches: How many to time.
        threads: That ask for batches at once.
        sheet: Where to save a picture of the first batch.
    """
    live = mbjax.LiveFrames(dataset)
    data = live.dataset
    order = np.random.default_rng(0).permutation(len(data))
    count = min(len(data) // BATCH, batches)

    def batch(number: int) -> dict[str, np.ndarray]:
        rng, episodes = np.random.default_rng(number), order[number % count * BATCH :][:BATCH]
        steps, seeds = rng.integers(data.lengths[episodes, None]), rng.integers(2**32, size=BATCH, dtype=np.uint32)
        return live(episodes, steps, seeds, data.embodiment.camera_names)

    def rates(numbers: Iterable[int]) -> dict[str, float]:
        wall_s, cpu_s = time.perf_counter(), time.process_time()
        samples = sum(BATCH for _ in map_ahead(batch, numbers, threads, threads))
        return {"per_s": samples / (time.perf_counter() - wall_s), "per_cpu_s": samples / (time.process_time() - cpu_s)}

    first = np.concatenate([frames[:, 0] for frames in batch(0).values()], axis=1)  # This one compiles.
    if sheet:
        Image.fromarray(np.vstack([np.hstack(row) for row in np.split(first, 4)])).save(sheet)
    print(json.dumps({"unread": rates(range(1, count)), "cached": rates(range(count, count + batches))}, indent=1))


if __name__ == "__main__":
    cyclopts.run(main)
