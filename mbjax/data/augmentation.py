"""Random changes to training pictures, made on the device before they are resized: section 9 of MolmoBot."""

from typing import Annotated

import dm_pix
import jax
import jax.numpy as jnp
import numpy as np
import pydantic
from jaxtyping import Array, Bool, Float, Key, UInt8

from mbjax.core.config import Fraction, Positive, Range, record
from mbjax.core.numeric import AnyArray

Picture = Float[AnyArray, "height width 3"]  # From 0 to 1.

LUMA = (0.299, 0.587, 0.114)
BLUR_RADII = (4, 2)  # Down and across.
POSTER_BITS = (7, 6, 5, 4)


@record
class AugmentationConfig:
    """The first three scale by a factor within so much of 1. `posterize`, `sharpen` and `gray` are probabilities."""

    brightness: Fraction = 0.4
    contrast: Fraction = 0.4
    saturation: Fraction = 0.2
    hue: Annotated[float, pydantic.Field(ge=0, le=0.5)] = 0.05  # In turns.
    blur_px: Range[Positive] | None = (0.1, 2.0)
    posterize: Fraction = 0.2
    sharpen: Fraction = 0.5
    gray: Fraction = 0.05
    # These two move pixels, and so spare the wrist cameras, and the picture in which a prompt's points lie.
    crop: Annotated[float, pydantic.Field(gt=0, le=1)] = 1.0
    turn_deg: Annotated[float, pydantic.Field(ge=0, le=180)] = 0.0


def augment(
    config: AugmentationConfig,
    frames: UInt8[AnyArray, "batch height width 3"],
    may_move: bool,
    key: Key[Array, ""],
    pinned: Bool[AnyArray, " batch"] | bool = False,
) -> UInt8[Array, "batch height width 3"]:
    """Each picture has its own draws. The pixels of those that are `pinned` never move."""

    def change(frame: Array, key: Array, pinned: Array) -> Array:
        draws = iter(jax.random.uniform(key, (16,)))

        def within(spread: float) -> Array:
            return spread * (2 * next(draws) - 1)

        x = frame / 255
        if may_move and (config.crop < 1 or config.turn_deg):
            moved = _reframe(x, config.crop, jnp.stack([within(1), within(1)]), within(np.radians(config.turn_deg)))
            x = jnp.where(pinned, x, moved)
        x = _blend(0, x, 1 + within(config.brightness))
        x = _blend(_gray(x).mean(), x, 1 + within(config.contrast))
        x = _blend(_gray(x), x, 1 + within(config.saturation))
        if config.hue:
            x = dm_pix.adjust_hue(x, within(config.hue))
        if config.blur_px:
            sigma = config.blur_px[0] + (config.blur_px[1] - config.blur_px[0]) * next(draws)
            for axis, radius in enumerate(BLUR_RADII):
                x = _filter(x, jax.nn.softmax(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2), axis)
        if config.posterize:
            step = jnp.max(jnp.stack([(next(draws) < config.posterize) << (8 - bits) for bits in POSTER_BITS]))
            x = (jnp.round(255 * x).astype(jnp.int32) & -jnp.maximum(step, 1)) / 255
        if config.sharpen:
            smooth = (_filter(_filter(x, np.ones(3), 0), np.ones(3), 1) + 4 * x) / 13  # Pillow's filter.
            x = _blend(smooth, x, 1 + (next(draws) < config.sharpen))
        x = jnp.where(next(draws) < config.gray, _gray(x), x)
        return jnp.round(255 * x).astype(jnp.uint8)

    return jax.vmap(change)(frames, jax.random.split(key, len(frames)), jnp.broadcast_to(pinned, len(frames)))


def _gray(x: Picture) -> Float[Array, "height width 1"]:
    return jnp.sum(x * np.array([[LUMA]], np.float32), axis=-1, keepdims=True)


def _blend(plain: AnyArray | float, x: Picture, factor: Float[Array, ""]) -> Picture:
    return jnp.clip(plain + factor * (x - plain), 0, 1)


def _filter(x: Picture, taps: Float[AnyArray, " tap"], axis: int) -> Picture:
    padded = jnp.pad(x, [(len(taps) // 2 * (i == axis),) * 2 for i in range(3)], mode="reflect")
    return sum(tap * jax.lax.slice_in_dim(padded, i, i + x.shape[axis], axis=axis) for i, tap in enumerate(taps))


def _reframe(x: Picture, crop: float, shift: Float[Array, "2"], turn_rad: Float[Array, ""]) -> Picture:
    """A window of `crop` times the size, turned and scaled back up. A `shift` of 1 puts it at the edge."""
    center = (np.array(x.shape[:2]) - 1) / 2
    cos, sin = jnp.cos(turn_rad), jnp.sin(turn_rad)
    linear = crop * jnp.array([[cos, -sin], [sin, cos]])
    offset = center * (1 + (1 - crop) * shift) - jnp.sum(linear * center[None], axis=1)
    return dm_pix.affine_transform(x, jnp.eye(3).at[:2, :2].set(linear), offset=jnp.append(offset, 0))
