"""The one MuJoCo model that serves every scene of a capacity. It has slots where a scene has things."""

import itertools

import mujoco
import numpy as np
from jaxtyping import Float, Int

from mbjax.core.arrays import AnyArray
from mbjax.sim.assets.asset import Shape
from mbjax.sim.physics.seam import PhysicsConfig, Reading
from mbjax.sim.robots.robot import COLLIDER_GROUP, Robot
from mbjax.sim.scenes.scene import TARGET, Capacity, Configuration

# Stiff enough that a 40 N grip sinks in by under a millimeter. The time constant is two of the longest steps.
SOLREF, SOLIMP = (0.01, 1), (0.95, 0.99, 0.001, 0.5, 2)
IMPRATIO = 10  # Friction this much stiffer than the normal force keeps a held object from creeping.
FOUND, NEAREST = 1, 1  # A contact sensor's `data` and `reduce`. MJX gets the default reduction wrong.


class Template:
    """The compiled model, and the ids of its slots."""

    def __init__(self, robot: Robot, capacity: Capacity, config: PhysicsConfig) -> None:
        self.prop_shapes = np.repeat(
            [Shape.BOX, Shape.CAPSULE, Shape.SPHERE],
            [capacity.boxes_per_prop, capacity.capsules_per_prop, capacity.spheres_per_prop],
        )
        self.joints = robot.model.njnt
        spec = robot.spec()
        _set_options(spec, config)
        hands = _keep_colliders_only(spec)
        floor = spec.worldbody.add_geom(name="floor", type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1)).name
        fixtures = [_add_fixture(spec, f"fixture{i}") for i in range(capacity.fixture_boxes)]
        props = [_add_prop(spec, f"prop{i}", self.prop_shapes) for i in range(capacity.props)]

        loose = list(itertools.chain(*props))
        pairs = [*itertools.product([floor, *fixtures], hands + loose), *itertools.product(hands, loose)]
        pairs += [pair for two in itertools.combinations(props, 2) for pair in itertools.product(*two)]
        for first, second in pairs:
            spec.add_pair(geomname1=first, geomname2=second, solref=SOLREF, solimp=SOLIMP)
        for geom, other in itertools.product(props[TARGET], [None, *hands]):
            _add_contact_counter(spec, geom, other)
        self.counters_per_geom = 1 + len(hands)
        for geom in spec.geoms:
            geom.contype = geom.conaffinity = 0
        # The spare contact lets MJX tell a full buffer from one that has overflowed.
        spec.add_numeric(name="max_contact_points", data=[config.max_contacts + 1], size=1)

        self.model = model = spec.compile()
        self.prop_bodies = np.array([model.body(f"prop{i}").id for i in range(capacity.props)])
        self.prop_geoms = np.array([[model.geom(name).id for name in prop] for prop in props])
        self.fixture_geoms = np.array([model.geom(name).id for name in fixtures])

    def reading(
        self,
        qpos: Float[AnyArray, "world qpos"],
        sensors: Float[AnyArray, "world sensor"],
        fault: Int[AnyArray, " world"],
    ) -> Reading:
        counts = sensors.reshape(len(qpos), -1, self.counters_per_geom).sum(1).astype(np.int32)
        with_robot, qpos = counts[:, 1:].sum(1, dtype=np.int32), qpos.astype(np.float32)
        configuration = Configuration(qpos[:, : self.joints], qpos[:, self.joints :].reshape(len(qpos), -1, 7))
        return Reading(configuration, with_robot, counts[:, 0] - with_robot, fault)


def _set_options(spec: mujoco.MjSpec, config: PhysicsConfig) -> None:
    option = spec.option
    option.timestep = config.period_s / config.substeps
    option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    option.cone, option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, IMPRATIO
    option.iterations, option.ls_iterations = config.solver_iterations, 20
    option.tolerance = 1e-6


def _keep_colliders_only(spec: mujoco.MjSpec) -> list[str]:
    """Readies the robot for physics, and returns its colliders' names."""
    for body in spec.bodies[1:]:
        body.gravcomp = 1
    for item in [*spec.cameras, *(geom for geom in spec.geoms if geom.group != COLLIDER_GROUP)]:
        spec.delete(item)
    return [geom.name for geom in spec.geoms]


def _add_slot(body: mujoco.MjsBody, name: str, shape: int) -> str:
    # Off-center, or the compiler would take the geom to share its body's frame and ignore the pose that a scene sets.
    kind = mujoco.mjtGeom(shape)
    return body.add_geom(name=name, type=kind, size=[0.01] * 3, pos=(0, 0, 0.01), quat=(1, 1, 1, 0), mass=0).name


def _add_fixture(spec: mujoco.MjSpec, name: str) -> str:
    """Hung from a mocap body, since Warp never recomputes the pose of a static geom."""
    return _add_slot(spec.worldbody.add_body(name=name, mocap=True), name, Shape.BOX)


def _add_prop(spec: mujoco.MjSpec, name: str, shapes: np.ndarray) -> list[str]:
    body = spec.worldbody.add_body(name=name, mass=0.1, inertia=[1e-4] * 3, ipos=(0, 0, 0), explicitinertial=True)
    body.simple = False
    body.add_freejoint()
    return [_add_slot(body, f"{name}/{i}", shape) for i, shape in enumerate(shapes)]


def _add_contact_counter(spec: mujoco.MjSpec, geom: str, other: str | None) -> None:
    sensor = spec.add_sensor(type=mujoco.mjtSensor.mjSENS_CONTACT, objtype=mujoco.mjtObj.mjOBJ_GEOM, objname=geom)
    sensor.intprm[:3] = FOUND, NEAREST, 1
    if other:
        sensor.reftype, sensor.refname = mujoco.mjtObj.mjOBJ_GEOM, other
