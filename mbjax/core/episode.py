"""What a policy sees, and what a demonstration holds."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int, UInt8

from mbjax.core.numeric import AnyArray

Frames = Mapping[str, UInt8[AnyArray, "*batch height width 3"]]  # By camera.
Term = Literal["action", "fast", "answer", "point"]  # Of a loss.
NO_TOKEN = -1
POINT_COUNT = 10  # The pixels that are stored of each object in each frame.


class Observation(NamedTuple):
    """All that a policy may know: of one robot, or of a batch of them with one instruction each.

    Only some policies read the last two fields, and `policy.history()` fills them in.
    """

    images: Frames
    state: Float[AnyArray, "*batch state"]
    instruction: str | Sequence[str]
    past: Sequence[Frames] | None = None  # A frame gap apart, the oldest first. There are none at an episode's start.
    first: Frames | None = None  # Those in which the instruction's points lie.


@dataclasses.dataclass(frozen=True, kw_only=True)
class Episode:
    """One demonstration. Action t follows observation t.

    `steps` holds arrays with a row per step: `state` and `action` always, and whatever else the source knows.
    `scene` holds what a simulator needs to run the episode again, and `notes` whatever else is known, as JSON.
    """

    instruction: str
    steps: dict[str, np.ndarray]
    scene: dict[str, np.ndarray] = dataclasses.field(default_factory=dict)
    notes: dict[str, Any] = dataclasses.field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.steps["action"])


class Prompt(NamedTuple):
    """Instructions as padded tokens, with places for the pictures' tokens among them."""

    ids: Int[AnyArray, "batch token"]
    inserts: Int[AnyArray, "batch token"]  # Which token of the pictures and points stands here, or -1 for a word.
    present: Bool[AnyArray, "batch token"]
    pictured: Bool[AnyArray, "batch token"]  # A picture's own tokens, and the marks around them.
    seen: Bool[AnyArray, "batch slot"]
    points: Float[AnyArray, "batch point 2"]  # NaN where there is none.

    def padded(self, length: int) -> "Prompt":
        if length == self.ids.shape[1]:
            return self
        margins, fills = (
            ((0, 0), (0, length - self.ids.shape[1])),
            {"ids": 0, "inserts": -1, "present": 0, "pictured": 0},
        )
        return self._replace(
            **{name: np.pad(getattr(self, name), margins, constant_values=fills[name]) for name in fills}
        )


class Inputs(NamedTuple):
    """A batch of observations as a pytree."""

    images: tuple[AnyArray, ...]  # For each slot, uint8 frames of its camera's size.
    state: Float[AnyArray, "batch state"]
    prompt: Prompt


class Batch(NamedTuple):
    """Training examples. A chunk's rows past the end of its episode are not `valid`, nor are any of a question's."""

    inputs: Inputs
    actions: Float[AnyArray, "batch horizon action"]
    valid: Bool[AnyArray, "batch horizon"]
    sources: Bool[AnyArray, "batch source"] | None = None  # Which data set each example is from, if there are several.
    said: Int[AnyArray, "batch token"] | None = None  # A question's answer, or the chunk's tokens, and then `NO_TOKEN`.
    points: Float[AnyArray, "batch slot point 2"] | None = None  # Pixels of the target, or NaN. 0 to 1.

    @property
    def counted(self) -> dict[Term, AnyArray]:
        """The elements over which each term of the loss is a mean."""
        acting = self.valid[:, :1]
        masks: dict[Term, AnyArray] = {"action": self.valid}
        if self.said is not None:
            masks |= {"fast": (self.said != NO_TOKEN) & acting, "answer": (self.said != NO_TOKEN) & ~acting}
        return masks if self.points is None else masks | {"point": self.inputs.prompt.seen & acting}
