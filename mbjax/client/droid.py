"""A DROID rig as a `Robot`: a Franka arm, a Robotiq 2F-85 and ZED cameras."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np
from jaxtyping import Float

from mbjax.core.embodiment import Camera
from mbjax.core.episode import Frames
from mbjax.core.errors import InputError
from mbjax.core.known_robots import FR3_CLOSED_COUNT, fr3

# Where they are narrower than the FR3's, since DROID rigs have either arm.
PANDA_LIMITS_RAD = {
    "joint2": (-1.7628, 1.7628),
    "joint3": (-2.8973, 2.8973),
    "joint6": (0.5445, 3.7525),
    "joint7": (-2.8973, 2.8973),
}
HOME_RAD = (0, -0.7853, 0, -2.35619, 0, 1.57079, 0)  # Where simulated episodes start. DROID's own start is elsewhere.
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
        self._env, self._serials, self.limits = env, serials, PANDA_LIMITS_RAD
        cameras = tuple(Camera(name=name, width=WIDTH, height=HEIGHT) for name in serials)
        self.embodiment = dataclasses.replace(fr3(WIDTH, HEIGHT), cameras=cameras)

    def observe(self) -> tuple[Frames, Float[np.ndarray, " state"]]:
        reading = self._env.get_observation()
        images, state = reading["image"], reading["robot_state"]
        if missing := [serial for serial in self._serials.values() if f"{serial}_left" not in images]:
            raise InputError(f"No camera has the serial number {missing[0]}. The rig has {', '.join(images)}.")
        frames = {name: images[f"{serial}_left"][..., 2::-1] for name, serial in self._serials.items()}  # From BGRA.
        grip = self.embodiment.state[-1]
        return frames, np.append(
            state["joint_positions"], grip.low + (grip.high - grip.low) * state["gripper_position"]
        )

    def command(self, action: Float[np.ndarray, " action"]) -> None:
        self._env.step(np.append(action[:-1], action[-1] / FR3_CLOSED_COUNT).astype(float))

    def reset(self) -> None:
        self._env.reset_joints = np.array(HOME_RAD)
        self._env.reset()
