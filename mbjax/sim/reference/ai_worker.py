"""The maker's model of the AI Worker, made to follow the commands that ours does."""

import mujoco

from mbjax.sim.reference.makers import BASE_JOINTS, Counterpart, Maker, copy_servo, model_path, on_planar_joints
from mbjax.sim.robots.robot import Robot

PREFIX = "ai_worker/"  # Before each of the maker's names.
WHEELS = ("left_wheel", "right_wheel", "rear_wheel")
WHEEL_RADIUS_M = 0.08
LINKS = {"head_2": f"{PREFIX}head_link2", "left_hand": f"{PREFIX}arm_l_link7", "right_hand": f"{PREFIX}arm_r_link7"}


def ai_worker(robot: Robot) -> Maker:
    """The maker's `ffw_sg2.xml`, with only these changes.

    - The base stands on the floor, on two slides and a hinge in place of its free joint. They have our servos.
    - The wheels are fixed, and 10 mm smaller so that they clear the floor.
    """
    theirs = mujoco.MjSpec.from_file(str(model_path("ai_worker", "ffw_sg2")))
    theirs.delete(theirs.joint("floating_base"))
    theirs.body("base_link").pos = (0, 0, 0)
    for wheel in WHEELS:
        theirs.body(f"{wheel}_drive").geoms[1].size[0] = WHEEL_RADIUS_M
        for name in (f"{wheel}_steer", f"{wheel}_drive"):
            theirs.delete(theirs.actuator(name))
            theirs.delete(theirs.joint(f"{name}_joint"))
    spec = on_planar_joints(robot, theirs, "base_link", PREFIX)
    for name in BASE_JOINTS:
        copy_servo(robot.model, robot.joint_names.index(name), spec, PREFIX + name)

    names = {name: name for name in BASE_JOINTS} | {
        "lift": "lift_joint",
        "head_1": "head_joint1",
        "head_2": "head_joint2",
    }
    joints = {ours: Counterpart(PREFIX + name) for ours, name in names.items()}
    for side, arm in zip("lr", robot.arms, strict=True):
        joints |= {ours: Counterpart(f"{PREFIX}arm_{side}_joint{i + 1}") for i, ours in enumerate(arm.joints)}
        driver = spec.joint(f"{PREFIX}gripper_{side}_joint1")
        joints |= dict.fromkeys(arm.fingers, Counterpart(driver.name, driver.range[1] / robot.strokes_m.max()))
    driven = {item.name: item._replace(name=ours) for ours, item in joints.items()}
    servos = tuple(driven[servo.target] for servo in spec.actuators)
    return Maker(spec, tuple(joints[name] for name in robot.joint_names), servos, LINKS)
