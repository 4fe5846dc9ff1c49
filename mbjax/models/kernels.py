"""Attention's arithmetic and matrix products, in the form that is fastest on the device at hand."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from mbjax.core.numeric import AnyArray

Heads = Float[Array, "batch token head head_width"]
Mask = Bool[AnyArray, "#batch #token context"]

LONG = 128  # From so many tokens on, writing the scores to memory is what takes attention's time.


def product(x: Float[Array, "*batch inputs"], kernel: Float[Array, "inputs outputs"]) -> Float[Array, "*batch outputs"]:
    """In the type of `x`."""
    device = _lone_device()
    if not device or device.platform != "cpu":
        return x @ kernel.astype(x.dtype)
    # XLA uses a CPU's bfloat16 instructions only for a float32 result. A few rows are not worth rounding for.
    factors = (own.astype(x.dtype if x.size >= LONG * len(kernel) else jnp.float32) for own in (x, kernel))
    return jnp.dot(*factors, preferred_element_type=jnp.float32).astype(x.dtype)


def mix(query: Heads, keys: Heads, values: Heads, mask: Mask | None) -> Heads:
    """Scaled dot-product attention. Groups of query heads may share a key head."""
    device = _lone_device() if query.shape[1] >= LONG else None
    if device and device.platform == "cpu":
        return _head_by_head(query, keys, values, mask)
    fused = (
        device
        and "NVIDIA" in device.device_kind
        and float(device.compute_capability) >= 8
        and (mask is None and query.dtype == jnp.bfloat16 and query.shape[-1] in range(8, 129, 8))
    )
    mask = None if mask is None else mask[:, None]
    return jax.nn.dot_product_attention(query, keys, values, mask=mask, implementation="cudnn" if fused else "xla")


def _lone_device() -> jax.Device | None:
    """None while a function is traced for a mesh of several devices, or of imagined ones."""
    mesh = jax.sharding.get_abstract_mesh()
    return jax.local_devices()[0] if mesh.empty or (mesh.size == 1 and mesh.abstract_device) else None


def _head_by_head(query: Heads, keys: Heads, values: Heads, mask: Mask | None) -> Heads:
    """One head's scores stay in a CPU's cache, which makes this five times as fast."""
    (batch, tokens, _, width), key_heads = query.shape, keys.shape[2]

    def one(head: tuple[Array, ...]) -> Array:
        row, query, keys, values = head
        scores = jnp.einsum("gqw,kw->gqk", query, keys, preferred_element_type=jnp.float32) * width**-0.5
        if mask is not None:
            scores = jnp.where(jnp.take(mask, row, axis=0, mode="clip")[None], scores, -1e30)
        weights = jnp.exp(scores - jax.lax.stop_gradient(scores.max(axis=-1, keepdims=True)))
        mixed = product(weights.astype(values.dtype), values)
        return (mixed / weights.sum(axis=-1, keepdims=True)).astype(values.dtype)

    groups, keys, values = (
        own.swapaxes(1, 2).reshape(batch * key_heads, -1, *own.shape[1::2]) for own in (query, keys, values)
    )
    mixed = jax.lax.map(one, (jnp.arange(batch * key_heads) // key_heads, groups, keys[:, 0], values[:, 0]))
    return mixed.reshape(batch, -1, tokens, width).swapaxes(1, 2)
