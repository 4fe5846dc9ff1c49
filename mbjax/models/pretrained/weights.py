"""Fills a module with a checkpoint's tensors, by a table from our names to theirs."""

import fnmatch
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple, TypeVar

import jax
import numpy as np
from flax import nnx
from jax.sharding import Mesh

from mbjax.core.errors import InputError
from mbjax.core.mesh import weight_sharding
from mbjax.models.pretrained.checkpoint import Checkpoint

Module = TypeVar("Module", bound=nnx.Module)

LAYER = "{layer}"  # In a tensor's name, the number of each layer that we stack along a leading axis.
NAMES_SHOWN = 5


class Tensor(NamedTuple):
    """Where one of our weights comes from, and how to bring it into our layout."""

    name: str
    convert: Callable[[np.ndarray], np.ndarray] = np.asarray


# Keys are dotted paths. A weight's path maps to a `Tensor`. A linear or norm layer's path maps to their layer's name.
Renames = Mapping[str, Tensor | str]
TORCH_LAYER = {"kernel": Tensor("weight", np.transpose), "scale": Tensor("weight"), "bias": Tensor("bias")}


def within(ours: str, theirs: str, renames: Renames) -> Renames:
    """A part's table as its parent sees it."""
    return {
        f"{ours}.{path}": f"{theirs}.{to}" if isinstance(to, str) else to._replace(name=f"{theirs}.{to.name}")
        for path, to in renames.items()
    }


def load_weights(
    build: Callable[[], Module], checkpoint: Checkpoint, renames: Renames, mesh: Mesh, unused: Collection[str] = ()
) -> Module:
    """What `build` makes, with the checkpoint's weights. Every tensor must be used or match a pattern in `unused`.

    No initial weights are allocated, and the host holds only one weight at a time.
    """
    graph, state = nnx.split(nnx.eval_shape(build))
    weights = {".".join(map(str, path)): weight for path, weight in nnx.to_flat_state(state)}
    sources = {path: _source(path, renames) for path in weights}
    needed = {name for path, source in sources.items() for name in _tensor_names(source, weights[path].shape)}
    _check_names(checkpoint, needed, unused)
    # A weight exists twice while it is copied, so the largest go first, while memory is still empty.
    for path, weight in sorted(weights.items(), key=lambda item: -item[1].size):
        sharding = weight_sharding(mesh, weight.shape, weight.get_metadata().get("axes", ()))
        weight.set_value(jax.device_put(_read(checkpoint, sources[path], weight), sharding).block_until_ready())
    return nnx.merge(graph, state)


def _source(path: str, renames: Renames) -> Tensor:
    if isinstance(source := renames.get(path), Tensor):
        return source
    layer, _, kind = path.rpartition(".")
    return TORCH_LAYER[kind]._replace(name=f"{renames[layer]}.{TORCH_LAYER[kind].name}")


def _tensor_names(source: Tensor, shape: tuple[int, ...]) -> list[str]:
    return [source.name.format(layer=layer) for layer in range(shape[0])] if LAYER in source.name else [source.name]


def _check_names(checkpoint: Checkpoint, needed: set[str], unused: Collection[str]) -> None:
    present = set(checkpoint.tensor_files)
    explained = needed.union(*(fnmatch.filter(present, pattern) for pattern in unused))
    faults = [
        f"{len(names)} {fault} ({', '.join(names[:NAMES_SHOWN])}{', ...' if len(names) > NAMES_SHOWN else ''})"
        for fault, names in (("missing", sorted(needed - present)), ("unexplained", sorted(present - explained)))
        if names
    ]
    if faults:
        raise InputError(f"The tensors of {checkpoint.name} do not fit the model: {' and '.join(faults)}.")


def _read(checkpoint: Checkpoint, source: Tensor, weight: nnx.Variable) -> np.ndarray:
    def read_one(name: str, shape: tuple[int, ...]) -> np.ndarray:
        stored = checkpoint.tensor(name)
        try:
            converted = source.convert(stored)
        except ValueError:  # It has the wrong number of axes.
            converted = None
        if converted is None or converted.shape != shape:
            raise InputError(f"{checkpoint.name}: {name} has shape {stored.shape}, which does not fit its config.json.")
        return converted.astype(weight.dtype, copy=False)

    if LAYER not in source.name:
        return read_one(source.name, weight.shape)
    stacked = np.empty(weight.shape, weight.dtype)
    for layer, name in enumerate(_tensor_names(source, weight.shape)):
        stacked[layer] = read_one(name, weight.shape[1:])
    return stacked
