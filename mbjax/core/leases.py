"""A lock in Cloud Storage, where no kernel frees what a killed job held.

The holder rewrites an object every few seconds. Whoever sees it stand still for a whole term may take it over. Each
write is conditional on the generation last seen, so at most one job wins, and no two clocks are compared.
"""

import contextlib
import logging
import socket
import threading
import time
from collections.abc import Generator

from etils import epath

from mbjax.core import hosts, remote

TERM_S, RENEWALS = 60.0, 12  # Cloud Storage allows an object one write a second.

logger = logging.getLogger(__name__)


class Taken(Exception):
    """A living job holds the lease."""


@contextlib.contextmanager
def lease(path: epath.Path) -> Generator[None]:
    import tensorstore  # Slow to import, and of no use on a local disk.

    bucket, _, name = str(path).removeprefix(remote.SCHEME).partition("/")
    # Few retries, so that a job that cannot renew knows it before its term is over.
    retries = {"gcs_request_retries": {"max_retries": 4}}
    with remote.failures_named("lock", path):
        store = tensorstore.KvStore.open({"driver": "gcs", "bucket": bucket, "context": retries}).result()
        seen = store.read(name).result()
        if seen.state == "value":
            logger.info("Waiting up to %g s to see whether the job that locked %s still runs.", TERM_S, path.parent)
        deadline = time.monotonic() + TERM_S
        while (now := store.read(name).result()).state == "value" and time.monotonic() < deadline:
            if now.stamp.generation != seen.stamp.generation:
                break
            time.sleep(TERM_S / RENEWALS / 2)

        def write(expected: bytes) -> bytes:
            """The new generation, which is empty if another job wrote first."""
            return store.write(name, socket.gethostname(), if_equal=expected).result(timeout=TERM_S / 3).generation

        generation = write((seen if now.state == "value" else now).stamp.generation)
    if not generation:
        raise Taken
    released = threading.Event()

    def renew() -> None:
        nonlocal generation
        renewed_s = time.monotonic()
        while not released.wait(TERM_S / RENEWALS):
            try:
                generation, renewed_s = write(generation), time.monotonic()
            except (OSError, ValueError) as error:
                if time.monotonic() - renewed_s > TERM_S / 2:
                    hosts.end_process(f"Cannot keep the lock {path}: {error}")
            if not generation:
                hosts.end_process(f"Another job has taken over {path.parent}.")

    thread = threading.Thread(target=renew, daemon=True)
    thread.start()
    try:
        yield
    finally:
        released.set()
        thread.join()
        with contextlib.suppress(OSError, ValueError):  # Then it lapses.
            store.write(name, None, if_equal=generation).result(timeout=TERM_S / 3)
