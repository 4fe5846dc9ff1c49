"""The one MuJoCo model that serves a batch of scenes. It has slots where a scene has things."""

from typing import NamedTuple, Self

import mujoco
import numpy as np
from jaxtyping import Float, Int

from mbjax.core.arrays import AnyArray
from mbjax.sim.assets.colliders import Shape
from mbjax.sim.physics.contacts import SURFACE, Contacts, add_sensors, prop_name
from mbjax.sim.physics.seam import PhysicsConfig, Reading
from mbjax.sim.robots.robot import COLLIDER_GROUP, Robot
from mbjax.sim.scenes.layout import Layout
from mbjax.sim.scenes.scene import Configuration

# Stiff enough that a 40 N grip sinks in by under a millimeter. The time constant is two of the longest steps.
SOLREF, SOLIMP = (0.01, 1), (0.95, 0.99, 0.001, 0.5, 2)
IMPRATIO = 10  # Friction this much stiffer than the normal force keeps a held object from creeping.
# Props touch everything and the robot touches furniture, but neither of those touches its own kind.
PROP, ROBOT, FURNITURE = ({"contype": kind, "conaffinity": touches} for kind, touches in ((1, 7), (2, 4), (4, 0)))


class Capacity(NamedTuple):
    """The slots that a model is compiled with. Large batches all come to the same, so a device compiles once."""

    props: tuple[tuple[Shape, ...], ...]
    boxes: int

    @classmethod
    def of(cls, layout: Layout, config: PhysicsConfig) -> Self:
        most = np.stack([(layout.prop_colliders.shape == shape).sum(-1).max(0) for shape in Shape], axis=1)
        props = tuple(tuple(np.repeat(list(Shape), counts).tolist()) for counts in most)
        return cls(props, min(int(np.count_nonzero(layout.boxes.shape, axis=1).max()), config.solid_boxes))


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
        spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1), **FURNITURE)
        surface, others = (spec.worldbody.add_body(name=name, mocap=style.mocap) for name in (SURFACE, "furniture"))
        boxes = [_add_slot(others if i else surface, Shape.BOX, FURNITURE) for i in range(capacity.boxes)]
        props = [_add_prop(spec, prop_name(i), shapes) for i, shapes in enumerate(capacity.props)]
        for geom in spec.geoms:
            geom.solref, geom.solimp = SOLREF, SOLIMP
        if style.sensors:
            add_sensors(spec, spec.bodies[1].name)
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
        contacts: Contacts,
        fault: Int[AnyArray, " world"],
    ) -> Reading:
        qpos = qpos.astype(np.float32)
        configuration = Configuration(qpos[:, : self.joints], qpos[:, self.joints :].reshape(len(qpos), -1, 7))
        return Reading(configuration, qvel[:, : self.joints].astype(np.float32), contacts, fault)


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


def _add_prop(spec: mujoco.MjSpec, name: str, shapes: tuple[Shape, ...]) -> list[mujoco.MjsGeom]:
    body = spec.worldbody.add_body(name=name, mass=0.1, inertia=[1e-4] * 3, ipos=(0, 0, 0), explicitinertial=True)
    body.simple = False
    body.add_freejoint()
    return [_add_slot(body, shape, PROP | {"priority": 1}) for shape in shapes]  # A prop sets its contacts' friction.
