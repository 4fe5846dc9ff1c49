"""An asset, placed and painted."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from mbjax.sim import poses
from mbjax.sim.assets import colliders
from mbjax.sim.assets.asset import Asset
from mbjax.sim.assets.materials import Material


class Thing(NamedTuple):
    asset: Asset
    pose: poses.Pose
    material: Material = Material()


def placed_colliders(things: Sequence[Thing]) -> tuple[colliders.Colliders, Int[np.ndarray, " collider"]]:
    """All their colliders in the world's frame, and the thing that owns each."""
    owners = np.repeat(np.arange(len(things)), [len(thing.asset.colliders.shape) for thing in things])
    own = colliders.join([thing.asset.colliders for thing in things])
    return own.moved(np.reshape([thing.pose for thing in things], (-1, 7))[owners]), owners
