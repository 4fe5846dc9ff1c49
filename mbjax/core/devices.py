"""Spreads independent work over this host's devices."""

import contextlib
import os

import jax

from mbjax.core.errors import InputError

LIMIT_VARIABLE = "MBJAX_DEVICES"


def simulation_devices() -> list[jax.Device]:
    """All local devices, or as many as the environment allows. Each compiles for itself."""
    limit = os.environ.get(LIMIT_VARIABLE, "")
    if limit and not (limit.isdecimal() and int(limit)):
        raise InputError(f"{LIMIT_VARIABLE} must be a positive number of devices, not {limit!r}.")
    return jax.local_devices()[: int(limit) if limit else None]


def current_device() -> jax.Device:
    """This thread's default."""
    return jax.device_put(0).device


def running_on(device: jax.Device) -> contextlib.AbstractContextManager:
    """Makes it this thread's default. The first is so already, and naming it would have everything traced again."""
    return contextlib.nullcontext() if device == jax.local_devices()[0] else jax.default_device(device)
