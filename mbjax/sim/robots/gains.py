"""Other gains for a robot's position servos."""

import mujoco


def set_servo(spec: mujoco.MjSpec, joint: str, stiffness: float, damping: float) -> None:
    (servo,) = (item for item in spec.actuators if item.target == joint)
    servo.gainprm[0], servo.biasprm[1:3] = stiffness, (-stiffness, -damping)
