"""Runs a served policy on a real robot. Nothing here imports JAX."""

from mbjax.client.droid import DroidArm
from mbjax.client.trials import Client, Robot, Trial
from mbjax.core.embodiment import Camera, Dimension, Embodiment

__all__ = ["Camera", "Client", "Dimension", "DroidArm", "Embodiment", "Robot", "Trial"]
