"""MolmoSpaces' messages: one step at a time, by move group, in the robot's own units."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from mbjax.core.embodiment import Camera, Dimension, Embodiment
from mbjax.core.episode import Observation
from mbjax.core.errors import InputError
from mbjax.core.images import fit_frame
from mbjax.core.language import point_tag
from mbjax.core.numeric import floats
from mbjax.core.sight import SightConfig
from mbjax.wire.layouts import Actions, Layout, as_numbers, entry, numbers, text
from mbjax.wire.messages import Message

CAMERAS = {
    "outside": ("exo_camera_1", "droid_shoulder_light_randomization", "randomized_zed2_analogue_1"),
    "wrist": ("wrist_camera", "wrist_camera_zed_mini"),
    "head": ("head_camera",),
    "left_wrist": ("wrist_camera_l",),
    "right_wrist": ("wrist_camera_r",),
}
RBY1_GROUPS = ("base", "left_arm", "left_gripper", "right_arm", "right_gripper", "torso")
TORSO_JOINTS, TORSO_READ = 6, slice(1, 4)
POINTS = "object_image_points"


class MolmoSpaces(Layout):
    stepwise = True

    def __init__(self, embodiment: Embodiment, sight: SightConfig | None = None) -> None:
        super().__init__(embodiment, sight)
        meanings = [item.meaning for item in embodiment.action]
        joints = set(meanings) <= {"joint_position", "joint_delta", "gripper"}
        mobile = embodiment.robot == "rby1" and embodiment.action[0].name == "base_x"
        if not joints or not (mobile or meanings.count("gripper") == 1):
            raise InputError(
                "MolmoSpaces' protocol has move groups only for the joints of one arm, and for the RB-Y1's with its "
                "base along the world's axes. Use openpi's."
            )
        self._states, self._actions = (_groups(side, mobile) for side in (embodiment.state, embodiment.action))

    @classmethod
    def for_policy(cls, policy: Embodiment, sight: SightConfig) -> "MolmoSpaces":
        """Its clients run an arm and a torso as positions, whatever a policy predicts."""
        joints, groups = {item.name: item for item in policy.state}, cls(policy)._actions
        absolute = [*groups.get("arm", ()), *groups.get("torso", ())]
        action = (
            joints[item.name] if place in absolute and item.meaning == "joint_delta" else item
            for place, item in enumerate(policy.action)
        )
        return cls(dataclasses.replace(policy, action=tuple(action)), sight)

    def keys_of(self, camera: str) -> tuple[str, ...]:
        return (*CAMERAS.get(camera, ()), camera)

    def read_frame(self, camera: Camera, frame: Any) -> np.ndarray:
        """MolmoSpaces draws a fisheye camera as a pinhole, and leaves the warp to the server."""
        if camera.lens and getattr(frame, "shape", ())[1::-1] != camera.seen_size:
            return camera.seen(fit_frame(dataclasses.replace(camera, lens=None), frame))
        return super().read_frame(camera, frame)

    def write_request(self, observation: Observation) -> Message:
        joints = {group: observation.state[places] for group, places in self._states.items()}
        joints |= {group: np.repeat(joints[group], 2) for group in joints if "gripper" in group}
        if "torso" in joints:
            joints["torso"] = np.pad(joints["torso"], (TORSO_READ.start, TORSO_JOINTS - TORSO_READ.stop))
        rest = {"qpos": joints, "robot_state": {"qpos": joints}, "task": observation.instruction}
        return self.write_frames(observation.images) | rest

    def read_request(self, message: Message) -> Observation:
        joints = entry(message if "qpos" in message else message.get("robot_state", message), "qpos")
        state = np.zeros(len(self.embodiment.state))
        for group, places in self._states.items():
            if group == "torso":
                state[places] = numbers(joints, group, TORSO_JOINTS)[TORSO_READ]
            else:
                state[places] = numbers(joints, group, len(places), *[2] * ("gripper" in group))[: len(places)]
        return Observation(self.read_frames(message), floats(state), text(message, "task"))

    def read_point(self, message: Message) -> str:
        """The prompt for the first point that the request gives in the policy's camera, if there is one."""
        objects = message.get(POINTS)
        for camera in self.embodiment.seeing([self.sight.point_camera or ""]).cameras:
            for name, views in objects.items() if isinstance(objects, dict) else ():
                if (
                    "gripper" not in str(name)
                    and isinstance(views, dict)
                    and set(views) & set(keys := self.keys_of(camera.name))
                ):
                    points = as_numbers(POINTS, entry(entry(views, *keys), "points"))
                    if points.shape[1:] != (2,):
                        raise InputError(f"{POINTS!r} must hold points of shape (count, 2), not {points.shape}.")
                    points = camera.seen_points(points)
                    for point in points[np.isfinite(points).all(axis=1)]:
                        return " " + point_tag(str(name).replace("_", " "), point.tolist())
        return ""

    def write_reply(self, actions: Actions) -> Message:
        return {group: floats(actions[0, places]) for group, places in self._actions.items()}

    def read_reply(self, message: Message) -> Actions:
        actions = np.zeros((1, len(self.embodiment.action)), np.float32)
        for group, places in self._actions.items():
            if group != "torso" or group in message:  # MolmoBot's door specialist has none, and stands upright.
                actions[0, places] = numbers(message, group, len(places))
        return actions


def _groups(dimensions: Sequence[Dimension], mobile: bool) -> dict[str, list[int]]:
    """The places of each move group's values."""
    groups: dict[str, list[int]] = {}
    for place, item in enumerate(dimensions):
        own = "gripper" if item.meaning == "gripper" else "arm"
        groups.setdefault(next(filter(item.name.startswith, RBY1_GROUPS)) if mobile else own, []).append(place)
    return groups
