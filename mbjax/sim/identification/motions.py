"""From a log's named columns to the targets and measurements of a robot's arms."""

import dataclasses
import functools
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Float
from scipy.spatial.transform import Rotation

from mbjax.core.arrays import pad_rows, take
from mbjax.core.errors import InputError
from mbjax.core.numeric import floats
from mbjax.core.tables import Table
from mbjax.sim import poses
from mbjax.sim.identification.bench import Bench, Errors, Motion, Trace
from mbjax.sim.robots.robot import Robot
from mbjax.sim.robots.tool_control import SIDES, ToolRobot

TIME, EPISODE, COMMAND = "time", "episode", "command_"
MAX_PERIOD_S, MIN_PERIOD_S = 0.5, 1e-4
GAP_PERIODS, MIN_ROWS = 5, 5
PAST_LIMIT_RAD = 0.5
MAX_MISMATCH_M, MAX_MISMATCH_RAD = 0.03, 0.15  # Between logged tools and the kinematics of logged joints.
ROWS_AT_ONCE = 256


class Arms(NamedTuple):
    """A log gives at least one of these."""

    joints: Float[np.ndarray, "row arm dof"] | None
    tools: Float[np.ndarray, "row arm 7"] | None  # Poses of the model's sites.

    def angles(
        self, robot: Robot, period_s: float, start: Float[np.ndarray, "arm dof"] | None = None
    ) -> Float[np.ndarray, "row arm dof"]:
        """The joints, or what the robot's own inverse kinematics makes of the tools, from `start` or from home."""
        if self.joints is not None:
            return self.joints
        assert isinstance(robot, ToolRobot)
        assert self.tools is not None
        held, parts = robot.vector(robot.home), []
        if start is None:
            held, _ = _track(robot, period_s, held, floats(self.tools[:1]).repeat(ROWS_AT_ONCE, axis=0))
        else:
            held[robot.arm_joints] = start
        for part in np.split(floats(self.tools), range(ROWS_AT_ONCE, len(self.tools), ROWS_AT_ONCE)):
            held, targets = _track(robot, period_s, held, pad_rows(part, ROWS_AT_ONCE, "edge"))
            parts.append(np.asarray(targets, float))
        return np.concatenate(parts)[: len(self.tools), robot.arm_joints]


def column_names(robot: Robot) -> list[str]:
    """All that a log of this robot may give."""
    names = [*_joint_columns(robot), *_tool_columns(robot, "6d"), *_tool_columns(robot, "quaternion")]
    return list(dict.fromkeys([TIME, EPISODE, *names, *(COMMAND + name for name in names)]))


def has_joints(robot: Robot, table: Table) -> bool:
    return any(name in table.columns for name in _joint_columns(robot))


def read_motions(robot: Robot, bench: Bench, table: Table) -> list[Motion]:
    """A new one starts with each episode, and after each gap in time."""
    (time_s,), stretches = table.numbers([TIME]).T, _stretches(table, bench.model.opt.timestep)
    measured, commanded = (_read_arms(robot, table, prefix) for prefix in ("", COMMAND))
    motions = []
    for rows in stretches:
        seen, period_s = take(measured, rows), float(np.median(np.diff(time_s[rows])))
        trace = bench.pose(seen.angles(robot, period_s))
        if seen.tools is not None:
            logged = Trace(trace.joints, seen.tools[..., :3], poses.axes(seen.tools).reshape(trace.rotations.shape))
            _require_agreement(table, Errors.between(trace, logged))
            trace = logged
        targets = take(commanded, rows).angles(robot, period_s, trace.joints[0])
        motions.append(Motion(time_s[rows] - time_s[rows][0], targets, trace))
    return motions


def hold_out(motions: Sequence[Motion], share: float) -> tuple[list[Motion], list[Motion]]:
    """Those to fit on and those to judge by: evenly spaced ones if there are enough, or else the end of each."""
    if len(motions) * share >= 1:
        held = {int((place + 0.5) / share) for place in range(int(len(motions) * share))}
        return [item for i, item in enumerate(motions) if i not in held], [motions[i] for i in sorted(held)]
    cuts = [(motion, -max(round(share * len(motion.time_s)), 2)) for motion in motions]
    return [take(motion, np.s_[:cut]) for motion, cut in cuts], [take(motion, np.s_[cut:]) for motion, cut in cuts]


def _stretches(table: Table, step_s: float) -> list[slice]:
    """They skip rows if the log is faster than the physics."""
    steps_s, episode = np.diff(table.numbers([TIME])[:, 0]), table.columns.get(EPISODE, np.zeros(len(table)))
    within = episode[1:] == episode[:-1]
    for row in np.flatnonzero(within & (steps_s <= 0))[:1]:
        raise InputError(f"{table.place(row + 1)}: the time does not go up. Tell motions apart in a column {EPISODE}.")
    period_s = np.median(steps_s[within]) if within.any() else MAX_PERIOD_S
    if not MIN_PERIOD_S <= period_s <= MAX_PERIOD_S:
        raise InputError(f"{table.origin}: its rows are {period_s:g} s apart. Give the time in seconds.")
    ends = [0, *1 + np.flatnonzero(~within | (steps_s > max(GAP_PERIODS * period_s, 0.1))), len(episode)]
    every = max(int(step_s / period_s), 1)
    return [slice(start, end, every) for start, end in itertools.pairwise(ends) if end - start >= MIN_ROWS * every]


def _joint_columns(robot: Robot) -> list[str]:
    return [joint for arm in robot.arms for joint in arm.joints]


def _tool_columns(robot: Robot, form: str) -> list[str]:
    rotation = [f"rotation_{i}" for i in range(6)] if form == "6d" else ["qw", "qx", "qy", "qz"]
    return [f"{hand}_{part}" for hand in (SIDES if len(robot.arms) > 1 else ["tool"]) for part in (*"xyz", *rotation)]


def _read_arms(robot: Robot, table: Table, prefix: str) -> Arms:
    arms = Arms(_joints(robot, table, prefix), _tools(robot, table, prefix))
    if arms.tools is None or not isinstance(robot, ToolRobot):
        table.require([prefix + name for name in _joint_columns(robot)])
    return arms


def _joints(robot: Robot, table: Table, prefix: str) -> Float[np.ndarray, "row arm dof"] | None:
    names = _joint_columns(robot)
    if not any(prefix + name in table.columns for name in names):
        return None
    values = table.numbers([prefix + name for name in names])
    low, high = robot.limits[:, list(map(robot.joint_names.index, names))]
    for row, joint in np.argwhere((values < low - PAST_LIMIT_RAD) | (values > high + PAST_LIMIT_RAD))[:1]:
        raise InputError(
            f"{table.place(row)}: {prefix}{names[joint]} is {values[row, joint]:g}, but the joint runs from "
            f"{low[joint]:.3g} to {high[joint]:.3g}. Give angles in radians."
        )
    return values.reshape(len(values), len(robot.arms), -1)


def _tools(robot: Robot, table: Table, prefix: str) -> Float[np.ndarray, "row arm 7"] | None:
    form = "quaternion" if prefix + _tool_columns(robot, "quaternion")[3] in table.columns else "6d"
    names = [prefix + name for name in _tool_columns(robot, form)]
    if not any(name in table.columns for name in names):
        return None
    values = table.numbers(names).reshape(len(table), len(robot.arms), -1)
    vectors = values[..., 3:].reshape(*values.shape[:2], 1 + (form == "6d"), -1)
    unfit = np.abs(vectors @ vectors.mT - np.eye(vectors.shape[2])).max((1, 2, 3)) > 0.5
    for row in np.flatnonzero(unfit | (np.abs(values[..., :3]) > 5).any((1, 2)))[:1]:
        raise InputError(f"{table.place(row)}: {names[0]} to {names[-1]} are not positions in meters and rotations.")
    if form == "6d":
        x, y = np.moveaxis(vectors, 2, 0)
        axes = np.stack([x, np.cross(z := np.cross(x, y), x), z], axis=-1).reshape(-1, 3, 3)
        vectors = Rotation.from_matrix(axes / np.linalg.norm(axes, axis=1, keepdims=True)).as_quat(scalar_first=True)
    quat = vectors.reshape(*values.shape[:2], 4)
    frames = np.concatenate([values[..., :3], quat / np.linalg.norm(quat, axis=-1, keepdims=True)], axis=-1)
    return poses.compose(frames, poses.invert(robot.site_from_frame)) if isinstance(robot, ToolRobot) else frames


def _require_agreement(table: Table, errors: Errors) -> None:
    position_m, rotation_rad = (np.median(field, axis=0).max() for field in errors[:2])
    if position_m > MAX_MISMATCH_M or rotation_rad > MAX_MISMATCH_RAD:
        raise InputError(
            f"{table.origin}: its tool poses are {position_m:.3f} m and {rotation_rad:.2f} rad from where the model's "
            "joints put the tool, so they describe another frame. Convert them, or give the joints alone."
        )


@functools.partial(jax.jit, static_argnums=0)
def _track(robot: ToolRobot, period_s: float, held: jax.Array, tools: jax.Array) -> tuple[jax.Array, jax.Array]:
    timed = dataclasses.replace(robot, period_s=period_s)

    def tick(held: jax.Array, goal: jax.Array) -> tuple[jax.Array, jax.Array]:
        targets, _ = timed.track(poses.to_se3(goal), held)
        return targets, targets

    return jax.lax.scan(tick, held, tools)
