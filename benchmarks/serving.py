"""What serving adds to a query on loopback, and how it bears many clients.

    python benchmarks/serving.py EXPORT [--clients N] [--queries N]

The server is a process of its own. Full-size pictures are timed with a policy that returns at once.
"""

import argparse
import contextlib
import dataclasses
import functools
import multiprocessing
import time
from collections.abc import Callable, Generator, Sequence
from concurrent import futures

import numpy as np

import mbjax
from mbjax.core.embodiment import Embodiment
from mbjax.wire.remote import Link, Remote


class Instant(mbjax.BasePolicy):
    def sample(self, observation: mbjax.Observation, seed: Sequence[int]) -> np.ndarray:
        return np.repeat(observation.state[:, None], 16, axis=1)


def full_size(export: str) -> Instant:
    embodiment = mbjax.load_policy(export).embodiment
    cameras = tuple(dataclasses.replace(camera, width=624, height=352) for camera in embodiment.cameras)
    return Instant(dataclasses.replace(embodiment, cameras=cameras))


def serve(make: Callable[[], mbjax.BasePolicy], config: mbjax.ServeConfig, addresses: multiprocessing.Queue) -> None:
    server = mbjax.serve(make(), config)
    addresses.put(server.address)
    server.wait()


@contextlib.contextmanager
def served(make: Callable[[], mbjax.BasePolicy], **options: object) -> Generator[Remote]:
    context = multiprocessing.get_context("spawn")
    addresses = context.Queue()
    process = context.Process(target=serve, args=(make, mbjax.ServeConfig(port=0, **options), addresses))
    process.start()
    try:
        yield Remote(address=addresses.get())
    finally:
        process.kill()


def observe(embodiment: Embodiment) -> mbjax.Observation:
    rng = np.random.default_rng(0)
    frames = {
        item.name: rng.integers(256, size=(*item.seen_size[::-1], 3), dtype=np.uint8) for item in embodiment.cameras
    }
    return mbjax.Observation(
        frames, np.float32([(item.low + item.high) / 2 for item in embodiment.state]), "pick up the block"
    )


def times_ms(call: Callable[[], object], count: int) -> np.ndarray:
    marks = [time.perf_counter()]
    for _ in range(count):
        call()
        marks.append(time.perf_counter())
    return 1000 * np.diff(marks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("export")
    parser.add_argument("--clients", type=int, default=100)
    parser.add_argument("--queries", type=int, default=500)
    options = parser.parse_args()
    policies = {"the export": functools.partial(mbjax.load_policy, options.export)}
    policies["624 x 352, no model"] = functools.partial(full_size, options.export)

    for name, make in policies.items():
        policy = make()
        observation = observe(policy.embodiment)
        batch = mbjax.Observation(
            {k: v[None] for k, v in observation.images.items()}, observation.state[None], [observation.instruction]
        )
        local_ms = np.median(times_ms(functools.partial(policy.sample, batch, [0]), options.queries))
        for protocol in ("openpi", "molmospaces"):
            with served(make, protocol=protocol) as remote, contextlib.closing(Link(remote)) as link:
                round_ms = times_ms(functools.partial(link.query, observation, 0), options.queries)
            median, slow = np.percentile(round_ms, (50, 99))
            print(f"{name}, {protocol}: {local_ms:.2f} ms in process, {median:.2f} served (99%: {slow:.2f})")

    for max_batch in (1, 8):
        with served(policies["the export"], max_batch=max_batch) as remote:
            links = [Link(remote) for _ in range(options.clients)]
            observation, start = observe(links[0].offer.embodiment), time.perf_counter()
            calls = [functools.partial(link.query, observation, 0) for link in links]
            with futures.ThreadPoolExecutor(options.clients) as pool:
                round_ms = np.concatenate(list(pool.map(times_ms, calls, [30] * len(calls))))
            rate = len(round_ms) / (time.perf_counter() - start)
        print(f"batches of {max_batch}: {rate:.0f} queries a second, slowest {round_ms.max():.0f} ms")


if __name__ == "__main__":
    main()
