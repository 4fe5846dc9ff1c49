"""How near a chain's spheres come to obstacles and to each other, and which joint motions take them away."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from mbjax.core.arrays import take
from mbjax.sim.assets.colliders import box_distance
from mbjax.sim.planning.chain import NEIGHBOR_LINKS, Chain, Posed, Postures, place_spheres, pose_chain, sphere_centers
from mbjax.sim.planning.collision import Obstacles
from mbjax.sim.render.vectors import Vec3

FAR_M, RESOLUTION_M, INDEX_BITS = 2.0, 1e-5, 12
HOME_GAP_M = 0.02  # Spheres that are this near at home only overlap because they are coarse.
UNROLL = 4
BRAKING_M = 0.015  # Spheres slow down this far outside a margin, or they would chatter across it.
LIMIT_MARGIN, LIMIT_WEIGHT = 0.12, 50.0


class Proximity(NamedTuple):
    """Of each sphere to whatever is nearest to it."""

    centers: Vec3
    gap_m: Float[Array, "sphere batch"]
    slope: Float[Array, "sphere dof batch"]  # Of the gap along each joint.


class Quadratic(NamedTuple):
    """A cost's Gauss-Newton model. The best step solves `curvature @ step = descent`."""

    curvature: Float[Array, "dof dof batch"]
    descent: Float[Array, "dof batch"]

    def plus(self, other: "Quadratic") -> "Quadratic":
        return jax.tree.map(jnp.add, self, other)


def join(first: Obstacles, second: Obstacles) -> Obstacles:
    return jax.tree.map(lambda *parts: jnp.concatenate(parts), first, second)


def self_pairs(chain: Chain) -> Bool[Array, "sphere limb"]:
    """Whether the second sphere must keep clear of the first, which is nearer to the root."""
    centers = sphere_centers(chain, chain.home)
    gap_m = jnp.linalg.norm(centers[:, None] - centers[None], axis=-1) - chain.radius[:, None] - chain.radius[None]
    return ((chain.link[None] - chain.link[:, None] > NEIGHBOR_LINKS) & (gap_m > HOME_GAP_M))[:, chain.limb]


def measure(
    chain: Chain,
    pairs: Bool[Array, "sphere limb"],
    posed: Posed,
    obstacles: Obstacles,
    exempt: Bool[Array, " sphere"],
) -> Proximity:
    """Spheres that are `exempt`, or fixed to the root, ignore the obstacles."""
    centers, boxes = place_spheres(chain, posed), len(obstacles.radius)
    limb = take(centers, chain.limb)

    def nearer_box(nearest: Array, item: tuple[Array, Obstacles]) -> tuple[Array, None]:
        index, box = item
        distance = box_distance(*_beyond(centers.moved(box.own_from_world), box)) - box.radius
        return jnp.minimum(nearest, _pack(distance, index)), None

    def nearer_sphere(nearest: Array, item: tuple[Array, Vec3, Array]) -> tuple[Array, None]:
        index, center, radius = item
        apart = limb.minus(take(center, None))
        return jnp.minimum(nearest, _pack(jnp.sqrt(apart.dot(apart)) - radius[:, None], index)), None

    nothing = _pack(jnp.full_like(centers.x, FAR_M), 0)
    nearest = jax.lax.scan(nearer_box, nothing, (jnp.arange(boxes), obstacles), unroll=UNROLL)[0]
    nearest = jnp.where((exempt | (chain.link == 0))[:, None], nothing, nearest)
    spheres = (boxes + jnp.arange(len(pairs)), centers, jnp.where(pairs, chain.radius[:, None], -jnp.inf))
    nearest = nearest.at[chain.limb].set(jax.lax.scan(nearer_sphere, nearest[chain.limb], spheres)[0])

    index = nearest & (2**INDEX_BITS - 1)
    is_box, box, other = index < boxes, take(obstacles, jnp.minimum(index, boxes - 1)), jnp.maximum(index - boxes, 0)
    apart = centers.minus(jax.tree.map(lambda part: jnp.take_along_axis(part, other, 0, mode="clip"), centers))
    away = jax.tree.map(lambda *both: jnp.where(is_box, *both), _out_of(box, centers), apart).unit()
    # A joint that moves both spheres of a pair does not change their gap.
    joint, each_joint = jnp.arange(len(chain.home))[None, :, None], np.s_[:, None]
    separates = (joint < chain.link[:, None, None]) & (joint >= jnp.where(is_box, 0, chain.link[other])[each_joint])
    linear, angular = take((posed.linear, posed.angular), None)
    slope = linear.dot(take(away, each_joint)) + angular.dot(take(centers.cross(away), each_joint))
    return Proximity(centers, (nearest >> INDEX_BITS) * RESOLUTION_M - chain.radius[:, None], slope * separates)


def survey(chain: Chain, pairs: Bool[Array, "sphere limb"], q: Postures, obstacles: Obstacles) -> Proximity:
    """With no sphere exempt."""
    return measure(chain, pairs, pose_chain(chain, q), obstacles, jnp.zeros_like(chain.hand))


def repulsion(near: Proximity, margin_m: Float[Array, "sphere batch"] | float, weight: float) -> Quadratic:
    """Of the squared depths to which spheres intrude on the margin."""
    depth_m = jnp.maximum(margin_m - near.gap_m, 0)
    return squares(near.slope * (near.gap_m < margin_m + BRAKING_M)[:, None], depth_m, weight)


def squares(slopes: Float[Array, "row dof batch"], wanted: Float[Array, "row batch"], weight: float) -> Quadratic:
    """Of what is left of the `wanted` changes, in quantities that have these slopes along the joints."""

    # A batched matrix product would move the batch to the front, and take ten times as long.
    def add(total: Quadratic, row: tuple[Array, Array]) -> tuple[Quadratic, None]:
        slope, change = row
        return total.plus(Quadratic(slope[:, None] * slope[None], slope * change[None])), None

    nothing = jnp.zeros_like(slopes[0])
    curvature, descent = jax.lax.scan(add, spring(nothing, nothing), (slopes, wanted))[0]
    return Quadratic(weight * curvature, weight * descent)


def spring(stiffness: Float[Array, "dof _"], stretch: Float[Array, "dof batch"]) -> Quadratic:
    """Pulls each joint through `stretch`."""
    return Quadratic(jnp.eye(len(stretch))[..., None] * stiffness[None], stiffness * stretch)


def limit_spring(chain: Chain, q: Postures) -> Quadratic:
    low, high = chain.limits[..., None]
    stretch = jnp.clip(q, low + LIMIT_MARGIN, high - LIMIT_MARGIN) - q
    return spring(LIMIT_WEIGHT * (stretch != 0), stretch)


def _pack(distance_m: Array, index: Array | int) -> Int[Array, "sphere batch"]:
    """Integers that sort by distance and hold the index. Their minimum vectorizes, where `argmin` does not."""
    return (jnp.minimum(distance_m, FAR_M) * (1 / RESOLUTION_M)).astype(jnp.int32) << INDEX_BITS | index


def _beyond(local: Vec3, box: Obstacles) -> Vec3:
    return jax.tree.map(jnp.abs, local).minus(Vec3.split(box.half))


def _out_of(box: Obstacles, points: Vec3) -> Vec3:
    """The direction in which the distance grows fastest, at any length."""
    local = points.moved(box.own_from_world)
    beyond = _beyond(local, box)
    most = jnp.maximum(jnp.maximum(beyond.x, beyond.y), beyond.z)
    outward = (jnp.where(most > 0, jnp.maximum(part, 0), part >= most) for part in beyond)
    return Vec3(*map(jnp.copysign, outward, local)).turned(box.own_from_world.mT)
