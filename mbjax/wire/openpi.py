"""openpi's messages, with the keys of its DROID policies. Grippers run from 0, open, to 1, closed."""

from collections.abc import Sequence

import numpy as np

from mbjax.core.embodiment import Dimension
from mbjax.core.episode import Observation
from mbjax.core.errors import InputError
from mbjax.core.numeric import floats
from mbjax.wire.layouts import Actions, Layout, as_numbers, entry, numbers, text
from mbjax.wire.messages import Message

JOINTS, GRIPPERS, MEANING = "observation/joint_position", "observation/gripper_position", "action_space"
CAMERAS = {"outside": "exterior_image_1_left", "wrist": "wrist_image_left"}
GRIPPER_SLACK = 0.25  # Fingers overshoot a little. Much more is another unit.


class Openpi(Layout):
    stepwise = False

    @property
    def action_space(self) -> str:
        return "+".join(sorted({item.meaning for item in self.embodiment.action} - {"gripper"}))

    def keys_of(self, camera: str) -> tuple[str, ...]:
        return tuple(f"observation/{name}" for name in dict.fromkeys((CAMERAS.get(camera, camera), camera)))

    def write_request(self, observation: Observation) -> Message:
        grippers, low, span = _units(self.embodiment.state)
        state = (observation.state - low) / span
        frames = self.write_frames(observation.images)
        return frames | {JOINTS: state[~grippers], GRIPPERS: state[grippers], "prompt": observation.instruction}

    def read_request(self, message: Message) -> Observation:
        grippers, low, span = _units(self.embodiment.state)
        state = np.zeros(len(grippers))
        state[~grippers] = numbers(message, JOINTS, np.sum(~grippers))
        state[grippers] = numbers(message, GRIPPERS, np.sum(grippers))
        if np.any(np.abs(state[grippers] - 0.5) > 0.5 + GRIPPER_SLACK):
            raise InputError(f"{GRIPPERS!r} runs from 0, open, to 1, closed, but it is {state[grippers]}.")
        return Observation(self.read_frames(message), floats(low + span * state), text(message, "prompt"))

    def require_meaning(self, message: Message, assumed: str | None) -> None:
        """Nothing else in a request shows how the robot will run the reply."""
        said = text(message, MEANING) if MEANING in message else assumed
        if said != self.action_space:
            raise InputError(
                f"This policy's actions are {self.action_space!r}, and the request "
                + (f"expects {said[:60]!r}. " if said else "does not say how the robot will run them. ")
                + "openpi's DROID script runs them as joint velocities, which would move the arm wildly. "
                f"Once your robot runs them rightly, add {MEANING!r}: {self.action_space!r} to each request."
            )

    def write_reply(self, actions: Actions) -> Message:
        _, low, span = _units(self.embodiment.action)
        return {"actions": floats((actions - low) / span)}

    def read_reply(self, message: Message) -> Actions:
        actions, (_, low, span) = as_numbers("actions", entry(message, "actions")), _units(self.embodiment.action)
        if actions.ndim != 2 or actions.shape[1] != len(low):
            raise InputError(f"'actions' must have the shape (steps, {len(low)}), not {actions.shape}.")
        return floats(low + span * actions)


def _units(dimensions: Sequence[Dimension]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which values are grippers, and what 0 on the wire and a rise by 1 are for each."""
    grippers = np.array([item.meaning == "gripper" for item in dimensions])
    low, high = np.array([(item.low, item.high) for item in dimensions]).T
    return grippers, np.where(grippers, low, 0), np.where(grippers, high - low, 1)
