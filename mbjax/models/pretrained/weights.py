"""Reads weights from a checkpoint's tensors, by a table from our names to theirs."""

import fnmatch
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

import jax
import numpy as np

from mbjax.core.errors import InputError
from mbjax.core.mesh import place
from mbjax.models.pretrained.checkpoint import Checkpoint

LAYER = "{layer}"  # In a tensor's name, the number of each layer that we stack along a leading axis.
NAMES_SHOWN = 5


class Tensor(NamedTuple):
    """Where one of our weights comes from, and how to bring it into our layout."""

    name: str
    convert: Callable[[np.ndarray], np.ndarray] = lambda tensor: tensor
    continued_by: tuple[str, ...] = ()  # Tensors that hold further rows.


# Keys are dotted paths. A weight's path maps to a `Tensor`. A linear or norm layer's path maps to their layer's name.
Renames = Mapping[str, Tensor | str]
TORCH_LAYER = {"kernel": Tensor("weight", lambda weight: weight.T), "scale": Tensor("weight"), "bias": Tensor("bias")}


class Contents(NamedTuple):
    """What a checkpoint has for a network."""

    settings: dict[str, Any]  # Of the network's config, nested as it is.
    renames: Renames
    unused: tuple[str, ...] = ()  # Patterns of the tensors that a policy has no use for.


def within(ours: str, theirs: str, renames: Renames) -> Renames:
    """A part's table as its parent sees it."""
    return {
        f"{ours}.{path}": f"{theirs}.{to}" if isinstance(to, str) else to._replace(name=f"{theirs}.{to.name}")
        for path, to in renames.items()
    }


def load_weights(
    layout: Mapping[str, jax.ShapeDtypeStruct], checkpoint: Checkpoint, renames: Renames, unused: Collection[str] = ()
) -> dict[str, jax.Array]:
    """Those of the named weights that the table covers. Every tensor must be used or match a pattern in `unused`.

    No initial weights are allocated, and the host holds only one weight at a time.
    """
    sources = {path: source for path in layout if (source := _source(path, renames))}
    needed = {name for path, source in sources.items() for name in _tensor_names(source, layout[path].shape)}
    _check_names(checkpoint, needed, unused)
    # A weight exists twice while it is copied, so the largest go first, while memory is still empty.
    return {
        path: place(_read(checkpoint, sources[path], layout[path]), layout[path].sharding).block_until_ready()
        for path in sorted(sources, key=lambda path: -layout[path].size)
    }


def shape_of(checkpoint: Checkpoint, renames: Renames, path: str) -> tuple[int, ...]:
    """Of one of our weights, for a checkpoint that has no config. No tensor is read."""
    source = _source(path, renames)
    assert source, path
    first = source.name.format(layer=0)
    if first not in checkpoint.shapes:
        raise InputError(f"The tensors of {checkpoint.name} do not fit the model: {first} is missing.")
    layers = (len(fnmatch.filter(checkpoint.shapes, source.name.format(layer="*"))),) if LAYER in source.name else ()
    return (*layers, *jax.eval_shape(source.convert, jax.ShapeDtypeStruct(checkpoint.shapes[first], np.float32)).shape)


def _source(path: str, renames: Renames) -> Tensor | None:
    if isinstance(source := renames.get(path), Tensor):
        return source
    layer, _, kind = path.rpartition(".")
    return TORCH_LAYER[kind]._replace(name=f"{renames[layer]}.{TORCH_LAYER[kind].name}") if layer in renames else None


def _tensor_names(source: Tensor, shape: tuple[int, ...]) -> list[str]:
    if LAYER in source.name:
        return [source.name.format(layer=layer) for layer in range(shape[0])]
    return [source.name, *source.continued_by]


def _check_names(checkpoint: Checkpoint, needed: set[str], unused: Collection[str]) -> None:
    present = set(checkpoint.shapes)
    explained = needed.union(*(fnmatch.filter(present, pattern) for pattern in unused))
    faults = [
        f"{len(names)} {fault} ({', '.join(names[:NAMES_SHOWN])}{', ...' if len(names) > NAMES_SHOWN else ''})"
        for fault, names in (("missing", sorted(needed - present)), ("unexplained", sorted(present - explained)))
        if names
    ]
    if faults:
        raise InputError(f"The tensors of {checkpoint.name} do not fit the model: {' and '.join(faults)}.")


def _read(checkpoint: Checkpoint, source: Tensor, weight: jax.ShapeDtypeStruct) -> np.ndarray:
    def read_one(name: str, shape: tuple[int, ...]) -> np.ndarray:
        stored = checkpoint.tensor(name).astype(weight.dtype, copy=False)
        try:
            more = [checkpoint.tensor(other).astype(weight.dtype) for other in source.continued_by]
            converted = source.convert(np.concatenate([stored, *more]) if more else stored)
        except ValueError:  # It has the wrong number of axes.
            converted = None
        if converted is None or converted.shape != shape:
            raise InputError(f"{checkpoint.name}: {name} has shape {stored.shape}, which does not fit its config.")
        return converted

    if LAYER not in source.name:
        return read_one(source.name, weight.shape)
    stacked = np.empty(weight.shape, weight.dtype)
    for layer, name in enumerate(_tensor_names(source, weight.shape)):
        stacked[layer] = read_one(name, weight.shape[1:])
    return stacked
