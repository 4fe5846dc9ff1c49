"""Meshes and textures that stay on the devices, so that many stages share them and each is sent once."""

import functools
from collections.abc import Callable, Hashable, Iterable
from typing import Any, Generic, TypeVar

import jax
import jax.numpy as jnp
import numpy as np

from mbjax.core.arrays import pad_rows

Item = TypeVar("Item", bound=Hashable)

BLOCKS = 256  # A shelf is written in parts of this share of it, so that one program writes anything.


class Shelf(Generic[Item]):
    """The rows of many items, end to end. `first` always starts at 0, and the last row is always zeros.

    When it is full it is cleared, and it grows only if one request does not fit. Stocking it gives up the former
    `rows`, so a thread must hold one lock from then until it has started the work that reads them.
    """

    def __init__(self, cut: Callable[[Item], Any], first: Item, capacity: int, where: jax.sharding.Sharding) -> None:
        self._cut, self._first, self._where = cut, first, where
        self.starts: dict[Item, int] = {}
        self._used = 0
        self._allocate(capacity)

    def stock(self, items: Iterable[Item]) -> None:
        """Afterwards, each of them is in `starts`."""
        wanted = dict.fromkeys([self._first, *items])
        new = {item: self._cut(item) for item in wanted if item not in self.starts}
        if not new:
            return
        if self._used + sum(map(_length, new.values())) > self._capacity:
            new, self.starts, self._used = {item: self._cut(item) for item in wanted}, {}, 0
            if (needed := sum(map(_length, new.values()))) > self._capacity:
                self._allocate(1 << needed.bit_length())
        joined = jax.tree.map(lambda *parts: np.concatenate(parts), *new.values())
        for start in range(0, _length(joined), self._block):
            block = jax.tree.map(lambda leaf, at=start: pad_rows(leaf[at : at + self._block], self._block), joined)
            self.rows = _write(self.rows, block, np.int32(self._used + start))
        for item, rows in new.items():
            self.starts[item], self._used = self._used, self._used + _length(rows)

    def _allocate(self, capacity: int) -> None:
        self._capacity, self._block = capacity, -(-capacity // BLOCKS)
        self.rows = jax.tree.map(
            lambda leaf: jnp.zeros((capacity + self._block, *leaf.shape[1:]), leaf.dtype, device=self._where),
            self._cut(self._first),
        )


def _length(rows: Any) -> int:
    return len(jax.tree.leaves(rows)[0])


@functools.partial(jax.jit, donate_argnums=0)
def _write(rows: Any, block: Any, start: jax.Array) -> Any:
    return jax.tree.map(lambda whole, part: jax.lax.dynamic_update_slice_in_dim(whole, part, start, 0), rows, block)
