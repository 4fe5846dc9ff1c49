"""What every format's reader gives: episodes as their source stores them, before any field has a meaning."""

import dataclasses
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import av
import numpy as np
from etils import epath
from jaxtyping import Float, Int

from mbjax.core.arrays import digest_of
from mbjax.core.embodiment import Embodiment

Picture = bytes | np.ndarray | av.VideoFrame  # An image file's content, RGB pixels, or a decoded frame.
Steps = Int[np.ndarray, " step"]
INSTRUCTION, SUCCESS = "task", "success"  # The fields in which readers put what is not stored under a name.


class Stream(NamedTuple):
    """A camera's pictures. Nothing is decoded until they are read, which any thread may do."""

    read: Callable[[Steps], Iterator[Picture]]  # At some steps, in rising order.
    points: Float[np.ndarray, "step object point 2"] | None = None

    @classmethod
    def of(cls, pictures: Sequence[Picture] | np.ndarray) -> "Stream":
        return cls(lambda steps: (pictures[step] for step in steps))


@dataclasses.dataclass(frozen=True, kw_only=True)
class Take:
    """One episode. Row t of every field belongs to step t, and an action follows the observation of its row."""

    name: str  # Where it is in the source.
    length: int
    numbers: Mapping[str, Float[np.ndarray, "step _column"]]  # NaN where there is none.
    texts: Mapping[str, str]
    streams: Mapping[str, Stream]
    period_s: float | None = None
    unusable: str = "too_short"  # Why it is dropped, if it has no steps.
    last_is_final: bool = False  # The source marks its last step as one that no action followed.
    pointed: str | None = None  # What a point prompt calls the first object that has points.
    extras: Mapping[str, np.ndarray] = dataclasses.field(default_factory=dict)  # Stored under the same names.
    notes: Mapping[str, Any] = dataclasses.field(default_factory=dict)

    @classmethod
    def empty(cls, name: str, cause: str = "too_short") -> "Take":
        return cls(name=name, length=0, numbers={}, texts={}, streams={}, unusable=cause)

    @property
    def digest(self) -> str:
        """Tells it from another take in its place. A verdict may be changed later, so that does not count."""
        return digest_of(self.numbers[name].tobytes() for name in sorted(self.numbers) if name != SUCCESS)


class Layout(NamedTuple):
    """Where a source that carries its own `Embodiment` keeps things."""

    embodiment: Embodiment
    state: str
    action: str
    camera: str  # With {} for a camera's name.
    instruction: str = INSTRUCTION
    success: str | None = None


class Source(Protocol):
    """Its takes lie in numbered parts, each of which can be read without those before it."""

    format: str
    folder: epath.Path
    parts: int
    # A format may not tell these.
    episodes: int | None = None
    name: str | None = None
    robot: str | None = None
    layout: Layout | None = None

    def takes(self, part: int) -> Iterator[Take]: ...

    def files(self, cameras: Collection[str]) -> Iterator[epath.Path]:
        """Those that are known to be needed for some of the streams, without reading them."""
        ...

    def labels(self, field: str) -> Sequence[str]:
        """The source's own names for a field's columns."""
        return ()


def as_columns(rows: Any) -> Float[np.ndarray, "step column"]:
    return np.asarray(rows, np.float64).reshape(len(rows), -1)
