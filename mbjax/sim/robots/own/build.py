"""Builds a model in our conventions, with one link for each joint, from the facts of a user's."""

import dataclasses
import functools
import itertools
from collections.abc import Generator
from contextlib import contextmanager

import mujoco
import numpy as np
from jaxtyping import Float

from mbjax.core.errors import InputError
from mbjax.sim import poses
from mbjax.sim.assets.importing.model import Model
from mbjax.sim.assets.meshes import Mesh
from mbjax.sim.robots.channels import Channel
from mbjax.sim.robots.own.anatomy import Anatomy
from mbjax.sim.robots.own.cameras import link_of, place_cameras
from mbjax.sim.robots.own.config import RobotConfig
from mbjax.sim.robots.own.files import model_digest, read_model
from mbjax.sim.robots.own.hand import BODY, DONOR, FINGERS, TOOL, fit_hand
from mbjax.sim.robots.own.reach import estimate_reach
from mbjax.sim.robots.own.surfaces import fit_spheres, points_on, small_mesh, surface
from mbjax.sim.robots.robot import COLLIDER_GROUP, OUTLINE_GROUP, Arm, Robot

HAND = "hand/"  # Starts the names of the hand's parts.
LAG_S = 0.1
DAMPING_PER_S, MIN_KV = 50, 30  # Per unit of inertia, 4 / LAG_S is critical. The least is stiff enough for a load.
# A servo at its force limit is integrated explicitly, and chatters once kv * step nears twice the joint's inertia.
ARMATURE_PER_KV_S = 0.004 / 1.6
SOLID_LINKS = 3  # Those before the last that collide: the forearm and the wrist.
LINK_TRIANGLES, FINGER_TRIANGLES = 600, 200
START_NOISE_RAD = (0.025, 0.175)  # Of the first and the last joint, as the FR3 has.


def with_digest(config: RobotConfig) -> RobotConfig:
    with _blaming(config):
        digest = model_digest(config.model)
        if config.digest not in (None, digest):
            raise InputError(
                f"It or its meshes have changed since these settings were stored: the digest was {config.digest}, "
                f"and is {digest}. Restore the files, or generate the data again."
            )
    return dataclasses.replace(config, digest=digest)


def own_robot(config: RobotConfig) -> Robot:
    return _build(with_digest(config))


def locate_frame(config: RobotConfig, name: str | None) -> tuple[int, poses.Pose]:
    """The link of the built arm that a site or a body of the user's model rides on, and its pose there.

    None is the model's world.
    """
    with _blaming(config):
        arm = Anatomy(read_model(config.model), config)
        body, pose = (0, poses.upright()) if name is None else arm.frame(name, arm.posed(0))
        link = link_of(arm, body, str(name))
    return link, poses.compose(poses.invert(_link_frames(arm)[link]), pose)


@contextmanager
def _blaming(config: RobotConfig) -> Generator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"Cannot use the robot {config.model}. {error}") from None


@functools.cache  # Compiled programs are kept for each `Robot` object.
def _build(config: RobotConfig) -> Robot:
    with _blaming(config):
        arm = Anatomy(read_model(config.model), config)
        hand, zero, home = fit_hand(arm), arm.posed(0), arm.posed(arm.home)
        cameras, frames = place_cameras(arm, hand), _link_frames(arm)
        tool_at_home = poses.compose(arm.tool(home), poses.compose(poses.invert(arm.tool(zero)), hand.tool))
        reach = estimate_reach(arm, tool_at_home, frames[0])
        spec, shapes = _arm_spec(arm, frames, len(frames) - bool(hand.shapes))

    def on_link(link: int, pose: poses.Pose) -> dict[str, np.ndarray]:
        local = poses.compose(poses.invert(frames[link]), pose)
        return {"pos": local[:3], "quat": local[3:]}

    links = spec.bodies[1:]
    for camera in cameras:
        links[camera.link].add_camera(name=camera.name, fovy=camera.fov_deg, **on_link(camera.link, camera.pose))
    links[-1].add_frame(**on_link(-1, hand.pose)).attach_body(hand.spec.body(BODY), HAND, "")
    if hand.shapes:
        _add_outline(spec.body(HAND + BODY), hand.shapes[BODY], solid=False)
    _tune_servos(spec, arm)

    joints = [Channel.joint(name, limits) for name, limits in zip(config.joints, arm.limits.tolist(), strict=True)]
    strokes_m = {HAND + name: spec.joint(HAND + name).range[1] for name in FINGERS}
    shapes |= {HAND + name: shape for name, shape in hand.shapes.items()}
    channels = (*joints, Channel.gripper("gripper", "fraction", 0, 1, strokes_m))
    return Robot(
        name=f"own-{config.digest}",
        spec=spec.copy,
        arms=(Arm(config.joints, tuple(strokes_m), HAND + TOOL),),
        home=dict(zip(config.joints, config.home_rad, strict=True)),
        start_noise=dict(zip(config.joints, np.linspace(*START_NOISE_RAD, len(joints)).tolist(), strict=True)),
        state_channels=channels,
        action_channels=channels,
        mounts=tuple(DONOR.mounts[0]._replace(name=camera.name) for camera in cameras),
        hand_probe_m=tuple((x, y, z) for x, y, z in hand.probe.tolist()),
        reach=reach,
        meshes=functools.cache(functools.partial(_meshes, shapes)),
    )


def _link_frames(arm: Anatomy) -> Float[np.ndarray, "link 7"]:
    """In the model's world, with the joints at 0. All are upright, and face the side on which the hand is at home."""
    zero, base = arm.posed(0), np.flatnonzero(arm.links == 0)
    anchors, foot = zero.xanchor[arm.joints], surface(arm.model, zero, base, poses.upright())
    x, y = (arm.tool(arm.posed(arm.home))[:3] - anchors[0])[:2]
    yaw_rad = np.round(np.arctan2(y, x) / (np.pi / 2)) * np.pi / 2
    floor_m = foot.corners[..., 2].min() if foot else zero.xpos[base[-1] if len(base) else 0, 2]
    return np.array([poses.upright(origin, yaw_rad) for origin in [(*anchors[0, :2], floor_m), *anchors]])


def _arm_spec(arm: Anatomy, frames: Float[np.ndarray, "link 7"], shaped: int) -> tuple[mujoco.MjSpec, dict[str, Model]]:
    """Also returns the surfaces of the first `shaped` links."""
    spec, zero, shapes = mujoco.MjSpec(), arm.posed(0), {}
    spec.compiler.degree = False
    links = [spec.worldbody.add_body(name="link0")]
    for i, (parent, frame) in enumerate(itertools.pairwise(frames)):
        link = links[-1].add_body(name=f"link{i + 1}", pos=poses.apply(poses.invert(parent), frame[:3]))
        _set_inertia(link, arm.model, zero, np.flatnonzero(arm.links == i + 1), frame)
        joint, name = arm.joints[i], arm.config.joints[i]
        own = {"armature": arm.model.dof_armature[joint], "damping": arm.model.dof_damping[joint]}
        link.add_joint(name=name, axis=zero.xaxis[joint] @ poses.axes(frame), range=arm.limits[i], **own)
        spec.add_actuator(target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT, ctrlrange=arm.limits[i])
        links.append(link)
    for i, link in enumerate(links[:shaped]):
        if shape := surface(arm.model, zero, np.flatnonzero(arm.links == i), frames[i]):
            shapes[link.name] = shape
            if i:
                _add_outline(link, shape, solid=i >= len(arm.joints) - SOLID_LINKS)
    if not shapes.keys() - {links[0].name}:
        raise InputError("Its links have no shapes, so nothing could keep them clear of furniture.")
    return spec, shapes


def _set_inertia(
    link: mujoco.MjsBody, model: mujoco.MjModel, data: mujoco.MjData, bodies: np.ndarray, frame: poses.Pose
) -> None:
    """That of all the bodies as one. A link between two joints of one body gets a token mass."""
    masses, centers = model.body_mass[bodies], poses.apply(poses.invert(frame), data.xipos[bodies])
    link.explicitinertial, link.mass = True, max(masses.sum(), 1e-3)
    link.ipos = masses @ centers / link.mass
    axes, arms = poses.axes(frame).T @ data.ximat[bodies].reshape(-1, 3, 3), centers - link.ipos
    spread = np.einsum("b,bi,bj->ij", masses, arms, arms)
    inertia = np.einsum("bik,bk,bjk->ij", axes, model.body_inertia[bodies], axes) - spread
    inertia += (spread.trace() + 1e-7) * np.eye(3)
    link.fullinertia = inertia[(0, 1, 2, 0, 0, 1), (0, 1, 2, 1, 2, 2)]


def _add_outline(link: mujoco.MjsBody, shape: Model, solid: bool) -> None:
    centers, radii = fit_spheres(points_on(shape))
    for center, radius in zip(centers, radii, strict=True):
        link.add_geom(size=(radius, 0, 0), pos=center, group=OUTLINE_GROUP, mass=0, contype=0, conaffinity=0)
    if solid:
        # The end spheres stand out past the link's ends.
        ends = centers[[1, -2]] if len(centers) > 3 else centers.mean(0) + np.array([(0, 0, -1e-3), (0, 0, 1e-3)])
        size, capsule = (np.median(radii), 0, 0), mujoco.mjtGeom.mjGEOM_CAPSULE
        link.add_geom(type=capsule, fromto=ends.ravel(), size=size, group=COLLIDER_GROUP, mass=0)


def _tune_servos(spec: mujoco.MjSpec, arm: Anatomy) -> None:
    model = spec.compile()
    data, count = mujoco.MjData(model), len(arm.joints)
    data.qpos[:count] = arm.home
    mujoco.mj_forward(model, data)
    for i, (joint, servo) in enumerate(zip(spec.joints[:count], spec.actuators, strict=False)):
        inertias = np.empty(model.nv)
        mujoco.mj_mulM(model, data, inertias, np.eye(model.nv)[i])
        kv = max(DAMPING_PER_S * inertias[i], MIN_KV)
        joint.armature = max(joint.armature, ARMATURE_PER_KV_S * kv)
        servo.set_to_position(kp=(kv + model.dof_damping[i]) / LAG_S, kv=kv)
        if np.isfinite(limit := arm.force_limit(arm.joints[i])):
            servo.forcerange = (-limit, limit)


def _meshes(shapes: dict[str, Model]) -> dict[str, Mesh]:
    return {
        name: small_mesh(shape, FINGER_TRIANGLES if name.endswith(FINGERS) else LINK_TRIANGLES)
        for name, shape in shapes.items()
    }
