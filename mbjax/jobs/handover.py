"""Brings each shard's episodes to the host that will draw and write it.

Shards have the same episodes on any number of hosts, so a shard seldom falls to the host that simulated it. Steps go
through the data set's folder, never through the coordinator, and scenes are drawn again from their numbers.
"""

from collections.abc import Callable, Sequence

import safetensors.numpy
from etils import epath

from mbjax.core import hosts
from mbjax.core.folders import write_whole
from mbjax.data.format import pack_arrays
from mbjax.jobs.demonstrations import Kept, Performance
from mbjax.sim.records import Steps
from mbjax.sim.scenes.sampler import Drawn

FOLDER = "handover"


def hand_over(draw: Callable[[int], Drawn], folder: epath.Path, shards: Sequence[Sequence[Kept]]) -> list[Performance]:
    """All hosts call this with the same shards, one for each. It returns the episodes of this host's."""
    here, own = hosts.index(), [item.attempt for item in shards[hosts.index()]]

    def parcel(source: int, target: int) -> epath.Path:
        first = shards[target][0].attempt.number  # No name is used twice, so none can show a stale parcel.
        return folder / FOLDER / f"{first}-from-{source}.safetensors"

    for host, shard in enumerate(shards):
        steps = {item.attempt.number: item.attempt.performance.steps for item in shard if item.attempt.performance}
        if steps and host != here:
            (folder / FOLDER).mkdir(exist_ok=True)
            write_whole(parcel(here, host), pack_steps(steps))
    hosts.barrier("handing episodes over")
    received: dict[int, Steps] = {}
    for source in {attempt.host for attempt in own} - {here}:
        received |= unpack_steps(parcel(source, here).read_bytes())
        parcel(source, here).unlink()
    return [attempt.performance or Performance(draw(attempt.number), received[attempt.number]) for attempt in own]


def clear_handover(folder: epath.Path) -> None:
    """Removes what is left of parcels, also of those of a killed job."""
    (folder / FOLDER).rmtree(missing_ok=True)


def pack_steps(episodes: dict[int, Steps]) -> bytes:
    return pack_arrays({f"{i}/{name}": array for i, steps in episodes.items() for name, array in steps.items()})


def unpack_steps(packed: bytes) -> dict[int, Steps]:
    episodes: dict[int, Steps] = {}
    for key, array in safetensors.numpy.load(packed).items():
        number, _, name = key.partition("/")
        episodes.setdefault(int(number), {})[name] = array
    return episodes
