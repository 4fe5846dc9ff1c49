"""What the expert was doing at each step of an episode: its subtasks, and where its base and its hands were bound."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from mbjax.core.episode import Episode
from mbjax.sim import poses
from mbjax.sim.chores.cast import Cast
from mbjax.sim.chores.planar import planar
from mbjax.sim.kitchens.config import KitchenConfig
from mbjax.sim.planning.plan import Phase
from mbjax.sim.robots.robot import Robot
from mbjax.sim.scenes.scene import PARTNER, TARGET

CLOSED_M = 0.002  # From fully open.
UNSCRIPTED_SPANS = 4  # An episode without subtasks is cut into so many equal parts.
# The subtasks of a task that is not a chore, each with the role that it is about.
SENTENCES = {
    ("Reach for the {target}.", TARGET): (Phase.PREGRASP, Phase.GRASP),
    ("Grasp the {target}.", TARGET): (Phase.CLOSE,),
    ("Lift the {target}.", TARGET): (Phase.LIFT,),
    ("Open the {target}.", TARGET): (Phase.ARTICULATE,),
    ("Carry the {target} to the {partner}.", PARTNER): (Phase.PREPLACE, Phase.PLACE),
    ("Let go of the {target}.", TARGET): (Phase.OPEN,),
    ("Move away.", TARGET): (Phase.RETREAT, Phase.HOME, Phase.IDLE),
}


class Subtask(NamedTuple):
    steps: range
    role: int  # The one that it is about.
    sentence: str | None = None  # None in a policy's own episode.
    parking: Float[np.ndarray, "3"] | None = None  # The x, y and yaw that a driving base is bound for.


class Reach(NamedTuple):
    """An open hand's way to a grasp that held."""

    steps: range
    arm: int
    grasp: poses.Pose


class Script(NamedTuple):
    subtasks: list[Subtask]
    reaches: list[Reach]

    @classmethod
    def of(cls, robot: Robot, kitchen: KitchenConfig | None, episode: Episode, names: Sequence[str]) -> "Script":
        if "grasp_pose" not in episode.steps:
            parts = runs(np.arange(len(episode)) * UNSCRIPTED_SPANS // len(episode))
            return cls([Subtask(steps, TARGET) for steps in parts], [])
        reaches = _reaches(robot, episode)
        return cls(_of_chore(kitchen, episode) if kitchen else _of_phases(robot, episode, names, reaches), reaches)

    def sample(self, rng: np.random.Generator, count: int) -> list[int]:
        """So many steps of each subtask and of each reach: its last, and one from each equal part of the rest."""
        chosen = set()
        for steps in dict.fromkeys(part.steps for part in (*self.subtasks, *self.reaches)):
            parts = np.array_split(steps[:-1], count - 1) if count > 1 else ()
            chosen |= {steps[-1], *(int(rng.choice(part)) for part in parts if len(part))}
        return sorted(chosen)


def runs(labels: np.ndarray) -> list[range]:
    """The stretches over which the label stays the same."""
    edges = [0, *(1 + np.flatnonzero(labels[1:] != labels[:-1])).tolist(), len(labels)]
    return list(itertools.starmap(range, itertools.pairwise(edges)))


def is_closed(robot: Robot, joints: Float[np.ndarray, " joint"], arm: int) -> bool:
    return bool(joints[robot.strokes_m[arm] > 0].max() > CLOSED_M)


def tools_at(episode: Episode, step: int) -> Float[np.ndarray, "arm 7"]:
    """In the base's frame."""
    return episode.steps["tool_pose"][step].reshape(-1, 7)


def _of_chore(kitchen: KitchenConfig, episode: Episode) -> list[Subtask]:
    roles, subtasks = Cast(kitchen).names, []
    for steps in runs(numbers := episode.steps["subtask"]):
        call, sentence = kitchen.chore.steps[numbers[steps[0]]], episode.notes["subtasks"][numbers[steps[0]]]
        parking = episode.steps["base_goal"][steps[-1]] if call.skill == "navigate" else None
        subtasks.append(Subtask(steps, roles.index(call.target), sentence, parking))
    return subtasks


def _of_phases(robot: Robot, episode: Episode, names: Sequence[str], reaches: Sequence[Reach]) -> list[Subtask]:
    """A mobile robot drives as it reaches, so its base is bound for where it stands when the hand gets there."""
    kinds, subtasks = list(SENTENCES), []
    numbers = np.argmax([np.isin(episode.steps["phase"], phases) for phases in SENTENCES.values()], axis=0)
    for steps in runs(numbers):
        (sentence, role), drives = kinds[numbers[steps[0]]], robot.mobile and steps in (own.steps for own in reaches)
        parking = planar(episode.steps["base_pose"][steps[-1]]) if drives else None
        subtasks.append(
            Subtask(steps, min(role, len(names) - 1), sentence.format(target=names[0], partner=names[-1]), parking)
        )
    return subtasks


def _reaches(robot: Robot, episode: Episode) -> list[Reach]:
    phases, retries, reaches = episode.steps["phase"], episode.steps["retries"], []
    reaching = np.isin(phases, (Phase.PREGRASP, Phase.GRASP))
    tries = [steps for steps in runs(reaching * (1 + retries)) if reaching[steps[0]] and steps.stop < len(episode)]
    for steps, following in itertools.pairwise([*tries, range(len(episode))[-1:]]):
        grasp, base = (episode.steps[name][steps[-1]] for name in ("grasp_pose", "base_pose"))
        hands = poses.apply(base, tools_at(episode, steps[-1])[:, :3])
        arm = int(np.linalg.norm(hands - grasp[:3], axis=1).argmin())
        held = phases[steps.stop] == Phase.CLOSE and retries[following[0]] == retries[steps[-1]]
        if held and not is_closed(robot, episode.steps["joints"][steps[-1]], arm):  # Fists that squeeze do not grasp.
            reaches.append(Reach(steps, arm, grasp))
    return reaches
