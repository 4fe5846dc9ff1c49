"""The objects and places of a scene that a question can name, and where each is in the world and in a picture."""

import collections
import functools
import itertools
import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from mbjax.core.arrays import take
from mbjax.core.episode import Episode
from mbjax.jobs.views import CameraView
from mbjax.sim import poses
from mbjax.sim.assets.asset import Asset
from mbjax.sim.assets.catalog import CATEGORIES
from mbjax.sim.assets.things import placed_colliders
from mbjax.sim.assets.toys import TOYS
from mbjax.sim.chores.cast import Cast
from mbjax.sim.kitchens.placements import PLACEMENTS
from mbjax.sim.scenes.arrangement import VARIANTS
from mbjax.sim.scenes.goals import NOTHING
from mbjax.sim.scenes.scene import Scene
from mbjax.sim.simulator import Simulator

# A kitchen has one of each. It has many drawers, cabinets and counters, so their names single out none.
ONLY_ONES = {"sink", "bin", "table", "stove", "island", "fridge", "microwave", "dishwasher", "oven"}
WALL_M = 0.015  # A place's walls and floor lie within this of its volume.

_building = threading.Lock()


class Subject(NamedTuple):
    name: str
    things: tuple[int, ...]  # Its numbers in a segmentation.
    carrier: int  # The prop that it moves with, or `NOTHING`.
    pose: poses.Pose  # In that prop's frame, or the world's.
    half_m: Float[np.ndarray, "3"] | None = None  # Of a place, which is also the furniture inside this box.

    def position(self, prop_poses: Float[np.ndarray, "prop 7"]) -> Float[np.ndarray, "3"]:
        return self.pose[:3] if self.carrier == NOTHING else poses.apply(prop_poses[self.carrier], self.pose[:3])


class Subjects:
    """The task's `roles` are None where their `names` would fit other things too. The `others` are in no role."""

    def __init__(self, simulator: Simulator, episode: Episode, scene: Scene) -> None:
        first_handle, kitchen = simulator.filmer.first_subject, simulator.config.kitchen
        first_prop = first_handle + len(scene.handles)
        first_fixture = first_prop + len(scene.props)
        self._furniture = range(first_fixture, first_fixture + len(scene.fixtures))

        def prop(slot: int, name: str) -> Subject:
            handle = [first_handle + slot] * (slot < len(scene.handles))
            return Subject(name, (first_prop + slot, *handle), slot, poses.upright())

        categories, phrases = episode.notes["categories"], episode.notes["phrases"].values()
        self.names = [_plainest(own, category) for own, category in zip(phrases, categories, strict=False)]
        self.roles: list[Subject | None] = [
            prop(slot, name) if slot >= len(scene.handles) else None for slot, name in enumerate(self.names)
        ]
        if kitchen and scene.goals:
            cast, said = Cast(kitchen), " ".join([episode.instruction, *episode.notes.get("subtasks", ())])
            extra = len(cast.names) - len(cast.moving)
            self.names, self.roles = self.names + [""] * extra, self.roles + [None] * extra
            for role, placements in kitchen.places.items():
                number = cast.names.index(role)
                placement = max(placements, key=lambda name: f"the {PLACEMENTS[name].noun}" in said)
                self.names[number] = name = PLACEMENTS[placement].noun
                if placement in ONLY_ONES:
                    door = prop(number, name).things if PLACEMENTS[placement].closure else ()
                    self.roles[number] = Subject(name, door, NOTHING, *_extent(scene, number, placement))

        clutter = [_built_in_nouns(thing.asset) for thing in scene.decor]
        self.others, self.absent = [], []
        if all(clutter):  # What has no known name could be anything.
            named = [CATEGORIES[name].nouns if name in CATEGORIES else (name,) for name in categories]
            fitting = collections.Counter(ending for nouns in named + clutter for ending in _endings(nouns))
            others = [prop(slot, name) for slot, name in enumerate(categories)][max(len(phrases), len(scene.handles)) :]
            for number, nouns, thing in zip(itertools.count(self._furniture.stop), clutter, scene.decor):
                others.append(Subject(nouns[0], (number,), NOTHING, thing.pose))
            self.others = [subject for subject in others if fitting[subject.name] == 1]
            self.absent = [name for name in (TOYS if simulator.config.tabletop else CATEGORIES) if not fitting[name]]

    def mask(self, subject: Subject, view: CameraView, row: int) -> Bool[np.ndarray, "height width"]:
        things = view.things[row]
        mask = np.equal.outer(subject.things, things).any(0)
        if subject.half_m is not None:
            v, u = np.nonzero((things >= self._furniture.start) & (things < self._furniture.stop))
            seen = np.linalg.inv(view.intrinsics) @ np.stack([u, v, np.ones_like(u)]) * view.depth_m[row, v, u]
            turn, position = view.world_from_camera[row, :3, :3], view.world_from_camera[row, :3, 3:]
            local = poses.axes(subject.pose).T @ (turn @ seen + position - subject.pose[:3, None])
            mask[v, u] = (np.abs(local) < subject.half_m[:, None] + WALL_M).all(0)
        return mask


def _plainest(phrases: Sequence[tuple[str, float]], category: str) -> str:
    """Of the phrases that single an object out, the shortest with its category."""
    return min((phrase for phrase, _ in phrases), key=lambda phrase: (not phrase.endswith(category), len(phrase)))


def _extent(scene: Scene, role: int, placement: str) -> tuple[poses.Pose, Float[np.ndarray, "3"]]:
    """A container's hollow, or the whole slab of a surface."""
    assert scene.goals is not None
    own = take(scene.goals.roles, role)
    if PLACEMENTS[placement].walled or PLACEMENTS[placement].closure:
        return own.pose, own.half_m
    boxes, under = placed_colliders(scene.fixtures)[0], own.pose[:3] - (0, 0, own.half_m[2] + WALL_M)
    slab = boxes.distances(under[None])[:, 0].argmin()
    return boxes.pose[slab], boxes.size[slab]


def _endings(nouns: Sequence[str]) -> set[str]:
    """All that a thing answers to: a frying pan is a pan."""
    return {" ".join(words[first:]) for words in map(str.split, nouns) for first in range(len(words))}


def _built_in_nouns(asset: Asset) -> tuple[str, ...]:
    """Scenes store no names for their clutter, so it is looked up in the catalog by its content."""
    with _building:
        alike = _by_shapes().get(tuple(asset.colliders.shape.tolist()), ())
        return next((CATEGORIES[name].nouns for name in alike if asset.digest in _digests(name)), ())


@functools.cache
def _by_shapes() -> dict[tuple[int, ...], list[str]]:
    """All variants of a category have the same kinds of collider."""
    names = {}
    for name, category in CATEGORIES.items():
        names.setdefault(tuple(category.build(0).asset.colliders.shape.tolist()), []).append(name)
    return names


@functools.cache
def _digests(category: str) -> set[str]:
    return {CATEGORIES[category].build(variant).asset.digest for variant in range(VARIANTS)}
