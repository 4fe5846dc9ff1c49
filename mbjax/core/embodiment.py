"""What a robot's cameras, states and actions mean."""

from typing import Literal

from mbjax.core.config import Count, Positive, differences, record, to_plain
from mbjax.core.errors import InputError


@record
class Camera:
    """A stream of upright RGB frames."""

    name: str
    width: Count
    height: Count


@record
class Dimension:
    """One value of a state or an action.

    A `joint_position` is absolute, and as an action it is the target of the state of the same name. A `gripper`
    is open at `low` and closed at `high`.
    """

    name: str
    meaning: Literal["joint_position", "gripper"]
    unit: str
    low: float
    high: float


@record
class Embodiment:
    """The contract between a robot and a policy. Data sets, runs and exports each carry one."""

    robot: str
    period_s: Positive
    cameras: tuple[Camera, ...]
    state: tuple[Dimension, ...]
    action: tuple[Dimension, ...]

    @property
    def camera_names(self) -> tuple[str, ...]:
        return tuple(camera.name for camera in self.cameras)

    def require_same(self, other: "Embodiment", ours: object, theirs: object) -> None:
        """Refuses any difference in meaning, naming both sides. The order of cameras has no meaning."""
        found = [
            f"{name} is {mine!r} in {ours} but {yours!r} in {theirs}"
            for name, mine, yours in differences(self._by_name(), other._by_name())
        ]
        if found:
            raise InputError("The embodiments differ: " + "; ".join(found))

    def _by_name(self) -> dict[str, object]:
        plain = to_plain(self)
        plain["cameras"] = {camera.name: f"{camera.width}x{camera.height}" for camera in self.cameras}
        return plain | {side: {str(i): item for i, item in enumerate(plain[side])} for side in ("state", "action")}
