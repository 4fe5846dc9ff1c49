"""Small helpers for pytrees of arrays that may live on the host or on a device."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Any, Literal, TypeVar

import jax
import jax.numpy as jnp
import numpy as np

from mbjax.core.numeric import AnyArray

Tree = TypeVar("Tree")


def stack(trees: Sequence[Tree]) -> Tree:
    """Joins like trees along a new leading axis, on the host."""
    return jax.tree.map(lambda *leaves: np.stack(leaves), *trees)


def take(tree: Tree, index: Any) -> Tree:
    """Indexes the leading axis of every leaf."""
    return jax.tree.map(lambda leaf: leaf[index], tree)


def choose(condition: AnyArray, yes: Tree, no: Tree) -> Tree:
    """`jnp.where` over whole trees, with the condition along the leading axes."""

    def pick(a: AnyArray, b: AnyArray) -> jax.Array:
        return jnp.where(condition.reshape(condition.shape + (1,) * (a.ndim - condition.ndim)), a, b)

    return jax.tree.map(pick, yes, no)


def to_host(array: jax.Array) -> np.ndarray:
    """From a GPU, a copy through pinned memory is many times faster than a direct one."""
    if jax.default_backend() == "gpu":
        array = jax.device_put(array, array.sharding.with_memory_kind("pinned_host"))
    return np.asarray(array)


def pad_rows(array: np.ndarray, rows: int, mode: Literal["zeros", "edge"] = "zeros") -> np.ndarray:
    """Lengthens the leading axis to `rows`, with zeros or with its last row. `np.pad` is ten times slower."""
    padded = np.zeros((rows, *array.shape[1:]), array.dtype)
    padded[: len(array)] = array
    if mode == "edge":
        padded[len(array) :] = array[-1]
    return padded


def single_precision(array: np.ndarray) -> np.ndarray:
    """Narrows the 64-bit types that NumPy makes by default, and that devices lack."""
    array = np.asarray(array)
    return array.astype(f"{array.dtype.kind}4") if array.itemsize == 8 else array


def to_named(tree: Any) -> dict[str, np.ndarray]:
    """Flattens nested named tuples to arrays with names such as `props/pose`."""
    return {_name(path): np.asarray(leaf) for path, leaf in jax.tree.leaves_with_path(tree)}


def from_named(kind: type[Tree], arrays: dict[str, np.ndarray], prefix: str = "") -> Tree:
    """Undoes `to_named` for the named tuple class `kind`."""
    return kind(
        **{
            name: from_named(hint, arrays, f"{prefix}{name}/") if hasattr(hint, "_fields") else arrays[prefix + name]
            for name, hint in kind.__annotations__.items()
        }
    )


def locate(firsts: np.ndarray, number: int) -> tuple[int, int]:
    """For items numbered across parts that begin at `firsts`: the part that holds one, and its place there."""
    part = int(firsts.searchsorted(number, side="right")) - 1
    return part, int(number - firsts[part])


def digest_of(parts: Iterable[bytes]) -> str:
    """SHA-256 of the parts, joined."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()


def tree_digest(tree: Any) -> str:
    return digest_of(np.asarray(leaf).tobytes() for leaf in jax.tree.leaves(tree))


def _name(path: Any) -> str:
    return jax.tree_util.keystr(path, simple=True, separator="/")
