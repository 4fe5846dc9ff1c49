"""Fits a robot's gains and command delay to a log, and judges them on motions that the fit never saw."""

import logging
import time
from collections.abc import Iterator, Sequence

import numpy as np
from etils import epath

from mbjax.core.arrays import stack, take
from mbjax.core.config import record
from mbjax.core.errors import InputError
from mbjax.core.folders import write_whole
from mbjax.core.progress import Progress
from mbjax.core.tables import Table, read_csv
from mbjax.data.dataset import Dataset
from mbjax.report.tracking import plot_tracking
from mbjax.sim.identification.bench import Bench, Errors, Motion, Trace
from mbjax.sim.identification.motions import COMMAND, TIME, column_names, has_joints, hold_out, read_motions
from mbjax.sim.identification.search import SysidConfig, search
from mbjax.sim.physics.seam import PhysicsConfig
from mbjax.sim.robots.gains import GainsConfig
from mbjax.sim.robots.robot import Robot

MAX_EPISODES = 200
MIN_TRAVEL_RAD = 0.02  # A joint that is told to move less keeps its gains.
MAX_DELAY_TICKS = 30

logger = logging.getLogger(__name__)


@record
class Tracking:
    """Errors against the held-out motions, each replayed whole, over all rows and arms."""

    mean_tool_m: float
    max_tool_m: float
    mean_tool_rad: float
    rms_joint_rad: float | None  # None for a log without joints.
    accepted: bool  # Whether the mode's errors stay under their thresholds at every row.


@record
class Identified:
    gains: GainsConfig
    delay_ticks: int
    before: Tracking
    after: Tracking
    improvement: float  # The mean tool error before, over that after.
    fitted_s: float  # How much of the log was for fitting,
    held_out_s: float  # and how much for judging.
    plot: str
    seconds: float


def identify(
    robot: Robot,
    physics: PhysicsConfig,
    delay_ticks: float,
    log: epath.Path,
    plot: epath.Path,
    config: SysidConfig,
    progress: Progress,
) -> Identified:
    """The robot's present gains and `delay_ticks` are what the fit is compared with."""
    began, bench = time.perf_counter(), Bench(robot, physics.period_s / physics.substeps)
    if config.max_delay_s > MAX_DELAY_TICKS * physics.period_s:
        raise InputError(f"SysidConfig.max_delay_s is more than the simulator's {MAX_DELAY_TICKS} ticks.")
    tables = list(_tables(robot, log))
    motions = [motion for table in tables for motion in read_motions(robot, bench, table)]
    with_joints = has_joints(robot, tables[0])
    if not with_joints and config.mode != "tool":
        raise InputError(f"{log} holds no measured joints, which {config.mode} fitting needs. Use the mode tool.")
    training, held_out = hold_out(motions, config.held_out_share)
    moves = np.any([np.ptp(motion.targets, axis=0) > MIN_TRAVEL_RAD for motion in training], axis=0)
    if not moves.any():
        raise InputError(f"{log} has no stretch in which an arm is told to move, so there is nothing to fit.")
    if not moves.all():
        logger.warning("These joints hardly move in the log, and keep their gains: %s", ", ".join(bench.names[~moves]))

    own = bench.own_gains(delay_ticks * physics.period_s)
    found = search(bench, training, moves, config, physics.period_s, progress)
    traces = [bench.replay(stack([own, found]), motion) for motion in held_out]
    errors = [Errors.between(trace, motion.measured) for trace, motion in zip(traces, held_out, strict=True)]
    before, after = (_tracking(take(Errors.joined(errors), i), config, with_joints) for i in range(2))
    if not after.accepted or after.mean_tool_m >= before.mean_tool_m:
        verdict = "strays past the thresholds" if after.mean_tool_m < before.mean_tool_m else "is no better"
        logger.warning("On the held-out motions the fit %s. Look at %s before you use it.", verdict, plot)
    write_whole(plot, _plot(bench, held_out, traces, errors))
    servos = zip(*(field[moves].tolist() for field in (bench.names, found.stiffness, found.damping)), strict=True)
    return Identified(
        gains=GainsConfig(servos=tuple(servos)),
        delay_ticks=round(found.delay_s[0] / physics.period_s),
        before=before,
        after=after,
        improvement=before.mean_tool_m / max(after.mean_tool_m, 1e-9),
        fitted_s=sum(float(np.ptp(motion.time_s)) for motion in training),
        held_out_s=sum(float(np.ptp(motion.time_s)) for motion in held_out),
        plot=str(plot),
        seconds=time.perf_counter() - began,
    )


def _tables(robot: Robot, log: epath.Path) -> Iterator[Table]:
    if not log.exists():
        raise InputError(f"There is no log at {log}. Give a CSV file or a data set's folder.")
    if not log.is_dir():
        yield read_csv(log, column_names(robot))
        return
    data = Dataset(log)
    embodiment = data.embodiment
    if embodiment.robot != robot.name:
        raise InputError(f"The data set {log} is of the robot {embodiment.robot}, not of {robot.name}.")
    for number in np.linspace(0, len(data), min(len(data), MAX_EPISODES), endpoint=False).astype(int):
        steps = data[number].steps
        columns = {item.name: column for item, column in zip(embodiment.state, steps["state"].T, strict=True)}
        if "joints" in steps and steps["joints"].shape[1] == robot.model.njnt:  # Unlike the state, never late.
            columns = dict(zip(robot.joint_names, steps["joints"].T, strict=True))
        for item, column in zip(embodiment.action, steps.get("executed", steps["action"]).T, strict=True):
            if item.meaning == "joint_delta" and item.name in columns:
                columns[COMMAND + item.name] = columns[item.name] + column
            elif item.meaning in ("joint_position", "tool_position", "tool_rotation_6d"):
                columns[COMMAND + item.name] = column
        ticks = steps.get("source_step", np.arange(len(steps["state"])))  # An import may have dropped idle steps.
        yield Table(f"{log}, episode {number}", columns | {TIME: embodiment.period_s * ticks})


def _tracking(errors: Errors, config: SysidConfig, with_joints: bool) -> Tracking:
    return Tracking(
        mean_tool_m=errors.position_m.mean(),
        max_tool_m=errors.position_m.max(),
        mean_tool_rad=errors.rotation_rad.mean(),
        rms_joint_rad=errors.joints_rad2.mean() ** 0.5 if with_joints else None,
        accepted=bool(config.judge(errors)[1].all()),
    )


def _plot(bench: Bench, motions: Sequence[Motion], traces: Sequence[Trace], errors: Sequence[Errors]) -> bytes:
    """Of the held-out motion in which the joints travel furthest."""
    shown = int(np.argmax([np.ptp(motion.targets, axis=0).sum() for motion in motions]))
    motion = motions[shown]
    return plot_tracking(
        bench.names,
        motion.time_s,
        motion.targets,
        motion.measured.joints,
        traces[shown].joints,
        errors[shown].position_m,
    )
