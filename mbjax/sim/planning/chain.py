"""A serial chain of hinges and slides, held in arrays, and its kinematics in the frame of the model's root.

Link 0 is the root, and joint j moves the links from j + 1 on. Solvers work on many postures at once, with that batch
on the last axis, where XLA vectorizes it. Loops over joints are scans, which compile far faster than unrolled ones.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import jax
import jax.numpy as jnp
import mujoco
import numpy as np
from jaxlie import SE3, SO3
from jaxtyping import Array, Bool, Float, Int

from mbjax.core.arrays import single_precision, take
from mbjax.core.numeric import AnyArray
from mbjax.sim import poses
from mbjax.sim.render.vectors import Vec3

NEIGHBOR_LINKS = 2  # Joint limits already keep links apart that are this near in the chain.
UNLIMITED = 1e3  # Stands in for the range of a joint that has none.

Postures = Float[Array, "dof batch"]
Frames = Float[Array, "*link 3 4 batch"]  # The top three rows of homogeneous matrices.


class Spheres(Protocol):
    """Each is fixed to a body, numbered from 0 without the world."""

    @property
    def link(self) -> Int[np.ndarray, " sphere"]: ...
    @property
    def center(self) -> Float[np.ndarray, "sphere 3"]: ...
    @property
    def radius(self) -> Float[np.ndarray, " sphere"]: ...


class Chain(NamedTuple):
    terms: Float[AnyArray, "dof 3 4 4"]  # Weighted by `_rodrigues`, they sum to each link in the frame of its parent.
    twists: Float[AnyArray, "dof 4 4"]  # Each joint's unit motion, in the frame of the link that it moves.
    limits: Float[AnyArray, "2 dof"]
    home: Float[AnyArray, " dof"]
    slides: Bool[AnyArray, " dof"]
    drives: Bool[AnyArray, " dof"]  # The joints of a mobile base: two leading slides and the hinge after them.
    last_from_tool: Float[AnyArray, "4 4"]
    link: Int[AnyArray, " sphere"]
    center: Float[AnyArray, "sphere 3"]
    radius: Float[AnyArray, " sphere"]
    hand: Bool[AnyArray, " sphere"]  # On the tool's body, or on one that hangs from it.
    limb: Int[AnyArray, " limb"]  # The spheres that are far enough along the chain to hit others.

    def within_limits(self, q: Postures) -> Postures:
        return jnp.clip(q, *self.limits[..., None])


class Posed(NamedTuple):
    """A chain in a batch of postures."""

    links: Float[Array, "link 3 4 batch"]
    tool: Float[Array, "3 4 batch"]
    # With the axes (dof, batch). At unit speed, a joint moves the point p at `linear + angular x p`.
    linear: Vec3
    angular: Vec3

    def jacobian(self) -> Float[Array, "6 dof batch"]:
        return jnp.stack([*self.linear.plus(self.angular.cross(column(self.tool, 3))), *self.angular])


@jax.default_matmul_precision("highest")
def build_chain(
    model: mujoco.MjModel,
    joint_ids: Sequence[int] | Int[np.ndarray, " dof"],
    site_name: str,
    outline: Spheres,
    joints: Float[AnyArray, " joint"],
) -> Chain:
    """The chain of `joint_ids`, listed from the root to the site. All other joints are frozen at `joints`.

    The chain's own entries of `joints` are its home: the posture that plans keep near, and in which it does not hit
    itself. NumPy joints give a chain of NumPy arrays, which costs nothing inside `jit`.
    """
    xp, ids, site = joints.__array_namespace__(), np.asarray(joint_ids), model.site(site_name)
    slides, twists = model.jnt_type == mujoco.mjtJoint.mjJNT_SLIDE, _twists(model)
    frozen = xp.where(np.isin(np.arange(model.njnt), ids), 0, joints) - model.qpos0
    powers = np.stack([np.linalg.matrix_power(twists, power) for power in range(3)], axis=1)
    motions = (powers * _rodrigues(slides, frozen[:, None])[..., None]).sum(1)
    links, link_from_bodies, hand, offsets = [0], [np.eye(4)], [False], []
    for body in map(model.body, range(1, model.nbody)):
        parent = body.parentid.item()
        link, link_from_body = links[parent], link_from_bodies[parent] @ _matrix(body.pos, body.quat)
        for joint in np.flatnonzero(model.jnt_bodyid == body.id):
            link_from_body = link_from_body @ motions[joint]
            if joint in ids:
                offsets.append(link_from_body)
                link, link_from_body = len(offsets), np.eye(4)
        links.append(link)
        link_from_bodies.append(link_from_body)
        hand.append(hand[parent] or body.id == site.bodyid.item())
    bodies, mobile = outline.link + 1, slides[ids[:3]].tolist() == [True, True, False]
    link_from_spheres, sphere_links = xp.stack(link_from_bodies)[bodies], np.array(links)[bodies]
    chain = Chain(
        terms=xp.stack(offsets)[:, None] @ powers[ids],
        twists=twists[ids],
        limits=np.where(model.jnt_limited[ids], model.jnt_range[ids].T, [[-UNLIMITED], [UNLIMITED]]),
        home=joints[ids],
        slides=slides[ids],
        drives=mobile & (np.arange(len(ids)) < 3),
        last_from_tool=link_from_bodies[site.bodyid.item()] @ _matrix(site.pos, site.quat),
        link=sphere_links,
        center=(link_from_spheres[:, :3, :3] * outline.center[:, None]).sum(-1) + link_from_spheres[:, :3, 3],
        radius=outline.radius,
        hand=np.array(hand)[bodies],
        limb=np.flatnonzero(sphere_links > sphere_links.min() + NEIGHBOR_LINKS),
    )
    return jax.tree.map(lambda leaf: single_precision(leaf) if isinstance(leaf, np.ndarray) else leaf, chain)


def tool_pose(chain: Chain, q: Float[AnyArray, " dof"]) -> SE3:
    return tool_jacobian(chain, q)[0]


def tool_jacobian(chain: Chain, q: Float[AnyArray, " dof"]) -> tuple[SE3, Float[Array, "6 dof"]]:
    """The tool's pose, and its linear then angular velocity per unit speed of each joint."""
    posed = pose_chain(chain, jnp.asarray(q)[:, None])
    tool = posed.tool[..., 0]
    return SE3.from_rotation_and_translation(SO3.from_matrix(tool[:, :3]), tool[:, 3]), posed.jacobian()[..., 0]


def sphere_centers(chain: Chain, q: Float[AnyArray, " dof"]) -> Float[Array, "sphere 3"]:
    return jnp.hstack(place_spheres(chain, pose_chain(chain, jnp.asarray(q)[:, None])))


def pose_chain(chain: Chain, q: Postures) -> Posed:
    def extend(carry: tuple[Frames, Array], joint: tuple[Array, Array]) -> tuple[tuple[Frames, Array], Frames]:
        frame = _compose(*carry)
        return (frame, step_of(*joint)), frame

    def step_of(terms: Array, weights: Array) -> Float[Array, "4 4 batch"]:
        return inner(terms[..., None], weights[:, None, None])

    # Each step is worked out one turn ahead. XLA would otherwise repeat it for every row of the product.
    joints = chain.terms, _rodrigues(chain.slides, q)
    ahead = jax.tree.map(lambda part: jnp.roll(part, -1, axis=0), joints)
    root = jnp.broadcast_to(jnp.eye(3, 4)[..., None], (3, 4, q.shape[1]))
    (last, _), frames = jax.lax.scan(extend, (root, step_of(*take(joints, 0))), ahead)
    angular = _turned(frames, chain.twists[:, (2, 0, 1), (1, 2, 0)])
    linear = _turned(frames, chain.twists[:, :3, 3]).plus(column(frames, 3).cross(angular))
    return Posed(jnp.vstack([root[None], frames]), _compose(last, chain.last_from_tool[..., None]), linear, angular)


def place_spheres(chain: Chain, posed: Posed) -> Vec3:
    """Their centers, with the axes (sphere, batch)."""
    frames = posed.links[chain.link]
    return _turned(frames, chain.center).plus(column(frames, 3))


def frames_of(transforms: SE3) -> Frames:
    """The last axis of `transforms` becomes the batch."""
    return jnp.moveaxis(transforms.as_matrix()[..., :3, :], -3, -1)


def column(frames: Frames, index: int) -> Vec3:
    """One of the three axes, or for 3 the origin."""
    return Vec3.split(frames[..., index, :], axis=-2)


def inner(first: AnyArray, second: AnyArray) -> Array:
    """The sum of products over a short leading axis. Written out, it fuses into one vectorized loop."""
    return jnp.asarray(sum(first[index] * second[index] for index in range(len(first))))


def _turned(frames: Frames, vectors: Float[AnyArray, "link 3"]) -> Vec3:
    x, y, z = (column(frames, axis).times(vectors[:, axis, None]) for axis in range(3))
    return x.plus(y).plus(z)


def _compose(frame: Frames, step: Float[AnyArray, "4 4 #batch"]) -> Frames:
    return jnp.asarray(sum(frame[:, None, index] * step[None, index] for index in range(4)))


def _rodrigues(slides: Bool[AnyArray, " dof"], q: Float[AnyArray, "dof batch"]) -> Float[AnyArray, "dof 3 batch"]:
    """The weights of a twist's powers 0, 1 and 2 in `exp(q * twist)`. The square of a slide's twist is zero."""
    xp = q.__array_namespace__()
    return xp.stack([xp.ones_like(q), xp.where(slides[:, None], q, xp.sin(q)), 1 - xp.cos(q)], axis=1)


def _twists(model: mujoco.MjModel) -> Float[np.ndarray, "joint 4 4"]:
    twists, slides = np.zeros((model.njnt, 4, 4)), (model.jnt_type == mujoco.mjtJoint.mjJNT_SLIDE)[:, None]
    twists[:, :3, :3] = np.cross(np.eye(3), np.where(slides, 0, model.jnt_axis)[:, None])
    twists[:, :3, 3] = np.where(slides, model.jnt_axis, np.cross(model.jnt_pos, model.jnt_axis))
    return twists


def _matrix(position: np.ndarray, quat_wxyz: np.ndarray) -> Float[np.ndarray, "4 4"]:
    return np.block([[poses.axes(np.append(position, quat_wxyz)), position[:, None]], [np.eye(4)[3]]])
