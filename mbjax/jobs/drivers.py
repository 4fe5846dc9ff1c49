"""What can drive the robots in an evaluation."""

import itertools
from collections.abc import Sequence

import numpy as np

from mbjax.core.arrays import AnyArray, pad_rows, take
from mbjax.core.control import Controller, Playback
from mbjax.core.episode import Observation
from mbjax.jobs.scoring import Driver, Trial
from mbjax.models.policy import Policy
from mbjax.sim.rollout import Replanning
from mbjax.sim.scenes.scene import Configuration, Scene
from mbjax.sim.simulator import Simulator

FOREVER = np.iinfo(np.int32).max


def expert(simulator: Simulator, scenes: Scene, trials: Sequence[Trial]) -> Controller:
    return simulator.expert(scenes)


def still(simulator: Simulator, scenes: Scene, trials: Sequence[Trial]) -> Controller:
    """Holds the start pose with the hand open."""
    robot = simulator.robot
    hold = np.insert(scenes.joints[:, : robot.arm_dof], robot.arm_dof, robot.gripper_command.low, axis=1)
    return Playback(hold[:, None], np.full(len(hold), FOREVER, np.int32))


def recording(simulator: Simulator, scenes: Scene, trials: Sequence[Trial]) -> Controller:
    """Runs each trial's stored actions."""
    stored = [trial.actions for trial in trials if trial.actions is not None]
    actions = np.stack([pad_rows(rows, simulator.config.max_steps, "edge") for rows in stored])
    return Playback(actions, np.array(list(map(len, stored)), np.int32))


def from_policy(policy: Policy) -> Driver:
    """The policy gets an `Observation`, just as on a robot: frames, the robot's own state and the instruction."""

    def drive(simulator: Simulator, scenes: Scene, trials: Sequence[Trial]) -> Replanning:
        instructions, queries = [trial.instruction for trial in trials], itertools.count()

        def query(configurations: Configuration, state: AnyArray, running: np.ndarray) -> Controller:
            # A stopped world may hold NaN. It borrows what a running one sees, and its actions are never run.
            source = np.where(running, np.arange(len(running)), running.argmax())
            worlds, place = np.unique(source, return_inverse=True)
            pictures = simulator.renderer.pictures(scenes, worlds, take(configurations, worlds))[place]
            images = dict(zip(simulator.embodiment.camera_names, pictures.swapaxes(0, 1), strict=True))
            chunk = policy.sample(Observation(images, state[source], instructions), seed=next(queries))
            return Playback(chunk, np.full(len(chunk), FOREVER, np.int32))

        return Replanning(policy.config.execute, query)

    return drive
