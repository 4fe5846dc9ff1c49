"""Flow matching. Throughout mbjax, t = 0 is noise and t = 1 is data."""

from collections.abc import Callable
from typing import Literal

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Key

from mbjax.core.config import Count, Positive, record

Draws = Float[Array, "batch draw horizon action"]
Losses = Float[Array, "batch horizon"]
Denoiser = Callable[[Draws, Float[Array, "batch draw"]], Draws]


@record
class FlowConfig:
    draws: Count = 8  # Of time and noise for each example, which is encoded only once.
    sampling_steps: Count = 10
    beta: Positive = 1.5  # Times are drawn from Beta(1, beta). More of it trains more on noise, where only sight helps.
    # The paper predicts the velocity. A narrow model cannot carry the noise through, so it needs `clean`.
    predicts: Literal["velocity", "clean"] = "velocity"


def flow_losses(
    config: FlowConfig,
    denoise: Denoiser,
    actions: Float[Array, "batch horizon action"],
    valid: Bool[Array, "batch horizon"],
    key: Key[Array, ""],
) -> Losses:
    """The mean squared error of each row of each chunk. What the padding holds has no effect."""
    time_key, noise_key = jax.random.split(key)
    clean = jnp.where(valid[:, None, :, None], actions[:, None], 0)
    t = 0.999 * (1 - jax.random.uniform(time_key, (len(actions), config.draws)) ** (1 / config.beta))
    noise = jax.random.normal(noise_key, (*t.shape, *actions.shape[1:]))
    prediction = denoise(noise + t[..., None, None] * (clean - noise), t)
    target = clean if config.predicts == "clean" else clean - noise
    return jnp.mean(jnp.square(prediction - target), axis=(1, 3))


def flow_sample(
    config: FlowConfig, denoise: Denoiser, shape: tuple[int, int], keys: Key[Array, " batch"]
) -> Float[Array, "batch horizon action"]:
    """Euler steps from noise to a chunk. Each row has its own key, so it is the same in any batch."""

    def euler(x: Draws, t: Float[Array, ""]) -> tuple[Draws, None]:
        prediction = denoise(x, jnp.full(x.shape[:2], t))
        velocity = (prediction - x) / (1 - t) if config.predicts == "clean" else prediction
        return x + velocity / config.sampling_steps, None

    times = jnp.arange(config.sampling_steps) / config.sampling_steps
    noise = jax.vmap(lambda key: jax.random.normal(key, (1, *shape)))(keys)
    return jax.lax.scan(euler, noise, times)[0][:, 0]
