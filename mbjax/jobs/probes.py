"""The doctor's checks of one host. Each returns what it measured, or raises what is wrong."""

import contextlib
import functools
import glob
import shutil
import time
from collections.abc import Callable
from typing import TypeVar

import jax
import numpy as np
from etils import epath
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from mbjax.core import hosts, remote
from mbjax.core.errors import InputError
from mbjax.core.folders import any_path, claim_folder, write_whole
from mbjax.core.threads import usable_cores
from mbjax.data.format import SHARDS, shard_path
from mbjax.data.records import Records, record_writer
from mbjax.sim.physics.seam import Backend, PhysicsConfig
from mbjax.sim.scenes.arrangement import Split
from mbjax.sim.scenes.scene import Configuration, Scene
from mbjax.sim.scenes.tabletop import TabletopConfig
from mbjax.sim.simulator import SimConfig, Simulator

T = TypeVar("T")
Figures = dict[str, float]

ACCELERATORS = ("/dev/nvidia[0-9]*", "/dev/accel[0-9]*")
RECORDS, RECORD_BYTES, REDUCED_BYTES = 128, 2**17, 2**24
MIN_YIELD = 0.75  # The expert lifts nearly every block.
FRAMES = 32


def devices() -> Figures:
    if jax.default_backend() == "cpu" and (found := [path for kind in ACCELERATORS for path in glob.glob(kind)]):
        raise InputError(f"This machine has {found[0]}, but JAX sees only the CPU.")
    if jax.process_count() > hosts.count():
        raise InputError(f"The devices span {jax.process_count()} hosts. Run every command with --cluster tpu.")
    return {"devices_per_host": jax.local_device_count(), "cores_per_host": usable_cores()}


def compilation_cache() -> Figures:
    settings = jax.config.values
    if not settings["jax_enable_compilation_cache"]:  # By choice.
        return {}
    if not settings["jax_compilation_cache_dir"]:
        raise InputError("Compiled programs are not kept, so every restart compiles them again.")
    folder = any_path(settings["jax_compilation_cache_dir"])
    folder.mkdir(parents=True, exist_ok=True)
    write_whole(trial := folder / f"doctor-{hosts.index()}", "")
    trial.unlink()
    return {"programs": len(list(folder.glob("*-cache")))}


def writing(folder: epath.Path) -> Figures:
    """A shard for each host, as `generate` writes them."""
    (folder / SHARDS).mkdir(parents=True, exist_ok=True)
    records, began_s = _records(hosts.index()), time.perf_counter()
    with record_writer(shard_path(folder, hosts.index(), "trial.array_record"), "uncompressed") as write:
        for record in records:
            write(record)
    figures = {"megabytes_per_second": RECORDS * RECORD_BYTES / 1e6 / (time.perf_counter() - began_s)}
    return figures if remote.is_remote(folder) else figures | {"gigabytes_free": shutil.disk_usage(folder).free / 1e9}


def reading(folder: epath.Path) -> Figures:
    """The next host's shard."""
    other = (hosts.index() + 1) % hosts.count()
    stored, began_s = Records(folder, "trial", [RECORDS] * hosts.count()), time.perf_counter()
    found = [stored[other * RECORDS + i] for i in range(RECORDS)]
    seconds = time.perf_counter() - began_s
    if found != _records(other):
        raise InputError(f"What host {other} wrote to {folder} reads back changed.")
    return {"megabytes_per_second": RECORDS * RECORD_BYTES / 1e6 / seconds}


def locking(folder: epath.Path) -> Figures:
    def claim_twice() -> None:
        claim = functools.partial(claim_folder, folder / "claimed", {"job": "doctor"}, "*")
        with claim(), contextlib.suppress(InputError), claim():
            raise OSError(f"A second writer in {folder.parent} is not refused.")

    hosts.on_leader("trying a lock", claim_twice)
    return {}


def remove(folder: epath.Path) -> None:
    with contextlib.suppress(OSError), remote.failures_named("remove", folder):  # Some check has said why.
        folder.rmtree()


def collectives() -> Figures:
    """Sums a vector over all devices, as training does its gradients."""
    mesh, count = Mesh(jax.devices(), "all"), jax.device_count()
    rows = np.broadcast_to(np.arange(1, count + 1, dtype=np.float32)[:, None], (count, REDUCED_BYTES // 4))
    vectors = jax.make_array_from_callback(rows.shape, NamedSharding(mesh, PartitionSpec("all")), rows.__getitem__)
    add = jax.jit(lambda parts: parts.sum(0), out_shardings=NamedSharding(mesh, PartitionSpec()))
    total, seconds = _timed(lambda: add(vectors).block_until_ready())
    if (np.asarray(total) != count * (count + 1) // 2).any():
        raise InputError(f"A sum over {count} devices came out wrong.")
    return {"all_reduce_gigabytes_per_second": REDUCED_BYTES / 1e9 / seconds}


def physics(backend: Backend) -> Figures:
    """The expert picks blocks from a bare table, on every device."""
    simulator = _simulator(backend)
    blocks = [_scenes(simulator, 4 if jax.default_backend() == "cpu" else 256)] * len(simulator.devices)
    run = functools.partial(simulator.run, drive=simulator.expert)
    results, seconds = _timed(lambda: list(simulator.on_each_device(run, blocks)))
    kept = min(outcome.at_end.mean().item() for outcome, _ in results)
    if kept < MIN_YIELD:
        raise InputError(f"The expert lifted only {kept:.0%} of the blocks.")
    return {"kept": kept, "steps_per_second": sum(outcome.length.sum().item() for outcome, _ in results) / seconds}


def renderer() -> Figures:
    """The arm turns before two cameras of the default size, on every device."""
    simulator = _simulator("c")
    (scene,), filmer = _scenes(simulator, 1), simulator.filmer
    joints, props = np.tile(scene.setup.joints, (FRAMES, 1)), np.stack([prop.pose for prop in scene.props])
    joints[:, 0] += np.linspace(0, 0.1, FRAMES)
    turning = Configuration(joints, np.tile(props, (FRAMES, 1, 1)))

    def film(_: jax.Device) -> np.ndarray:
        return np.stack(list(filmer.film([(filmer.build_set(scene), turning)], np.asarray)))

    films, seconds = _timed(lambda: list(simulator.on_each_device(film, simulator.devices)))
    for device, shots in zip(simulator.devices, films, strict=True):
        if not (shots[0, ..., 3] == 1 + filmer.first_subject).any() or shots[..., :3].std() < 5:
            raise InputError(f"The pictures from {device} are blank, or lack an object that is in view.")
    return {"frames_per_second": len(films) * FRAMES * films[0].shape[1] / seconds}


def _simulator(backend: Backend) -> Simulator:
    table = TabletopConfig(objects=(2, 2), categories=("block",))
    return Simulator(SimConfig(tabletop=table, max_steps=150, physics=PhysicsConfig(backend=backend, max_contacts=32)))


def _scenes(simulator: Simulator, count: int) -> list[Scene]:
    return [simulator.sampler.draw(Split.TRAIN, 0, number).scene for number in range(count)]


def _records(host: int) -> list[bytes]:
    rng = np.random.default_rng(host)
    return [rng.bytes(RECORD_BYTES) for _ in range(RECORDS)]


def _timed(function: Callable[[], T]) -> tuple[T, float]:
    """Of a second call, which has nothing to compile."""
    function()
    began_s = time.perf_counter()
    return function(), time.perf_counter() - began_s
