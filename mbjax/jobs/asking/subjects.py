"""The objects and places of a scene that a question can name, and where each is in the world and in a picture."""

import collections
import functools
import itertools
import threading
from collections.abc import Sequence
from typing import NamedTuple, get_args

import numpy as np
from jaxtyping import Bool, Float

from mbjax.core.arrays import take
from mbjax.core.episode import Episode
from mbjax.jobs.views import CameraView
from mbjax.sim import poses
from mbjax.sim.assets.asset import Asset
from mbjax.sim.assets.catalog import CATEGORIES
from mbjax.sim.assets.item import Use
from mbjax.sim.assets.things import placed_colliders
from mbjax.sim.assets.toys import TOYS
from mbjax.sim.chores.cast import FLOORS, Cast
from mbjax.sim.kitchens.placements import PLACEMENTS
from mbjax.sim.scenes.arrangement import VARIANTS
from mbjax.sim.scenes.goals import NOTHING
from mbjax.sim.scenes.objects import held_out_categories
from mbjax.sim.scenes.scene import Scene
from mbjax.sim.simulator import Simulator

# A kitchen has one of each. Any other place, door or drawer is one of several, and is called the target one.
ONLY_ONES = {"sink", "bin", "table", "stove", "island", "fridge", "microwave", "dishwasher", "oven"}
# Furniture has nameless ornaments like these, so no question says that there is none or only one.
ORNAMENTS = {"basket", "laptop", "picture frame", "potted plant", "stack of books", "table lamp"}
WALL_M = 0.015  # A place's walls and floor lie within this of its volume.

_building = threading.Lock()


class Region(NamedTuple):
    """A box in the world."""

    pose: poses.Pose
    half_m: Float[np.ndarray, "3"]


class Subject(NamedTuple):
    name: str
    things: tuple[int, ...]  # Its numbers in a segmentation.
    carrier: int  # The prop that it moves with, or `NOTHING`.
    point: Float[np.ndarray, "3"]  # In that prop's frame, or the world's.
    region: Region | None = None  # Of a place, which is also the furniture in there.

    def position(self, prop_poses: Float[np.ndarray, "prop 7"]) -> Float[np.ndarray, "3"]:
        return self.point if self.carrier == NOTHING else poses.apply(prop_poses[self.carrier], self.point)


class Subjects:
    """The task's `roles`, under its `names` for them, the `others` that a name singles out, and what is `absent`.

    A role is None if it cannot be pointed out: a spot on the floor, or one of two that have the same name.
    """

    def __init__(self, simulator: Simulator, episode: Episode, scene: Scene) -> None:
        self._scene, self._first_handle = scene, simulator.filmer.first_subject
        self._first_prop = self._first_handle + len(scene.handles)
        first_fixture = self._first_prop + len(scene.props)
        self._furniture = range(first_fixture, first_fixture + len(scene.fixtures))

        categories, phrases = episode.notes["categories"], episode.notes["phrases"].values()
        self.names = [_plainest(own, category) for own, category in zip(phrases, categories, strict=False)]
        roles: dict[int, Subject] = {slot: self._prop(slot, name) for slot, name in enumerate(self.names)}
        if kitchen := simulator.config.kitchen:
            cast, said = Cast(kitchen), " ".join([episode.instruction, *episode.notes.get("subtasks", ())])
            self.names += cast.names[len(self.names) :]
            for role, placements in kitchen.places.items():  # Only the sentences tell which placement was drawn.
                number, placement = cast.names.index(role), max(placements, key=lambda own: _is_said(own, said))
                self.names[number] = PLACEMENTS[placement].noun
                if placement not in FLOORS:
                    roles[number] = self._place(number, placement)
        self.roles = [roles.get(role) if self.names.count(name) == 1 else None for role, name in enumerate(self.names)]

        clutter = [_built_in_nouns(thing.asset) for thing in scene.decor]
        self.others, self.absent = [], []
        if all(clutter):  # What has no known name could be anything.
            named = [CATEGORIES[name].nouns if name in CATEGORIES else (name,) for name in categories]
            fitting = collections.Counter([*ORNAMENTS, *itertools.chain(*map(_endings, named + clutter))])
            others = list(itertools.starmap(self._prop, enumerate(categories)))[max(len(phrases), len(scene.handles)) :]
            for number, nouns, thing in zip(itertools.count(self._furniture.stop), clutter, scene.decor):
                others.append(Subject(nouns[0], (number,), NOTHING, thing.pose[:3]))
            self.others = [subject for subject in others if fitting[subject.name] == 1]
            self.absent = [name for name in (TOYS if simulator.config.tabletop else _trained()) if not fitting[name]]

    def mask(self, subject: Subject, view: CameraView, row: int) -> Bool[np.ndarray, "height width"]:
        things = view.things[row]
        mask = np.equal.outer(subject.things, things).any(0)
        if region := subject.region:
            v, u = np.nonzero((things >= self._furniture.start) & (things < self._furniture.stop))
            seen = np.linalg.inv(view.intrinsics) @ np.stack([u, v, np.ones_like(u)]) * view.depth_m[row, v, u]
            turn, position = view.world_from_camera[row, :3, :3], view.world_from_camera[row, :3, 3:]
            local = poses.axes(region.pose).T @ (turn @ seen + position - region.pose[:3, None])
            mask[v, u] = (np.abs(local) < region.half_m[:, None] + WALL_M).all(0)
        return mask

    def _prop(self, slot: int, name: str) -> Subject:
        """A door or a drawer is where its handle is."""
        if slot >= len(self._scene.handles):
            return Subject(name, (self._first_prop + slot,), slot, np.zeros(3))
        things, handle = (self._first_prop + slot, self._first_handle + slot), self._scene.handles[slot].asset
        return Subject(f"target {name}", things, slot, handle.bounds.mean(0))

    def _place(self, role: int, placement: str) -> Subject:
        """A container's hollow with any door, or the whole slab of a surface."""
        assert self._scene.goals is not None
        own, kind = take(self._scene.goals.roles, role), PLACEMENTS[placement]
        name, region = kind.noun if placement in ONLY_ONES else f"target {kind.noun}", Region(own.pose, own.half_m)
        if kind.closure:  # A drawer's tray is part of it already.
            return self._prop(role, name)._replace(name=name, region=None if kind.closure == "drawer" else region)
        if not kind.walled:
            boxes, under = placed_colliders(self._scene.fixtures)[0], own.pose[:3] - (0, 0, own.half_m[2] + WALL_M)
            slab = boxes.distances(under[None])[:, 0].argmin()
            region = Region(boxes.pose[slab], boxes.size[slab])
        return Subject(name, (), NOTHING, region.pose[:3], region)


def _is_said(placement: str, text: str) -> bool:
    return f"the {PLACEMENTS[placement].noun}" in text


def _plainest(phrases: Sequence[tuple[str, float]], category: str) -> str:
    """Of the phrases that single an object out, the shortest with its category."""
    return min((phrase for phrase, _ in phrases), key=lambda phrase: (not phrase.endswith(category), len(phrase)))


def _endings(nouns: Sequence[str]) -> set[str]:
    """All that a thing answers to: a frying pan is a pan."""
    return {" ".join(words[first:]) for words in map(str.split, nouns) for first in range(len(words))}


def _built_in_nouns(asset: Asset) -> tuple[str, ...]:
    """Scenes store no names for their clutter, so it is looked up in the catalog by its content."""
    with _building:
        alike = _by_shapes().get(tuple(asset.colliders.shape.tolist()), ())
        return next((CATEGORIES[name].nouns for name in alike if asset.digest in _digests(name)), ())


@functools.cache
def _trained() -> list[str]:
    """A category that is kept for evaluation would only ever be absent, and that is all that a policy would learn."""
    unseen = {name for use in get_args(Use) for name in held_out_categories(use)}
    return [name for name in CATEGORIES if name not in unseen]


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
