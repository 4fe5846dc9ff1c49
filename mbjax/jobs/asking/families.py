"""The eight families of questions, as in section 7 of SimVLA. Each yields its questions and answers for one moment."""

import functools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from mbjax.core import answers
from mbjax.core.answers import Answer, Family
from mbjax.core.embodiment import Camera
from mbjax.core.episode import Episode
from mbjax.core.language import split_points
from mbjax.jobs.asking.script import Script, is_closed, tools_at
from mbjax.jobs.asking.subjects import Subject, Subjects
from mbjax.jobs.views import CameraView
from mbjax.sim import poses
from mbjax.sim.chores.planar import on_floor, planar
from mbjax.sim.houses.draws import pick
from mbjax.sim.robots.robot import Robot

NEAR_M, NEAR_RAD = 0.02, 0.1
IN_VIEW_SHARE = 0.75  # Of the other objects, which are drawn from those in view. Few of a house's are.

Pairs = Iterator[tuple[str, Answer | str]]


class Footage(NamedTuple):
    """An episode, with its pictures at the steps that are asked about."""

    robot: Robot
    episode: Episode
    script: Script
    subjects: Subjects
    cameras: tuple[Camera, ...]
    views: dict[str, CameraView]
    steps: list[int]
    delay: int
    min_pixels: int


class Moment:
    """One of those steps. Answers are of the state that its pictures show, which an observation delay makes older."""

    def __init__(self, footage: Footage, row: int, rng: np.random.Generator) -> None:
        self.footage, self.row, self.step = footage, row, footage.steps[row]
        self.shown = max(self.step - footage.delay, 0)
        subtasks, subjects = footage.script.subtasks, footage.subjects
        place = next(place for place, subtask in enumerate(subtasks) if self.step in subtask.steps)
        self.subtask, self.later = subtasks[place], subtasks[place + 1 :]
        self.base_from_world = poses.invert(self.state("base_pose"))
        self.front, self.wrists = answers.camera_roles(footage.cameras)

        target = subjects.roles[self.subtask.role]
        others = [*(role for role in subjects.roles if role and role is not target), *subjects.others]
        others = [others[place] for place in rng.permutation(len(others))]
        in_view = (other for other in others if self.box(other, self.front))
        other = (rng.random() < IN_VIEW_SHARE and next(in_view, None)) or next(iter(others), None)
        self.objects = [subject for subject in (target, other) if subject]
        self.absent = pick(rng, subjects.absent or [None])

    def state(self, name: str) -> np.ndarray:
        return self.footage.episode.steps[name][self.shown]

    @property
    def instruction(self) -> str:
        text = " ".join(split_points(self.footage.episode.instruction)[0].split())
        return text if text.endswith((".", "?", "!")) else f"{text}."

    def hand(self, arm: int) -> str:
        return f"{answers.SIDES[arm]} gripper" if len(self.footage.robot.arms) > 1 else "gripper"

    def box(self, subject: Subject, camera: Camera) -> tuple[float, ...] | None:
        """Empty if the camera does not see it, and None if it sees too little of it for a fair question."""
        mask = self.footage.subjects.mask(subject, self.footage.views[camera.name], self.row)
        if camera.lens and mask.any():
            mask = camera.seen(np.repeat(mask[..., None] * np.uint8(255), 3, axis=-1))[..., 0] > 127
        if (pixels := np.count_nonzero(mask)) < self.footage.min_pixels:
            return None if pixels else ()
        rows, columns = np.flatnonzero(mask.any(1)), np.flatnonzero(mask.any(0))
        return tuple((np.array([rows[0], columns[0], rows[-1] + 1, columns[-1] + 1]) / np.tile(mask.shape, 2)).tolist())

    @functools.cached_property
    def boxes(self) -> list[tuple[Subject, dict[Camera, tuple[float, ...] | None]]]:
        return [(own, {camera: self.box(own, camera) for camera in self.footage.cameras}) for own in self.objects]


def planning(now: Moment) -> Pairs:
    if now.subtask.sentence:
        yield f"{now.instruction} What now?", now.subtask.sentence


def sequencing(now: Moment) -> Pairs:
    if now.later and (following := now.later[0].sentence):
        yield f"{now.instruction} What follows: {now.subtask.sentence}", following


def detection(now: Moment) -> Pairs:
    boxes = {subject.name: own[now.front] for subject, own in now.boxes} | ({now.absent: ()} if now.absent else {})
    for name, box in boxes.items():
        if box is not None:
            yield f"Is the {name} in front view?", Answer(answers.SEEN, box) if box else answers.NO


def position(now: Moment) -> Pairs:
    for subject, boxes in now.boxes:
        if any(boxes.values()):
            offset_m = poses.apply(now.base_from_world, subject.position(now.state("prop_poses")))
            yield f"Where is the {subject.name}?", Answer(answers.OFFSET, tuple(offset_m))


def cross_view(now: Moment) -> Pairs:
    for subject, boxes in now.boxes:
        wrists = {side: boxes[camera] for side, camera in now.wrists.items()}
        if (front := boxes[now.front]) and any(wrists.values()) and None not in wrists.values():
            form = " ".join(f"{side} {answers.BOX if box else answers.UNSEEN}" for side, box in wrists.items())
            values = tuple(value for box in wrists.values() for value in box or ())
            yield f"Find the {subject.name} {Answer(answers.BOX, front)} in wrist view.", Answer(form, values)


def reachability(now: Moment) -> Pairs:
    if (parking := now.subtask.parking) is not None:
        move = planar(poses.compose(now.base_from_world, on_floor(parking)))
        answer = _unless_near(move[:2], abs(move[2]), Answer(answers.MOVE_BASE, tuple(move)))
        yield f"Is the base at the {now.footage.subjects.names[now.subtask.role]}?", answer


def graspability(now: Moment) -> Pairs:
    for _, arm, grasp in (reach for reach in now.footage.script.reaches if now.step in reach.steps):
        goal, tool = poses.compose(now.base_from_world, grasp), tools_at(now.footage.episode, now.shown)[arm]
        shift_m, turn = (goal - tool)[:3], poses.compose(goal, poses.invert(tool))[3:]
        turn *= np.copysign(1, turn[0])
        answer = _unless_near(shift_m, 2 * np.arccos(min(turn[0], 1)), Answer(answers.MOVE_GRIPPER, (*shift_m, *turn)))
        yield f"Can the {now.hand(arm)} grasp the {now.footage.subjects.names[now.subtask.role]}?", answer


def gripper(now: Moment) -> Pairs:
    for arm in range(len(now.footage.robot.arms)):
        closed = is_closed(now.footage.robot, now.state("joints"), arm)
        yield f"Is the {now.hand(arm)} closed?", answers.YES if closed else answers.NO


def _unless_near(shift_m: Float[np.ndarray, " axis"], turn_rad: float, correction: Answer) -> Answer | str:
    return answers.YES if np.linalg.norm(shift_m) <= NEAR_M and turn_rad <= NEAR_RAD else correction


ASKERS: dict[Family, Callable[[Moment], Pairs]] = {
    "planning": planning,
    "sequencing": sequencing,
    "detection": detection,
    "position": position,
    "cross_view": cross_view,
    "reachability": reachability,
    "graspability": graspability,
    "gripper": gripper,
}
