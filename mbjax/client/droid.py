"""A DROID rig as a `Robot`: a Franka arm, a Robotiq 2F-85 and ZED cameras."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np
from jaxtyping import Float

from mbjax.core.embodiment import Camera, Dimension, Embodiment
from mbjax.core.episode import Frames
from mbjax.core.errors import InputError

# Within both the FR3's limits and the Panda's, since DROID rigs have either.
LIMITS_RAD = (
    (-2.7437, 2.7437),
    (-1.7628, 1.7628),
    (-2.8973, 2.8973),
    (-3.0421, -0.1518),
    (-2.8065, 2.8065),
    (0.5445, 3.7525),
    (-2.8973, 2.8973),
)
HOME_RAD = (0, -0.7853, 0, -2.35619, 0, 1.57079, 0)  # Where simulated episodes start. DROID's own start is elsewhere.
FINGERS = Dimension(name="gripper", meaning="gripper", unit="rad", low=0.003, high=0.824033)
GRIP = dataclasses.replace(FINGERS, unit="count", low=0, high=255)
WIDTH, HEIGHT = 624, 352


class DroidArm:
    """`env` is DROID's `RobotEnv`. `serials` gives each camera's ZED, as in `{"outside": "123", "wrist": "456"}`."""

    def __init__(self, env: Any, serials: Mapping[str, str]) -> None:
        if (env.action_space, env.gripper_action_space) != ("joint_position", "position"):
            raise InputError(
                f"This RobotEnv runs actions as {env.action_space!r}, and the gripper's as "
                f"{env.gripper_action_space!r}. Build it with action_space='joint_position' and "
                "gripper_action_space='position'."
            )
        self._env, self._serials = env, serials
        joints = [
            Dimension(name=f"joint{number}", meaning="joint_position", unit="rad", low=low, high=high)
            for number, (low, high) in enumerate(LIMITS_RAD, 1)
        ]
        self.embodiment = Embodiment(
            robot="fr3",
            period_s=0.066,
            cameras=tuple(Camera(name=name, width=WIDTH, height=HEIGHT) for name in serials),
            state=(*joints, FINGERS),
            action=(*joints, GRIP),
        )

    def observe(self) -> tuple[Frames, Float[np.ndarray, " state"]]:
        reading = self._env.get_observation()
        images, state = reading["image"], reading["robot_state"]
        if missing := [serial for serial in self._serials.values() if f"{serial}_left" not in images]:
            raise InputError(f"No camera has the serial number {missing[0]}. The rig has {', '.join(images)}.")
        frames = {name: images[f"{serial}_left"][..., 2::-1] for name, serial in self._serials.items()}  # From BGRA.
        fingers = FINGERS.low + (FINGERS.high - FINGERS.low) * state["gripper_position"]
        return frames, np.append(state["joint_positions"], fingers)

    def command(self, action: Float[np.ndarray, " action"]) -> None:
        self._env.step(np.append(action[:-1], action[-1] / GRIP.high).astype(float))

    def reset(self) -> None:
        self._env.reset_joints = np.array(HOME_RAD)
        self._env.reset()
