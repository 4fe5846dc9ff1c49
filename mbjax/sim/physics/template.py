"""The one MuJoCo model that serves a batch of scenes. It has slots where a scene has things."""

from typing import NamedTuple, Self

import mujoco
import numpy as np
from jaxtyping import Float, Int

from mbjax.core.numeric import AnyArray, floats
from mbjax.sim import poses
from mbjax.sim.assets.colliders import Shape
from mbjax.sim.physics.contacts import SURFACE, Contacts, add_sensors, prop_name
from mbjax.sim.physics.seam import PhysicsConfig, Reading
from mbjax.sim.robots.robot import COLLIDER_GROUP, Robot
from mbjax.sim.scenes.layout import Layout
from mbjax.sim.scenes.scene import Configuration

# Stiff enough that a 40 N grip sinks in by under a millimeter. The time constant is two of the longest steps.
SOLREF, SOLIMP = (0.01, 1), (0.95, 0.99, 0.001, 0.5, 2)
IMPRATIO = 10  # Friction this much stiffer than the normal force keeps a held object from creeping.
# Free props touch everything. The robot touches furniture and jointed props, which touch nothing else.
PROP, ROBOT, FIXED = ({"contype": kind, "conaffinity": touches} for kind, touches in ((1, 7), (2, 4), (4, 0)))


class Capacity(NamedTuple):
    """The slots that a model is compiled with. Large batches all come to the same, so a device compiles once."""

    props: tuple[tuple[Shape, ...], ...]
    boxes: int
    jointed: int  # How many of the props are doors and drawers, which come first.
    chore: bool

    @classmethod
    def of(cls, layout: Layout, config: PhysicsConfig) -> Self:
        most = np.stack([(layout.prop_colliders.shape == shape).sum(-1).max(0) for shape in Shape], axis=1)
        props = tuple(tuple(np.repeat(list(Shape), counts).tolist()) for counts in most)
        boxes = min(int(np.count_nonzero(layout.boxes.shape, axis=1).max()), config.solid_boxes)
        return cls(props, boxes, int(layout.hinges.travel.any(0).sum()), layout.goals is not None)


class Style(NamedTuple):
    """What a back end asks of its model."""

    sensors: bool  # MJX in plain XLA has none for whole bodies.
    mocap: bool  # Warp never recomputes the pose of a static geom, and in C a prop on a mocap body never sleeps.


class Template:
    """The compiled model, and the ids of its slots."""

    def __init__(self, robot: Robot, capacity: Capacity, config: PhysicsConfig, style: Style) -> None:
        self.capacity, self.joints = capacity, robot.model.njnt
        spec = robot.spec()
        _set_options(spec, config)
        _keep_colliders_only(spec)
        spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1), **FIXED)
        surface, others = (spec.worldbody.add_body(name=name, mocap=style.mocap) for name in (SURFACE, "furniture"))
        boxes = [_add_slot(others if i else surface, Shape.BOX, FIXED) for i in range(capacity.boxes)]
        props = [_add_prop(spec, slot, capacity) for slot in range(len(capacity.props))]
        for geom in spec.geoms:
            geom.solref, geom.solimp = SOLREF, SOLIMP
        if style.sensors:
            add_sensors(spec, robot.hands, capacity.chore)
        # The spare contact lets MJX tell a full buffer from one that has overflowed.
        spec.add_numeric(name="max_contact_points", data=[config.max_contacts + 1], size=1)

        self.model = spec.compile()
        self.prop_bodies = np.array([self.model.body(prop_name(i)).id for i in range(len(props))])
        self.prop_geoms = [np.array([geom.id for geom in prop], int) for prop in props]
        self.box_geoms = np.array([geom.id for geom in boxes])

    def reading(
        self,
        qpos: Float[AnyArray, "world qpos"],
        qvel: Float[AnyArray, "world dof"],
        basis: Float[AnyArray, "world prop 4 7"],
        contacts: Contacts,
        fault: Int[AnyArray, " world"],
    ) -> Reading:
        """`basis` is from `pose_basis`."""
        qpos, xp = qpos.astype(np.float32), qpos.__array_namespace__()
        count, jointed = len(self.prop_bodies), self.capacity.jointed
        props = qpos[:, self.joints + 2 * jointed :].reshape(len(qpos), count - jointed, 7)
        if jointed:
            leaves = qpos[:, self.joints : self.joints + 2 * jointed].reshape(len(qpos), jointed, 2)
            slide, half_turn = leaves[..., :1], leaves[..., 1:] / 2
            weights = xp.stack([xp.ones_like(slide), slide, xp.cos(half_turn), xp.sin(half_turn)], axis=2)
            props = xp.concat([(weights * basis[:, :jointed]).sum(2), props], axis=1)
        configuration = Configuration(qpos[:, : self.joints], props)
        return Reading(configuration, qvel[:, : self.joints].astype(np.float32), contacts, fault)


def pose_basis(layout: Layout) -> Float[np.ndarray, "world prop 4 7"]:
    """A jointed prop's pose is the sum of these times 1, its slide, and the cosine and sine of half its turn."""
    start, axis, position = layout.prop_poses, layout.hinges.axis, np.arange(7) < 3
    slid = poses.compose(start, np.concatenate([axis, np.broadcast_to((1, 0, 0, 0), (*axis.shape[:2], 4))], axis=-1))
    turned = poses.compose(start, np.pad(axis, ((0, 0), (0, 0), (4, 0))))
    return floats(
        np.stack([start * position, (slid - start) * position, start * ~position, turned * ~position], axis=2)
    )


def _set_options(spec: mujoco.MjSpec, config: PhysicsConfig) -> None:
    option = spec.option
    option.timestep = config.period_s / config.substeps
    option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    option.cone, option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, IMPRATIO
    option.iterations, option.ls_iterations = config.solver_iterations, 20
    option.tolerance = 1e-6


def _keep_colliders_only(spec: mujoco.MjSpec) -> None:
    for body in spec.bodies[1:]:
        body.gravcomp = 1
    for item in [*spec.cameras, *(geom for geom in spec.geoms if geom.group != COLLIDER_GROUP)]:
        spec.delete(item)
    for geom in spec.geoms:
        geom.contype, geom.conaffinity = ROBOT.values()


def _add_slot(body: mujoco.MjsBody, shape: int, settings: dict[str, int]) -> mujoco.MjsGeom:
    # Off-center, or the compiler would take the geom to share its body's frame and ignore the pose that a scene sets.
    kind = mujoco.mjtGeom(shape)
    return body.add_geom(type=kind, size=[0.01] * 3, pos=(0, 0, 0.01), quat=(1, 1, 1, 0), mass=0, **settings)


def _add_prop(spec: mujoco.MjSpec, slot: int, capacity: Capacity) -> list[mujoco.MjsGeom]:
    shapes, jointed = capacity.props[slot], slot < capacity.jointed
    center = (0, 0, 0.01 * (jointed or capacity.chore))  # As for a slot, one at the origin could not be moved.
    body = spec.worldbody.add_body(
        name=prop_name(slot), mass=0.1, inertia=[1e-4] * 3, ipos=center, explicitinertial=True
    )
    body.simple = False
    if jointed:
        # A joint's type cannot vary between worlds, so each prop has both and a scene locks one.
        body.gravcomp = 1
        for kind in (mujoco.mjtJoint.mjJNT_SLIDE, mujoco.mjtJoint.mjJNT_HINGE):
            body.add_joint(type=kind, range=(0, 1), limited=True, frictionloss=1, damping=1, stiffness=1, armature=1)
    else:
        body.add_freejoint()
    # A prop sets the friction of its contacts.
    return [_add_slot(body, shape, (FIXED if jointed else PROP) | {"priority": 1}) for shape in shapes]
