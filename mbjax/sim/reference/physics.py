"""The physics seam over one freshly compiled model for each scene."""

import collections
import dataclasses
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import mujoco
import numpy as np
from jaxtyping import Bool, Float

from mbjax.core.control import Failure
from mbjax.core.numeric import AnyArray, floats
from mbjax.core.threads import usable_cores
from mbjax.sim import poses
from mbjax.sim.assets.asset import Asset
from mbjax.sim.assets.things import Thing
from mbjax.sim.physics.c import count_warnings_as_faults
from mbjax.sim.physics.contacts import prop_name, read_sensors
from mbjax.sim.physics.loading import scale_servos
from mbjax.sim.physics.seam import PhysicsConfig, Reading
from mbjax.sim.reference import makers
from mbjax.sim.reference.ai_worker import ai_worker
from mbjax.sim.reference.rby1 import rby1
from mbjax.sim.reference.spec import add_contacts, add_looks, add_thing
from mbjax.sim.robots.robot import Robot
from mbjax.sim.scenes.layout import Layout
from mbjax.sim.scenes.scene import Configuration, Scene

STEP_S = 0.002


MAKERS = {"fr3": makers.fr3, "rby1": rby1, "ai_worker": ai_worker}


@dataclasses.dataclass
class World:
    model: mujoco.MjModel
    data: mujoco.MjData
    props: list[int]  # Bodies.
    padding: Float[np.ndarray, "prop 7"]
    history: collections.deque[np.ndarray]  # Of `qpos`, as far back as the observation delay.


class ReferencePhysics:
    traceable = False
    compiler_options: dict[str, Any] | None = None
    solid_boxes: int | None = None

    def __init__(self, robot: Robot, config: PhysicsConfig, looks: bool) -> None:
        self.robot, self.looks = robot, looks
        self.substeps = round(config.period_s / STEP_S)
        self.step_s = config.period_s / self.substeps
        self.maker = maker = MAKERS.get(robot.name, makers.unchanged)(robot)
        makers.take_tuned_gains(robot, maker)
        model = maker.spec.copy().compile()
        self._mounts = _mounts(robot, maker, model)
        names, self._scales, self._offsets = zip(*maker.joints, strict=True)
        self._joints = np.array([model.joint(name).id for name in names])  # Which also index `qpos` and `qvel`.
        fingers = (model.jnt_bodyid[self._joints[robot.joint_names.index(arm.fingers[0])]] for arm in robot.arms)
        self._hands = [model.body(model.body_parentid[finger]).name for finger in fingers]
        driven, self._servo_scales, self._servo_offsets = zip(*maker.servos, strict=True)
        self._driven = list(map(robot.joint_names.index, driven))
        self._pool = ThreadPoolExecutor(usable_cores())
        count_warnings_as_faults()

    def load(self, scenes: Sequence[Scene], layout: Layout) -> list[World]:
        return list(self._pool.map(self._build, scenes, layout.prop_poses))

    def step(
        self, worlds: list[World], servo_targets: Float[AnyArray, "world joint"], needed: Bool[AnyArray, " world"]
    ) -> list[World]:
        def advance(world: World, targets: np.ndarray) -> None:
            world.data.ctrl = targets[self._driven] * self._servo_scales + self._servo_offsets
            mujoco.mj_step(world.model, world.data, self.substeps)
            mujoco.mj_kinematics(world.model, world.data)
            world.history.append(world.data.qpos.copy())

        chosen = np.flatnonzero(needed)
        list(self._pool.map(advance, [worlds[i] for i in chosen], np.asarray(servo_targets)[chosen]))
        return worlds

    def read(self, worlds: list[World]) -> Reading:
        rows = [
            (
                (world.data.qpos[self._joints] - self._offsets) / self._scales,
                np.vstack([np.hstack([world.data.xpos[world.props], world.data.xquat[world.props]]), world.padding]),
                world.data.qvel[self._joints] / self._scales,
                world.data.sensordata,
            )
            for world in worlds
        ]
        joints, prop_poses, velocities, sensors = map(floats, zip(*rows, strict=True))
        fault = np.array([Failure.NAN * world.data.warning.number.any() for world in worlds], np.int32)
        return Reading(Configuration(joints, prop_poses), velocities, read_sensors(sensors), fault)

    def _build(self, scene: Scene, prop_poses: Float[np.ndarray, "prop 7"]) -> World:
        spec, setup = self.maker.spec.copy(), scene.setup
        spec.option.timestep = self.step_s
        add_contacts(spec, scene, self._hands)
        if self.looks:
            add_looks(spec, scene, self._mounts)
            for name, mesh in self.robot.meshes().items():
                add_thing(spec, spec.body(name), Thing(Asset.of([mesh]), poses.upright(), scene.robot_material), -1)
        model = spec.compile()
        model.dof_damping[self._joints] *= setup.damping
        if setup.gains is not None:
            scale_servos(model.actuator_gainprm, model.actuator_biasprm, setup.gains[self._driven])
        data = mujoco.MjData(model)
        data.qpos[self._joints] = setup.joints * self._scales + self._offsets
        mujoco.mj_kinematics(model, data)
        props = [model.body(prop_name(slot)).id for slot in range(len(scene.props))]
        history = collections.deque([data.qpos.copy()], maxlen=1 + int(setup.observation_delay))
        return World(model, data, props, prop_poses[len(props) :], history)


def _mounts(robot: Robot, maker: makers.Maker, theirs: mujoco.MjModel) -> dict[int, tuple[str, poses.Pose]]:
    """Where each of our links that can carry a camera lies in the maker's model."""

    def at_rest(model: mujoco.MjModel, name: str) -> poses.Pose:
        data = mujoco.MjData(model)
        mujoco.mj_kinematics(model, data)
        return np.append(data.body(name).xpos, data.body(name).xquat)

    return {
        robot.model.body(link).id - 1: (
            body,
            poses.compose(poses.invert(at_rest(theirs, body)), at_rest(robot.model, link)),
        )
        for link, body in maker.links.items()
    }
