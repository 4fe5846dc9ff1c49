"""The FR3 and the RB-Y1 as the simulator describes them, for a released policy or a client, which run without it."""

from mbjax.core.embodiment import Camera, Dimension, Embodiment, Meaning
from mbjax.core.fisheye import Fisheye

FR3_CLOSED_RAD, FR3_CLOSED_COUNT = 0.824033, 255


def _dimensions(meaning: Meaning, unit: str, limits: dict[str, tuple[float, float]]) -> tuple[Dimension, ...]:
    return tuple(Dimension(name=name, meaning=meaning, unit=unit, low=a, high=b) for name, (a, b) in limits.items())


def _joints(prefix: str, first: int, *limits: tuple[float, float]) -> tuple[Dimension, ...]:
    return _dimensions("joint_position", "rad", {f"{prefix}{i}": own for i, own in enumerate(limits, first)})


def fr3(width: int, height: int) -> Embodiment:
    joints = _joints(
        "joint",
        1,
        *((-2.7437, 2.7437), (-1.7837, 1.7837), (-2.9007, 2.9007), (-3.0421, -0.1518)),
        *((-2.8065, 2.8065), (0.5445, 4.5169), (-3.0159, 3.0159)),
    )
    return Embodiment(
        robot="fr3",
        period_s=0.066,
        cameras=tuple(Camera(name=name, width=width, height=height) for name in ("outside", "wrist")),
        state=joints + _dimensions("gripper", "rad", {"gripper": (0.003, FR3_CLOSED_RAD)}),
        action=joints + _dimensions("gripper", "count", {"gripper": (0, FR3_CLOSED_COUNT)}),
    )


def rby1() -> Embodiment:
    def deltas(joints: tuple[Dimension, ...]) -> tuple[Dimension, ...]:
        return sum((_dimensions("joint_delta", item.unit, {item.name: (-0.05, 0.05)}) for item in joints), ())

    state = _dimensions("joint_position", "m", {"base_x": (-4, 4), "base_y": (-4, 4)})
    state += _dimensions("joint_position", "rad", {"base_yaw": (-6.283185, 6.283185)})
    action, turn = deltas(state), (-3.14159, 3.14159)
    for side, shoulder in (("left", (-0.017453, 3.14159)), ("right", (-3.14159, 0.017453))):
        wrist = (-6.28319, 6.28319), (-1.74533, 2.00713), (-2.96706, 2.96706)
        arm = _joints(f"{side}_arm_", 0, turn, shoulder, turn, (-2.61799, 0.017453), *wrist)
        state += arm + _dimensions("gripper", "m", {f"{side}_gripper": (-0.05, 0)})
        action += deltas(arm) + _dimensions("gripper", "count", {f"{side}_gripper": (-100, 100)})
    lenses = {"right_wrist": None, "head": Fisheye(), "left_wrist": None}
    return Embodiment(
        robot="rby1",
        period_s=0.1,
        cameras=tuple(Camera(name=name, width=1024, height=576, lens=lens) for name, lens in lenses.items()),
        state=state + _joints("torso_", 1, (-0.523599, 1.5708), (-2.61799, 1.5708), (-0.785398, 1.5708)),
        action=action + _joints("torso_", 1, (0, 0.738)),
    )
