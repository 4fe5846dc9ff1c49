"""Replays logged commands on a robot's bare arms, under many candidate gains at once."""

from collections.abc import Sequence
from typing import NamedTuple

import mujoco
import numpy as np
from jaxtyping import Float
from mujoco.batch import Batch

from mbjax.core.threads import usable_cores
from mbjax.sim import poses
from mbjax.sim.physics.c import count_warnings_as_faults
from mbjax.sim.robots.gains import ARMATURE_PER_DAMPING_S
from mbjax.sim.robots.robot import Robot

WORLDS_AT_ONCE = 512  # Their records of every step would otherwise fill the memory.


class Trace(NamedTuple):
    """How the arms moved. The tools are their sites, in the base's frame."""

    joints: Float[np.ndarray, "*batch row arm dof"]
    positions: Float[np.ndarray, "*batch row arm 3"]
    rotations: Float[np.ndarray, "*batch row arm 9"]


class Motion(NamedTuple):
    """An unbroken stretch of a log. A row's command is sent just after its measurement is taken."""

    time_s: Float[np.ndarray, " row"]
    targets: Float[np.ndarray, "row arm dof"]
    measured: Trace


class Gains(NamedTuple):
    stiffness: Float[np.ndarray, "*candidate arm dof"]
    damping: Float[np.ndarray, "*candidate arm dof"]
    delay_s: Float[np.ndarray, "*candidate arm"]


class Errors(NamedTuple):
    position_m: Float[np.ndarray, "*batch row arm"]
    rotation_rad: Float[np.ndarray, "*batch row arm"]
    joints_rad2: Float[np.ndarray, "*batch row arm"]  # The mean square.

    @classmethod
    def between(cls, ours: Trace, theirs: Trace) -> "Errors":
        position_m, chord = (np.linalg.norm(a - b, axis=-1) for a, b in zip(ours[1:], theirs[1:], strict=True))
        rotation_rad = 2 * np.arcsin(np.minimum(chord / 8**0.5, 1))
        return cls(position_m, rotation_rad, np.square(ours.joints - theirs.joints).mean(-1))

    @classmethod
    def joined(cls, parts: Sequence["Errors"]) -> "Errors":
        return cls(*(np.concatenate(field, axis=-2) for field in zip(*parts, strict=True)))


class Bench:
    """The simulator's model of the robot, with all but its arms frozen at home, and nothing to touch."""

    def __init__(self, robot: Robot, step_s: float) -> None:
        self.names = np.array([arm.joints for arm in robot.arms])
        spec = _arms_alone(robot, set(self.names.flat))
        spec.option.timestep, spec.option.integrator = step_s, mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        spec.option.gravity = (0, 0, 0)  # The simulator compensates it.
        self.model = spec.compile()
        self.ids = np.array([[self.model.joint(name).id for name in arm] for arm in self.names])
        self._sites = [self.model.site(arm.tool).id for arm in robot.arms]
        count_warnings_as_faults()

    def own_gains(self, delay_s: float) -> Gains:
        servos = self.model.actuator_biasprm[self.ids]
        return Gains(-servos[..., 1], -servos[..., 2], np.full(len(self.ids), delay_s))

    def pose(self, joints: Float[np.ndarray, "row arm dof"]) -> Trace:
        data, positions, rotations = mujoco.MjData(self.model), [], []
        for data.qpos[self.ids] in joints:
            mujoco.mj_kinematics(self.model, data)
            positions.append(data.site_xpos[self._sites])
            rotations.append(data.site_xmat[self._sites])
        return Trace(joints, np.array(positions), np.array(rotations))

    def replay(self, gains: Gains, motion: Motion, rows: slice = slice(None)) -> Trace:
        """From the measured state at the first of the rows. `gains` and the result have an axis of candidates."""
        starts = range(0, len(gains.delay_s), WORLDS_AT_ONCE)
        parts = (Gains(*(field[start : start + WORLDS_AT_ONCE] for field in gains)) for start in starts)
        return Trace(*map(np.concatenate, zip(*(self._replay(part, motion, rows) for part in parts), strict=True)))

    def _replay(self, gains: Gains, motion: Motion, rows: slice) -> Trace:
        model, ids, joints, step_s = self.model, self.ids, motion.measured.joints, self.model.opt.timestep
        batch = Batch(model, nsim=len(gains.delay_s), nthread=usable_cores())
        batch.expand("actuator_gainprm")[:, ids, 0] = gains.stiffness
        batch.expand("actuator_biasprm")[:, ids, 1:3] = -np.stack([gains.stiffness, gains.damping], axis=-1)
        armature = np.maximum(model.dof_armature[ids], ARMATURE_PER_DAMPING_S * gains.damping)
        batch.expand("dof_armature")[:, ids] = armature
        batch.set_const()
        first, time_s = rows.start or 0, motion.time_s[rows]
        near = np.clip([first - 1, first + 1], 0, len(joints) - 1)
        batch.qpos[:, ids] = joints[first]
        batch.qvel[:, ids] = np.diff(joints[near], axis=0) / np.ptp(motion.time_s[near])

        step, share = np.divmod((time_s - time_s[0]) / step_s, 1)
        step, steps = step.astype(int), int(step[-1]) + 2
        middles_s = time_s[0] + step_s * (np.arange(steps) + 0.5)
        sent = motion.time_s.searchsorted(middles_s[:, None] - gains.delay_s[:, None])
        control = np.empty((batch.nsim, steps, model.nu))
        control[..., ids] = np.vstack([joints[:1], motion.targets])[sent, np.arange(len(ids))]
        # Unlike `qpos`, these three are recorded as they were before each step.
        fields = {"actuator_length": ids, "site_xpos": self._sites, "site_xmat": self._sites}
        records, share = batch.rollout(steps, control, record=list(fields)), share[:, None, None]
        return Trace(
            *(
                (1 - share) * records[name][:, step][:, :, index] + share * records[name][:, step + 1][:, :, index]
                for name, index in fields.items()
            )
        )


def _arms_alone(robot: Robot, kept: set[str]) -> mujoco.MjSpec:
    spec = robot.spec()
    posture = robot.vector({name: value for name, value in robot.home.items() if name not in kept})
    links = np.vstack([poses.upright(), robot.posed(posture).links])
    for item in (*spec.equalities, *spec.cameras, *spec.geoms, *(it for it in spec.actuators if it.target not in kept)):
        spec.delete(item)
    for joint in [joint for joint in spec.joints if joint.name not in kept]:
        body, link = joint.parent, robot.model.body(joint.parent.name)
        body.pos, body.quat = np.split(poses.compose(poses.invert(links[link.parentid.item()]), links[link.id]), [3])
        spec.delete(joint)
    spec.compiler.fusestatic = True
    return spec
