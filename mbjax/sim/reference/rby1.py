"""The maker's model of the RB-Y1, made to follow the commands that ours does."""

import mujoco

from mbjax.sim.reference.makers import BASE_JOINTS, Counterpart, Maker, copy_servo, model_path, on_planar_joints
from mbjax.sim.robots.robot import Robot

PREFIX = "rby1/"  # Before each of the maker's names.
STROKE_M = 0.05
WHEELS = ("wheel_fr", "wheel_fl", "wheel_rr", "wheel_rl")


def _arm(side: str) -> tuple[Counterpart, ...]:
    # The maker's fingers are closed at 0, and open in opposite senses.
    return (
        *(Counterpart(f"{PREFIX}{side}_arm_{i}") for i in range(7)),
        Counterpart(f"{PREFIX}gripper_finger_{side[0]}1", 1.0, -STROKE_M),
        Counterpart(f"{PREFIX}gripper_finger_{side[0]}2", -1.0, STROKE_M),
    )


# In the order of our joints, which is also that of the reference model's servos but not that of its joints.
JOINTS = (
    *(Counterpart(PREFIX + name) for name in BASE_JOINTS),
    *(Counterpart(f"{PREFIX}torso_{i}") for i in range(6)),
    *_arm("left"),
    *_arm("right"),
    *(Counterpart(f"{PREFIX}head_{i}") for i in range(2)),
)
# The maker's body for each of our links that carries a camera.
LINKS = {"head_1": f"{PREFIX}link_head_2", "left_hand": f"{PREFIX}EE_BODY_L", "right_hand": f"{PREFIX}EE_BODY_R"}


def rby1(robot: Robot) -> Maker:
    """The maker's `model_v1.2.xml`, with only these changes.

    - The base hangs from a root with no joint, on two slides and a hinge in place of its free joint.
    - The wheels are fixed and touch nothing. They lie within the base's skirt, which does collide.
    - Position servos replace the torque motors, and drive the fingers too. Their gains and force limits, and each
      joint's armature and damping, are those of our model.
    - `ee_finger_l1` gets the half turn without which the left hand never opens.
    - The integrator is implicitfast, with elliptic cones, an `impratio` of 10 and MuJoCo's default solver.
    - The floor, the sky and the light are left out.

    Contacts are the maker's: the meshes touch geoms with the default `conaffinity`, and never each other.
    """
    ours, theirs = robot.model, mujoco.MjSpec.from_file(str(model_path("rby1", "model_v1.2")))
    for item in (
        *theirs.actuators,
        theirs.material("plane"),
        *theirs.textures,
        *map(theirs.joint, ("world_j", *WHEELS)),
    ):
        theirs.delete(item)
    for wheel in WHEELS:
        for geom in theirs.body(f"{wheel}_link").geoms:
            geom.contype = 0
    theirs.body("ee_finger_l1").quat = (0, 0, 0, 1)

    spec = on_planar_joints(robot, theirs, "base", PREFIX)
    for number, counterpart in enumerate(JOINTS):
        copy_servo(ours, number, spec, counterpart.name)
    servos = tuple(item._replace(name=name) for item, name in zip(JOINTS, robot.joint_names, strict=True))
    return Maker(spec, JOINTS, servos, LINKS)
