"""Joins the processes of one job through `jax.distributed`, and lets them agree on small things.

A "host" is one process. Outside `join_hosts` there is one, and every function here works without a runtime. Hosts must
call the functions that take a `name` equally often under each name, and use a name from one thread at a time. These go
through the coordinator and not the devices, so they can time out, and may run beside device work.
"""

import collections
import contextlib
import contextvars
import itertools
import json
import logging
import os
import re
import signal
import threading
import time
from collections.abc import Callable, Generator
from typing import Annotated, Any, Literal, NoReturn, Self

import jax
import pydantic
from jax._src import clusters, distributed  # JAX has no public name for its coordinator's client.

from mbjax.core.config import Count, checked, differences, record
from mbjax.core.errors import InputError

Cluster = Literal["tpu", "slurm"]
DETECTORS = {"tpu": (clusters.GkeTpuCluster, clusters.GceTpuCluster), "slurm": (clusters.SlurmCluster,)}
TIMEOUT_S, HEARTBEAT_S = 1800, 100
POLL_S, GRACE_S, PARTING_S = 0.5, 2, 15
FAILURES = "mbjax/failures"
ENDED_BY_PEER = 3  # An exit status.

logger = logging.getLogger(__name__)
_calls: dict[str, itertools.count] = collections.defaultdict(itertools.count)
_timeout_s = TIMEOUT_S
_alone = contextvars.ContextVar("alone", default=False)


@record
class _Address:
    coordinator: str | None
    num_hosts: int | None
    host_id: int | None
    cluster: Cluster | None

    @pydantic.model_validator(mode="after")
    def _check(self) -> Self:
        if not self.cluster and len({part is None for part in (self.coordinator, self.num_hosts, self.host_id)}) > 1:
            raise ValueError("Give --coordinator, --num-hosts and --host-id together, or --cluster to detect them.")
        port = re.fullmatch(r"[^\s/]+:(\d+)", self.coordinator or "")
        if self.coordinator is not None and not (port and 0 < int(port[1]) < 2**16):
            raise ValueError(f"--coordinator must look like 10.0.0.1:8476, not {self.coordinator!r}.")
        if self.host_id is not None and self.num_hosts is not None and self.host_id >= self.num_hosts:
            raise ValueError(f"--host-id counts from 0, so {self.host_id} is not one of {self.num_hosts} hosts.")
        return self


@checked
def join_hosts(
    coordinator: str | None = None,
    num_hosts: Count | None = None,
    host_id: pydantic.NonNegativeInt | None = None,
    *,
    cluster: Cluster | None = None,
    timeout_s: Annotated[int, pydantic.Field(ge=1, le=10**6)] = TIMEOUT_S,
) -> contextlib.AbstractContextManager[None]:
    """A context in which jobs run on all hosts together. Enter it once, before anything uses a device.

    Nothing is detected unless `cluster` is given. A host waits `timeout_s` for the others, at the start and at each
    barrier. An exception that leaves the context on one host ends the processes of all the others, with its reason.
    """
    address = _Address(coordinator=coordinator, num_hosts=num_hosts, host_id=host_id, cluster=cluster)
    return _joined(address, timeout_s) if coordinator or cluster else contextlib.nullcontext()


def index() -> int:
    return jax.process_index() if jax.distributed.is_initialized() else 0


def count() -> int:
    return jax.process_count() if jax.distributed.is_initialized() and not _alone.get() else 1


def leads() -> bool:
    """Whether this host is the one that prints, and writes what is written once. It is Orbax's primary host too."""
    return index() == 0


def require_one(job: str) -> None:
    if count() > 1:
        raise InputError(f"`mbjax {job}` runs on one host, and was started on {count()}.")


def barrier(name: str, timeout_s: float | None = None) -> None:
    """Waits for every host. The time-out is that of `join_hosts` unless given."""
    if count() == 1:
        return
    timeout_s = timeout_s or _timeout_s
    try:
        _client().wait_at_barrier(f"mbjax/{name}", round(1000 * timeout_s))
    except jax.errors.JaxRuntimeError as error:
        late = re.findall(r"(\d+)$", str(error).partition("timed out task names")[2], re.MULTILINE)
        why = f"host {', '.join(late)} did not come within {timeout_s:g} s" if late else str(error).splitlines()[0]
        raise TimeoutError(f"Gave up waiting for the other hosts at '{name}': {why}.") from None


def gather_bytes(name: str, content: bytes) -> list[bytes]:
    """Every host's content, in host order, on every host."""
    if count() == 1:
        return [content]
    call, own = next(_calls[name]), f"{index():06d}"
    _client().key_value_set_bytes(f"mbjax/{name}/{call}/{own}", content)
    barrier(name)
    if call:  # Every host has come this far, so each has read the call before.
        _client().key_value_delete(f"mbjax/{name}/{call - 1}/{own}")
    return [part for _, part in sorted(_client().key_value_dir_get_bytes(f"mbjax/{name}/{call}"))]


def gather(name: str, value: Any) -> list[Any]:
    """Every host's small value, in host order, on every host. Values travel as JSON, also with one host."""
    return list(map(json.loads, gather_bytes(name, json.dumps(value).encode())))


def share(name: str, value: Any) -> Any:
    """The leader's value, on every host."""
    return gather(name, value if leads() else None)[0]


def require_same(what: str, value: Any) -> None:
    """Hosts that disagree on this would wait for one another forever, or write nonsense."""
    values = gather("comparing notes", {what: value})
    for host, own in enumerate(values):
        if change := next(differences(values[0], own), None):
            raise InputError("{} is {!r} on host 0 but {!r} on host {}.".format(*change, host))


def on_leader(name: str, function: Callable[[], Any]) -> Any:
    """Runs the function on the leader while the others wait. All get its small result, or its refusal.

    Within the function, this module counts one host.
    """

    def alone() -> Any:
        _alone.set(True)
        return function()

    if count() == 1:
        return function()
    try:
        outcome = {"result": contextvars.copy_context().run(alone) if leads() else None}
    except (InputError, OSError) as error:
        share(name, {"refusal": str(error), "input": isinstance(error, InputError)})
        raise
    if "refusal" in (outcome := share(name, outcome)):
        raise (InputError if outcome["input"] else OSError)(outcome["refusal"])
    return outcome["result"]


@contextlib.contextmanager
def phase(name: str) -> Generator[None]:
    """Logs the start and end of something slow, on every host, so that the last line of a hung job says where it is."""
    began_s, host = time.monotonic(), f"Host {index()}: " if count() > 1 else ""
    logger.info("%s%s...", host, name)
    yield
    logger.info("%s%s took %.1f s.", host, name, time.monotonic() - began_s)


@contextlib.contextmanager
def failing_together() -> Generator[None]:
    """Tells the other hosts of an exception at once. Use it inside any context whose exit would wait for them."""
    try:
        yield
    except BaseException as error:
        if count() > 1 and not (isinstance(error, SystemExit) and not error.code):
            reason = str(error) if isinstance(error, InputError | OSError) else repr(error)
            with contextlib.suppress(jax.errors.JaxRuntimeError):  # It has been told, or the coordinator is gone.
                _client().key_value_set(f"{FAILURES}/{index()}", reason)
        raise


def end_process(reason: str) -> NoReturn:
    """For a thread that must stop the job, since no exception reaches a main thread that is in a collective."""
    logger.error(reason)
    os._exit(ENDED_BY_PEER)


@contextlib.contextmanager
def _joined(address: _Address, timeout_s: int) -> Generator[None]:
    global _timeout_s
    _timeout_s = timeout_s
    _connect(address, timeout_s)
    with phase("Finding the devices"):
        devices = f"{jax.local_device_count()} of {jax.device_count()} {jax.default_backend()} devices"
    logger.info("Host %d of %d has %s.", index(), count(), devices)
    left = threading.Event()
    threading.Thread(target=_watch, args=(_client(), left), daemon=True).start()
    try:
        with failing_together():
            yield
            barrier("the end of the job")
    finally:
        left.set()


def _connect(address: _Address, timeout_s: int) -> None:
    method = "deactivate"  # Or JAX would probe for a cluster even with all three given.
    if address.cluster:
        method = next((kind.name for kind in DETECTORS[address.cluster] if kind.is_env_present()), None)
        if method is None:
            where = {"tpu": "a Cloud TPU VM", "slurm": "a task that srun started"}[address.cluster]
            raise InputError(f"--cluster {address.cluster} was given, but this is not {where}.")
    local = (address.coordinator or "").startswith(("localhost:", "127.0.0.1:", "[::1]:"))
    on_termination = signal.getsignal(signal.SIGTERM)
    with phase(f"Joining the other hosts at {address.coordinator or address.cluster}"):
        try:
            jax.distributed.initialize(
                address.coordinator,
                address.num_hosts,
                address.host_id,
                cluster_detection_method=method,
                initialization_timeout=timeout_s,
                heartbeat_timeout_seconds=min(timeout_s, HEARTBEAT_S),
                coordinator_bind_address=address.coordinator if local else None,  # Else it listens everywhere.
            )
        except (RuntimeError, ValueError) as error:
            raise InputError(f"Cannot join the other hosts: {error}") from None
    if threading.current_thread() is threading.main_thread():
        # JAX takes SIGTERM for itself, and a job that never asks it about pre-emption would then run on.
        signal.signal(signal.SIGTERM, on_termination or signal.SIG_DFL)


def _watch(client: Any, left: threading.Event) -> None:
    """Ends this process when some host has failed. JAX's own heartbeat does so when one has vanished."""
    with contextlib.suppress(jax.errors.JaxRuntimeError):
        while not left.wait(POLL_S):
            # The grace lets an error that all hosts share take its usual course on each.
            if (failures := client.key_value_dir_get(FAILURES)) and not left.wait(GRACE_S):
                key, reason = failures[0]
                logger.error("Host %s failed: %s", key.rpartition("/")[2], reason)
                threading.Timer(PARTING_S, os._exit, [ENDED_BY_PEER]).start()
                try:
                    client.shutdown()  # Leaving without this would abort the hosts that have yet to say why.
                finally:
                    os._exit(ENDED_BY_PEER)


def _client() -> Any:
    return distributed.global_state.client
