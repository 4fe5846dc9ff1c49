"""Between a policy's actions and a robot: checks that both mean the same, and keeps each step small and in range."""

import dataclasses
from collections.abc import Collection

import numpy as np
from jaxtyping import Float

from mbjax.core.actions import measured_targets, nearest_command
from mbjax.core.embodiment import Dimension, Embodiment
from mbjax.core.errors import InputError
from mbjax.core.numeric import AnyArray, floats

MAX_STEP_RAD = 0.2  # MolmoBot's safety filter.
ANGLES = {"rad": 1, "deg": np.pi / 180}
RATE_TOLERANCE = 0.02  # DROID's 15 Hz is the paper's 66 ms.


def require_fit(policy: Embodiment, robot: Embodiment, optional: Collection[str], theirs: str) -> None:
    """Refuses a robot that means anything else by a value. Joint limits and the sizes of pictures may differ."""
    wanted = set(policy.camera_names) - (set(optional) - set(robot.camera_names))
    if wanted - set(robot.camera_names) and policy.robot == robot.robot:
        raise InputError(f"The policy has the cameras {sorted(wanted)}, and {theirs} {sorted(robot.camera_names)}.")
    positions = {item.name for item in robot.action if item.meaning == "joint_position"}
    near = abs(policy.period_s / robot.period_s - 1) <= RATE_TOLERANCE

    def meaning(item: Dimension) -> Dimension:
        """A delta can be run wherever a position can."""
        if item.meaning == "joint_delta" and item.name in positions:
            item = dataclasses.replace(item, meaning="joint_position")
        return item if item.meaning == "gripper" else dataclasses.replace(item, low=0, high=0)

    def essence(side: Embodiment) -> Embodiment:
        return Embodiment(
            robot=side.robot,
            period_s=policy.period_s if near else side.period_s,
            cameras=tuple(dataclasses.replace(item, width=1, height=1) for item in side.seeing(wanted).cameras),
            state=tuple(map(meaning, side.state)),
            action=tuple(map(meaning, side.action)),
        )

    essence(policy).require_same(essence(robot), "the policy", theirs)


@dataclasses.dataclass(frozen=True)
class Governor:
    """Works on NumPy's arrays and on JAX's, and leaves an action that is not finite so."""

    policy: Embodiment
    robot: Embodiment
    max_step_rad: float = MAX_STEP_RAD

    def __call__(
        self, state: Float[AnyArray, "*batch state"], action: Float[AnyArray, "*batch action"]
    ) -> Float[AnyArray, "*batch action"]:
        """The robot's command for one step, with no joint's target further than `max_step_rad` from that joint."""
        xp, pairs = action.__array_namespace__(), list(zip(self.policy.action, self.robot.action, strict=True))
        measured = self._measured(state, self.robot)
        target = action + measured * np.array([ours.meaning != theirs.meaning for ours, theirs in pairs])
        limited = self._near(nearest_command(self.robot.action, target), measured, self.robot)
        return xp.where(xp.isfinite(action), limited, xp.nan)

    def chunk(
        self, state: Float[np.ndarray, "*batch state"], chunk: Float[np.ndarray, "*batch horizon action"]
    ) -> Float[np.ndarray, "*batch horizon action"]:
        """What can be done before any step is run: each target is kept near the one before it."""
        rows = [self._measured(state, self.policy)]
        absolute = np.array([item.meaning == "joint_position" for item in self.policy.action])
        with np.errstate(invalid="ignore"):
            for row in np.moveaxis(chunk, -2, 0):
                rows.append(self._near(row, rows[-1] * absolute, self.policy))
        return np.stack(rows[1:], axis=-2)

    def hold(self, state: Float[np.ndarray, " state"], last: Float[np.ndarray, " action"]) -> np.ndarray:
        """The command that stays put. Grippers keep their `last` command, and so what they hold."""
        measured = {(item.name, item.meaning): value for item, value in zip(self.robot.state, state, strict=True)}

        def still(item: Dimension, before: float) -> float:
            if item.meaning.endswith(("_delta", "_velocity")):
                return 0
            return before if item.meaning == "gripper" else measured.get((item.name, item.meaning), before)

        return floats(list(map(still, self.robot.action, last)))

    def _measured(self, state: AnyArray, side: Embodiment) -> AnyArray:
        """The joint of each action that is a joint's position, and 0 for the others."""
        return (state[..., None] * measured_targets(side)).sum(-2)  # A matrix product may round to bfloat16.

    def _near(self, target: AnyArray, anchor: AnyArray, side: Embodiment) -> AnyArray:
        """Scales all joints' steps together, so that the hand keeps its direction."""
        xp, names = target.__array_namespace__(), {item.name for item in side.state}
        to_rad = floats([ANGLES.get(item.unit, 0) for item in side.action])
        joints = [item.meaning in ("joint_position", "joint_delta") and item.name in names for item in side.action]
        free = to_rad * [max(-item.low, item.high) for item in side.action] > self.max_step_rad
        lead = (target - anchor) * (free & joints)
        longest = xp.maximum(xp.abs(lead * to_rad).max(axis=-1, keepdims=True), self.max_step_rad)
        return target - lead * ((longest - self.max_step_rad) / longest)
