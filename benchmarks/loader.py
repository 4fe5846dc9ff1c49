"""Times the loader beside bare JPEG decoding on every core: python benchmarks/loader.py DATASET [PRESET]"""

import json
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import simplejpeg

import mbjax
from mbjax.core.memory import reuse_freed_memory
from mbjax.core.threads import usable_cores
from mbjax.data import examples
from mbjax.data.loader import load_batches
from mbjax.data.sampling import pick_order
from mbjax.jobs.feeding import examples_for
from mbjax.jobs.fitting import fit_spec
from mbjax.models.policy import Policy

BATCH, WARM_UP, BATCHES, ROUNDS = 64, 10, 40, 3

reuse_freed_memory()  # As `train` does.
dataset, config = mbjax.Dataset(sys.argv[1]), mbjax.train_config((sys.argv[2:] or ["molmobot/small"])[0])
parts, rng, names = config.split([dataset])[0], np.random.default_rng(0), dataset.embodiment.camera_names
policy, order = Policy(fit_spec(config, parts, dataset.embodiment)), pick_order(config.sampling, parts, 0)
records = [dataset.jpegs(i, rng.integers(dataset.lengths[i])) for i in rng.integers(len(dataset), size=BATCH)]
jpegs = [record[name].tobytes() for record in records for name in names]


def decode_all(_: int) -> None:
    for jpeg in jpegs:
        simplejpeg.decode_jpeg(jpeg)


def bare() -> Iterator:
    with ThreadPoolExecutor(usable_cores()) as pool:
        yield from pool.map(decode_all, range(WARM_UP + BATCHES))


def loader(cached_episodes: int) -> Iterator:
    """With none cached, it is as if the data set were huge."""
    examples.CACHED_EPISODES = cached_episodes
    source = examples_for(policy, [dataset], config.sampling)
    return iter(load_batches(source, order, config.loader, BATCH, range(WARM_UP + BATCHES)))


jobs = {"bare": bare, "loader": lambda: loader(4096), "loader_uncached": lambda: loader(0)}
rates = {name: [] for name in jobs}
for name, job in [*jobs.items()] * ROUNDS:
    times = [time.perf_counter() for _ in job()]
    rates[name].append(BATCHES * len(jpegs) / (times[-1] - times[WARM_UP - 1]))
medians = {name: float(np.median(own)) for name, own in rates.items()}
print(json.dumps({name: {"frames_per_second": own, "share": own / medians["bare"]} for name, own in medians.items()}))
