"""A task is data: a phrase, the skills that solve it, and the predicates that judge it."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from jaxlie import SE3
from jaxtyping import Array, Bool

from mbjax.sim.physics.seam import Reading
from mbjax.sim.planning.plan import Move
from mbjax.sim.scenes.scene import TARGET, Scene
from mbjax.sim.tasks import skills

MIN_LIFT_M = 0.01

TaskName = Literal["pick"]
Predicate = Callable[[Scene, Reading], Bool[Array, "*world"]]


class Task(NamedTuple):
    phrase: str  # A format string over the props' names, in the order of their slots.
    solve: Callable[[skills.SkillConfig, SE3], list[Move]]  # Given a grasp of the target.
    stages: tuple[Predicate, ...]  # Steps on the way to success, which is the last of them.


def touched(scene: Scene, reading: Reading) -> Bool[Array, "*world"]:
    return reading.robot_contacts > 0


def lifted(scene: Scene, reading: Reading) -> Bool[Array, "*world"]:
    """MolmoBot's pick rule: the target is above its start, and touches the robot and nothing else."""
    rise_m = reading.configuration.prop_poses[..., TARGET, 2] - scene.props.pose[..., TARGET, 2]
    return (rise_m >= MIN_LIFT_M) & touched(scene, reading) & (reading.other_contacts == 0)


TASKS: dict[TaskName, Task] = {"pick": Task("Pick up the {0}", skills.pick, (touched, lifted))}
