"""The physics seam over one freshly compiled model for each scene."""

import dataclasses
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import mujoco
import numpy as np
from jaxtyping import Bool, Float

from mbjax.core.arrays import AnyArray, floats
from mbjax.core.control import Failure
from mbjax.core.threads import usable_cores
from mbjax.sim import poses
from mbjax.sim.physics.c import count_warnings_as_faults
from mbjax.sim.physics.contacts import prop_name, read_sensors
from mbjax.sim.physics.seam import PhysicsConfig, Reading
from mbjax.sim.reference import makers
from mbjax.sim.reference.spec import add_contacts, add_looks
from mbjax.sim.robots.robot import Robot
from mbjax.sim.scenes.layout import Layout
from mbjax.sim.scenes.scene import Configuration, Scene

STEP_S = 0.002


@dataclasses.dataclass
class World:
    model: mujoco.MjModel
    data: mujoco.MjData
    props: slice  # Of `qpos`.
    padding: Float[np.ndarray, "prop 7"]


class ReferencePhysics:
    traceable = False
    compiler_options: dict[str, Any] | None = None
    solid_boxes: int | None = None

    def __init__(self, robot: Robot, config: PhysicsConfig, looks: bool) -> None:
        self.robot, self.looks = robot, looks
        self.substeps = round(config.period_s / STEP_S)
        self.step_s = config.period_s / self.substeps
        self._mounts = _mounts(robot)
        self._pool = ThreadPoolExecutor(usable_cores())
        count_warnings_as_faults()

    def load(self, scenes: Sequence[Scene], layout: Layout) -> list[World]:
        return list(self._pool.map(self._build, scenes, layout.prop_poses))

    def step(
        self, worlds: list[World], servo_targets: Float[AnyArray, "world joint"], needed: Bool[AnyArray, " world"]
    ) -> list[World]:
        arm, command = self.robot.arm_dof, self.robot.gripper_command

        def advance(world: World, targets: np.ndarray) -> None:
            closure = targets[arm] / self.robot.strokes_m[0]
            world.data.ctrl = np.append(targets[:arm], command.low + closure * (command.high - command.low))
            mujoco.mj_step(world.model, world.data, self.substeps)

        chosen = np.flatnonzero(needed)
        list(self._pool.map(advance, [worlds[i] for i in chosen], np.asarray(servo_targets)[chosen]))
        return worlds

    def read(self, worlds: list[World]) -> Reading:
        def ours(world: World, values: np.ndarray) -> np.ndarray:
            """The arm's values, and the fingers' that give the real driver joint's reading."""
            driver = world.model.joint(makers.DRIVER)
            return np.append(
                values[: self.robot.arm_dof], values[driver.dofadr] / driver.range[1] * self.robot.strokes_m
            )

        rows = [
            (
                ours(world, world.data.qpos),
                np.vstack([world.data.qpos[world.props].reshape(-1, 7), world.padding]),
                ours(world, world.data.qvel),
                world.data.sensordata,
            )
            for world in worlds
        ]
        joints, prop_poses, velocities, sensors = map(floats, zip(*rows, strict=True))
        fault = np.array([Failure.NAN * world.data.warning.number.any() for world in worlds], np.int32)
        return Reading(Configuration(joints, prop_poses), velocities, read_sensors(sensors), fault)

    def _build(self, scene: Scene, prop_poses: Float[np.ndarray, "prop 7"]) -> World:
        spec, arm = makers.fr3(), self.robot.arm_dof
        spec.option.timestep = self.step_s
        add_contacts(spec, scene)
        if self.looks:
            add_looks(spec, scene, self._mounts)
        model = spec.compile()
        model.dof_damping[:arm] *= scene.setup.damping[:arm]
        data = mujoco.MjData(model)
        data.qpos[:arm] = data.ctrl[:arm] = scene.setup.joints[:arm]
        first = model.jnt_qposadr[model.body(prop_name(0)).jntadr].item()
        return World(model, data, slice(first, None), prop_poses[len(scene.props) :])


def _mounts(robot: Robot) -> dict[int, tuple[str, poses.Pose]]:
    """Where each of our links that can carry a camera lies in the maker's model."""

    def at_rest(model: mujoco.MjModel, name: str) -> poses.Pose:
        data = mujoco.MjData(model)
        mujoco.mj_kinematics(model, data)
        return np.append(data.body(name).xpos, data.body(name).xquat)

    theirs = makers.fr3().compile()
    return {
        robot.model.body(link).id - 1: (
            body,
            poses.compose(poses.invert(at_rest(theirs, body)), at_rest(robot.model, link)),
        )
        for link, body in makers.LINKS.items()
    }
