"""Keeps XLA's CPU programs, and messages with pictures, from paying for fresh pages on every call."""

import ctypes
import platform

M_TRIM_THRESHOLD, M_TOP_PAD, M_MMAP_MAX = -1, -2, -4


def reuse_freed_memory() -> None:
    """Has glibc hold on to up to 1 GiB that is freed, for the rest of the process.

    XLA allocates its scratch space anew for each call, and glibc hands large blocks straight back to the kernel.
    Faulting them in again takes about a third of the time of a small train step, and over half of that of sending
    a request. Past 64 MiB, a worker thread's
    blocks are handed back regardless.
    """
    if platform.libc_ver()[0] == "glibc":
        for setting in ((M_MMAP_MAX, 0), (M_TRIM_THRESHOLD, 2**30), (M_TOP_PAD, 2**26)):
            ctypes.CDLL(None).mallopt(*setting)
