"""Low-rank adapters (Hu et al., 2021): a frozen kernel W acts as W + (alpha / rank) A B."""

from typing import Annotated

import jax.numpy as jnp
import pydantic
from flax import nnx
from jaxtyping import Array, Float

from mbjax.core.config import Count, Positive, record
from mbjax.models.groups import Group, Weights, by_name, group_of, nested
from mbjax.models.layers import Dense


@record
class LoraConfig:
    """Every linear layer in `groups` gets an adapter, and the groups' own weights stay as they are."""

    rank: Count = 16
    alpha: Positive = 16.0
    groups: Annotated[tuple[Group, ...], pydantic.Field(min_length=1)] = ("language",)


class Adapter(nnx.Module):
    def __init__(self, config: LoraConfig, kernel: nnx.Variable, rngs: nnx.Rngs) -> None:
        (*layers, inputs, outputs), axes = kernel.shape, kernel.get_metadata()["axes"]
        self.scale = config.alpha / config.rank
        self.a = nnx.Param(rngs.params.normal((*layers, inputs, config.rank)) * inputs**-0.5, axes=(axes[0], None))
        self.b = nnx.Param(jnp.zeros((*layers, config.rank, outputs)), axes=(None, axes[1]))

    def __call__(self, x: Float[Array, "*batch inputs"]) -> Float[Array, "*batch outputs"]:
        return x @ self.a[...].astype(x.dtype) @ (self.scale * self.b[...]).astype(x.dtype)


def add_adapters(network: nnx.Module, config: LoraConfig, rngs: nnx.Rngs) -> None:
    for path, layer in list(nnx.iter_modules(network)):
        if isinstance(layer, Dense) and group_of(".".join(map(str, path))) in config.groups:
            layer.lora = Adapter(config, layer.kernel, rngs)


def is_adapter(name: str) -> bool:
    return ".lora." in name


def merge_adapters(weights: Weights, config: LoraConfig) -> Weights:
    """The weights of the same network without adapters."""
    named = by_name(weights)
    for layer in [name.removesuffix(".lora.a") for name in named if name.endswith(".lora.a")]:
        change = jnp.matmul(named.pop(f"{layer}.lora.a"), named.pop(f"{layer}.lora.b"), precision="highest")
        named[f"{layer}.kernel"] = named[f"{layer}.kernel"] + config.alpha / config.rank * change
    return nested(named)
