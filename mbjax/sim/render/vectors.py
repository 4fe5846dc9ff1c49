"""Vectors held as three arrays. XLA vectorizes arithmetic on these far better than on a trailing axis of 3."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike
from jaxtyping import Array, Float


class Vec3(NamedTuple):
    x: Array
    y: Array
    z: Array

    @classmethod
    def split(cls, array: Array, axis: int = -1) -> "Vec3":
        return cls(*jnp.unstack(array, axis=axis))

    def plus(self, other: "Vec3") -> "Vec3":
        return jax.tree.map(jnp.add, self, other)

    def minus(self, other: "Vec3") -> "Vec3":
        return jax.tree.map(jnp.subtract, self, other)

    def times(self, factor: ArrayLike) -> "Vec3":
        return Vec3(self.x * factor, self.y * factor, self.z * factor)

    def tinted(self, color: "Vec3") -> "Vec3":
        return jax.tree.map(jnp.multiply, self, color)

    def dot(self, other: "Vec3") -> Array:
        return self.x * other.x + self.y * other.y + self.z * other.z

    def cross(self, other: "Vec3") -> "Vec3":
        (x, y, z), (a, b, c) = self, other
        return Vec3(y * c - z * b, z * a - x * c, x * b - y * a)

    def unit(self) -> "Vec3":
        return self.times(jax.lax.rsqrt(self.dot(self) + 1e-30))

    def at(self, x: Array, y: Array) -> Array:
        """Read as the coefficients of a linear function, its value at (x, y)."""
        return self.x * x + self.y * y + self.z

    def turned(self, matrix: Float[Array, "*batch 4 4"]) -> "Vec3":
        return Vec3(*(self.dot(Vec3.split(matrix[..., row, :3])) for row in range(3)))

    def moved(self, matrix: Float[Array, "*batch 4 4"]) -> "Vec3":
        return self.turned(matrix).plus(Vec3.split(matrix[..., :3, 3]))
