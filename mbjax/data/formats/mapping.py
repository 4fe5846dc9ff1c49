"""Turns takes into episodes, as a field map says."""

import dataclasses
import math
import posixpath
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from mbjax.core.config import suggest
from mbjax.core.embodiment import Camera, Embodiment
from mbjax.core.episode import Episode
from mbjax.core.errors import InputError
from mbjax.core.images import same_shape
from mbjax.core.language import point_tag
from mbjax.data.format import pack_frames
from mbjax.data.formats.field_maps import FieldMap
from mbjax.data.formats.files import damage_named
from mbjax.data.formats.pictures import Size, is_blank, size_of, to_jpegs
from mbjax.data.formats.takes import Steps, Stream, Take
from mbjax.data.formats.values import is_limited, moving_steps, read_value, strays, values_of

SIDES = ("state", "action")
SLACK = 0.01  # The share of its range by which a value may pass its limits before that is counted.
MIN_STEPS = 2
# Of measured limits. A state's set the floor under its normalizing scale, and an action's clip a policy's commands.
MIN_SPANS = (1, 0.001)
RATE_SLACK = 0.02  # Between the source's period and the map's. DROID's 15 Hz passes for 66 ms.


class Mapped(NamedTuple):
    episode: Episode
    frames: list[bytes]
    blank: list[str]
    beyond_limits: list[str]
    idle_steps: int


def misfits(field_map: FieldMap, take: Take) -> Iterator[str]:
    """Whatever the map reads that the take does not have."""
    if take.period_s and abs(take.period_s / field_map.period_s - 1) > RATE_SLACK:
        yield f"a step every {take.period_s:.4g} s, and not every {field_map.period_s:.4g} s."
    for camera in field_map.cameras.values():
        for field in set(camera.field) - set(take.streams):
            yield f"no pictures called {field!r}. {suggest(field, take.streams)}"
    groups = set(map(posixpath.dirname, take.numbers)) - {""}  # Only a member of one may be absent altogether.
    for columns in (*field_map.state, *field_map.action):
        if columns.field in take.numbers:
            if (last := columns.column + len(columns.name) - 1) >= (width := take.numbers[columns.field].shape[1]):
                yield f"{width} columns in {columns.field!r}, so none with the number {last}."
        elif columns.absent is None or posixpath.dirname(columns.field) not in groups:
            yield f"no numbers called {columns.field!r}. {suggest(columns.field, take.numbers)}"
    for field in set(field_map.instruction or ()) - set(take.texts):
        yield f"no text called {field!r}. {suggest(field, take.texts)}"
    if success := field_map.success:
        kind, known = ("numbers", take.numbers) if success.contains is None else ("text", take.texts)
        if success.field not in known:
            yield f"no {kind} called {success.field!r}. {suggest(success.field, known)}"


class Mapper:
    """Sizes that neither `size` nor the map gives are those in `first`, and such limits those of a `known` robot."""

    def __init__(self, field_map: FieldMap, first: Take, size: Size | None, known: Embodiment | None) -> None:
        self.map = field_map
        self._require_fit(first)
        self._values = {
            side: [value for own in getattr(field_map, side) for value in values_of(own, getattr(known, side, ()))]
            for side in SIDES
        }
        cameras = []
        for name, camera in field_map.cameras.items():
            width, height = size or camera.size or first_size(first, camera.field[0])
            own = (size or camera.size) and first_size(first, camera.field[0])
            real = camera.real_size or (own if own and not same_shape(own, (width, height)) else None)
            cameras.append(Camera(name=name, width=width, height=height, lens=camera.lens, real_size=real))
        state, action = (tuple(value.dimension for value in self._values[side]) for side in SIDES)
        self.embodiment = Embodiment(
            robot=field_map.robot, period_s=field_map.period_s, cameras=tuple(cameras), state=state, action=action
        )

    def __call__(self, take: Take, number: int, failures: bool) -> Mapped | str:
        """The source's take of that number as an episode, or the cause for which it is dropped."""
        steps = np.arange(self.map.skip_first, take.length - (take.last_is_final and not self.map.keep_last))
        if len(steps) < MIN_STEPS:
            return take.unusable
        self._require_fit(take)
        texts = (take.texts[field].strip() for field in self.map.instruction or ())
        if not (instruction := next(filter(None, texts), self.map.default_instruction)):
            return "no_instruction"
        notes = {"source": take.name, **take.notes} | ({"success": self._verdict(take)} if self.map.success else {})
        if self.map.success and not notes["success"] and not failures:
            return "no_verdict" if notes["success"] is None else "failed"
        rows = {
            side: np.column_stack([read_value(take, value)[steps] for value in self._values[side]]) for side in SIDES
        }
        if not np.isfinite(both := np.hstack(list(rows.values()))).all():
            return "not_finite"
        dimensions = self.embodiment.state + self.embodiment.action
        moving = moving_steps(self.map.idle, both, dimensions) if self.map.idle else np.ones(len(steps), bool)
        if len(steps := steps[moving]) < MIN_STEPS:
            return "idle"
        arrays = {name: own[steps] for name, own in take.extras.items()} | {side: rows[side][moving] for side in SIDES}
        streams = [take.streams[own.field[number % len(own.field)]] for own in self.map.cameras.values()]
        jpegs = self._film(take, streams, steps)
        with damage_named(f"A picture of {take.name}"):
            blank = [name for name, own in jpegs.items() if is_blank(own)]
        points = [None] * len(steps)
        # A blank camera may yet be left out, and then the cameras' points would not line up.
        if len(known := [own.points[steps] for own in streams if own.points is not None]) == len(streams) and not blank:
            points = np.stack(known, 1)
            notes |= self._point_prompt(take.pointed, points[0])
        shots = (dict(zip(jpegs, shot, strict=True)) for shot in zip(*jpegs.values(), strict=True))
        frames = list(map(pack_frames, shots, points))
        episode = Episode(instruction=instruction, steps=arrays | {"source_step": steps}, notes=notes)
        beyond = [
            f"{side} {item.name}"
            for side in SIDES
            for item, own in zip(getattr(self.embodiment, side), arrays[side].T, strict=True)
            if is_limited(item) and strays(own, item.low, item.high, SLACK)
        ]
        return Mapped(episode, frames, blank, beyond, int((~moving).sum()))

    def with_limits(self, episodes: Iterable[Episode]) -> Embodiment:
        """Limits that nothing has given become the least and the greatest value in the episodes."""
        own = self.embodiment
        if all(map(is_limited, own.state + own.action)):
            return own
        low, high = math.inf, -math.inf
        for episode in episodes:
            rows = np.hstack([episode.steps[side] for side in SIDES]).astype(np.float64)
            low, high = np.minimum(low, rows.min(0)), np.maximum(high, rows.max(0))
        margin = np.maximum(np.repeat(MIN_SPANS, [len(own.state), len(own.action)]) - (high - low), 0) / 2
        found = tuple(
            item if is_limited(item) else dataclasses.replace(item, low=least, high=most)
            for item, least, most in zip(own.state + own.action, low - margin, high + margin, strict=True)
        )
        return dataclasses.replace(own, state=found[: len(own.state)], action=found[len(own.state) :])

    def _require_fit(self, take: Take) -> None:
        for misfit in misfits(self.map, take):
            raise InputError(f"The field map does not fit {take.name}, which has {misfit}")

    def _verdict(self, take: Take) -> bool | None:
        assert self.map.success
        if (wanted := self.map.success.contains) is not None:
            return wanted in take.texts[self.map.success.field]
        last = take.numbers[self.map.success.field][-1, 0]
        return None if np.isnan(last) else bool(last > 0)

    def _film(self, take: Take, streams: Sequence[Stream], steps: Steps) -> dict[str, list[bytes]]:
        jpegs = {}
        for camera, stream in zip(self.embodiment.cameras, streams, strict=True):
            with damage_named(f"The camera {camera.name!r} of {take.name}"):
                jpegs[camera.name] = to_jpegs(stream.read(steps), (camera.width, camera.height), self.map.jpeg)
        return jpegs

    def _point_prompt(self, name: str | None, points: Float[np.ndarray, "camera object point 2"]) -> dict[str, str]:
        """For a pixel of the target in the first fisheye picture, as simulated doors and drawers have."""
        for camera, own in zip(self.embodiment.cameras, points, strict=True):
            seen = camera.seen_points(own[0])
            if name and camera.lens and len(seen := seen[np.isfinite(seen).all(axis=1)]):
                return {"point_prompt": point_tag(name, seen[0].tolist())}
        return {}


def first_size(take: Take, field: str) -> Size:
    """From a picture, since a source's own description may be wrong."""
    with damage_named(f"{field!r} of {take.name}"):
        (picture,) = take.streams[field].read(np.arange(1))
        return size_of(picture)
