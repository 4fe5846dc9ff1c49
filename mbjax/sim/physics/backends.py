"""Chooses and builds a back end."""

import importlib.util

import jax

from mbjax.core.errors import InputError
from mbjax.sim.physics.c import CPhysics
from mbjax.sim.physics.seam import Backend, Physics, PhysicsConfig
from mbjax.sim.robots.robot import Robot


def fastest_backend() -> Backend:
    """Warp on an NVIDIA GPU, plain XLA on a TPU, and otherwise C, which beats plain XLA even beside a GPU."""
    platform = jax.default_backend()
    if platform == "gpu" and _has_warp() and "nvidia" in jax.devices()[0].device_kind.lower():
        return "warp"
    return "jax" if platform == "tpu" else "c"


def make_physics(robot: Robot, config: PhysicsConfig) -> Physics:
    backend = config.backend or fastest_backend()
    if backend == "c":
        return CPhysics(robot, config)
    if backend == "warp" and not _has_warp():
        raise InputError('The warp back end needs the warp-lang package. Install mbjax with `pip install ".[cuda]"`.')
    from mbjax.sim.physics import device  # MJX takes a second to import.

    return (device.WarpPhysics if backend == "warp" else device.JaxPhysics)(robot, config)


def _has_warp() -> bool:
    return importlib.util.find_spec("warp") is not None
