"""What each release's numbers mean. Its files do not say, so the user names it."""

from typing import Any, Literal, NamedTuple

from mbjax.core.actions import DROID_STEP_RAD
from mbjax.core.embodiment import Embodiment
from mbjax.core.known_robots import FR3_CLOSED_COUNT, FR3_CLOSED_RAD, fr3, rby1

Architecture = Literal["pi0", "pi0.5", "MolmoBot"]


class Release(NamedTuple):
    architecture: Architecture
    embodiment: Embodiment | None  # A base model has none.
    settings: dict[str, Any]  # Of its `PolicyConfig`, beside those that its files give.
    asset: str = ""  # The folder of openpi's statistics.
    # One of the checkpoint's units, in the embodiment's.
    state_units: tuple[float, ...] | float = 1
    action_units: tuple[float, ...] | float = 1
    pictures: int = 2  # In a prompt, for each frame.


def _openpi(
    architecture: Architecture, asset: str, size: tuple[int, int], joint_unit: float, **settings: Any
) -> Release:
    """Its gripper goes from 0 to 1."""
    state, action = (*[1] * 7, FR3_CLOSED_RAD), (*[joint_unit] * 7, FR3_CLOSED_COUNT)
    return Release(architecture, fr3(*size), settings, asset, state, action)


DROID_SIZE, MOLMOBOT_SIZE = (320, 180), (624, 352)
VELOCITIES: dict[str, Any] = {"joint_unit": DROID_STEP_RAD, "action_mode": "delta", "max_delta": DROID_STEP_RAD}
POSITIONS: dict[str, Any] = {"joint_unit": 1, "action_mode": "chunk_relative"}

RELEASES = {
    "pi0_base": Release("pi0", None, {}),
    "pi05_base": Release("pi0.5", None, {}),
    "pi0_droid": _openpi("pi0", "droid", DROID_SIZE, horizon=10, **VELOCITIES),
    "pi05_droid": _openpi("pi0.5", "droid", DROID_SIZE, horizon=15, **VELOCITIES),
    "pi0_droid_jointpos": _openpi("pi0", "droid", DROID_SIZE, horizon=10, **POSITIONS),
    "pi05_droid_jointpos": _openpi("pi0.5", "droid", DROID_SIZE, horizon=15, **POSITIONS),
    "molmobot_pi0_droid": _openpi("pi0", "molmobot", MOLMOBOT_SIZE, 1, horizon=16),
    "molmobot_droid": Release("MolmoBot", fr3(*MOLMOBOT_SIZE), {}),
    "molmobot_rby1multitask": Release("MolmoBot", rby1(), {"sight": {"point_camera": "head"}}, pictures=4),
}
