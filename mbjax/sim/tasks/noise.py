"""Disturbances to the expert's executed commands, as motions of the tool. The stored labels stay clean."""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, Key, UInt32

from mbjax.core.config import Count, Fraction, NonNegative, record
from mbjax.core.numeric import AnyArray

MAX_JITTER_M, MAX_JITTER_RAD = 0.02, 0.1
MAX_BASE_JITTER = np.array([0.02, 0.02, 0.05])
DRIFT_KNOT_TICKS = 8
CALM_TICKS = 4  # The arm needs these to get back on its path before the hand closes.


@record
class NoiseConfig:
    jitter: NonNegative = 0.1  # The paper's action noise: its deviation as a share of the commanded motion.
    # A slow wander off the path on the way to the grasp, which the paper does not have. Without it, the arm's own pose
    # gives away where the target is, and a small policy learns to carry straight on instead of looking.
    drift_m: NonNegative = 0.0
    drift_rad: NonNegative = 0.0
    drift_fade_ticks: Count = 20
    # In kitchens only: the same for the base while it drives, and the share of grasps whose first try stops short.
    base_drift_m: NonNegative = 0.0
    base_drift_rad: NonNegative = 0.0
    fumbles: Fraction = 0.0


def scene_key(data: UInt32[AnyArray, "2"]) -> Key[Array, ""]:
    """A scene stores its key as numbers, which mean the same whichever generator JAX is set to."""
    return jax.random.wrap_key_data(data, impl="threefry2x32")


def jitter(config: NoiseConfig, key: Key[Array, ""], motion_m: Float[Array, ""]) -> Float[Array, "6"]:
    """Section 2 of MolmoBot: a truncated Gaussian, a tenth as wide in radians as in meters."""
    deviation = config.jitter * motion_m * _twice_three(1, 0.1)
    bound = _twice_three(MAX_JITTER_M, MAX_JITTER_RAD) / jnp.maximum(deviation, 1e-9)
    return deviation * jax.random.truncated_normal(key, -bound, bound)


def base_jitter(config: NoiseConfig, key: Key[Array, ""], motion: Float[Array, "3"]) -> Float[Array, "3"]:
    """For a mobile base's x, y and yaw."""
    deviation = config.jitter * jnp.abs(motion).at[:2].set(jnp.linalg.norm(motion[:2]))
    return jnp.clip(deviation * jax.random.normal(key, (3,)), -MAX_BASE_JITTER, MAX_BASE_JITTER)


def drift(
    config: NoiseConfig, key: Key[Array, ""], tick: Int[Array, ""], ticks_to_contact: Int[Array, ""]
) -> Float[Array, "6"]:
    """Runs from zero through random offsets, and fades out as the grasp nears."""
    knot, past = jnp.divmod(tick, DRIFT_KNOT_TICKS)
    before, after = (
        jax.random.uniform(jax.random.fold_in(key, k), (6,), minval=-1) * (k > 0) for k in (knot, knot + 1)
    )
    fade = jnp.clip((ticks_to_contact - CALM_TICKS) / config.drift_fade_ticks, 0, 1)
    size = _twice_three(config.drift_m, config.drift_rad).at[2].multiply(0.5)  # Less in height, to clear the objects.
    return fade * size * (before + (after - before) * past / DRIFT_KNOT_TICKS)


def _twice_three(linear: float, angular: float) -> Float[Array, "6"]:
    return jnp.array([linear] * 3 + [angular] * 3, jnp.float32)
