"""What the two protocols share: where a request and a reply hold each thing, for one embodiment."""

import abc
from collections.abc import Iterable
from typing import Any, ClassVar

import numpy as np
from jaxtyping import Float

from mbjax.core.embodiment import Camera, Embodiment
from mbjax.core.episode import Frames, Observation
from mbjax.core.errors import InputError
from mbjax.core.images import fit_frame
from mbjax.core.sight import SightConfig
from mbjax.wire.messages import Message

Actions = Float[np.ndarray, "step action"]


class Layout(abc.ABC):
    """`embodiment` says what its messages mean. Each pair of methods has one for either end."""

    stepwise: ClassVar[bool]  # Whether a reply is one action, and the server keeps the chunk.

    def __init__(self, embodiment: Embodiment, sight: SightConfig | None = None) -> None:
        self.embodiment, self.sight = embodiment, sight or SightConfig()

    @abc.abstractmethod
    def write_request(self, observation: Observation) -> Message: ...

    @abc.abstractmethod
    def read_request(self, message: Message) -> Observation: ...

    @abc.abstractmethod
    def write_reply(self, actions: Actions) -> Message: ...

    @abc.abstractmethod
    def read_reply(self, message: Message) -> Actions: ...

    @abc.abstractmethod
    def keys_of(self, camera: str) -> tuple[str, ...]:
        """Those that a camera's picture may come under. The first is the one to send."""

    def read_frame(self, camera: Camera, frame: Any) -> np.ndarray:
        return fit_frame(camera, frame)

    def read_frames(self, message: Message) -> Frames:
        frames = {}
        for camera in self.embodiment.cameras:
            keys = self.keys_of(camera.name)
            if camera.name not in self.sight.optional_cameras or any(key in message for key in keys):
                frames[camera.name] = self.read_frame(camera, entry(message, *keys))
        return frames

    def write_frames(self, frames: Frames) -> Message:
        return {self.keys_of(camera)[0]: frame for camera, frame in frames.items()}


def entry(message: Any, *keys: str) -> Any:
    """What the first of the keys that is there holds."""
    if not isinstance(message, dict):
        raise InputError(f"Expected a map with {keys[0]!r}, but got {type(message).__name__}.")
    for key in keys:
        if key in message:
            return message[key]
    raise InputError(f"The message lacks {' or '.join(map(repr, keys))}. It has {_listed(message)}.")


def numbers(message: Any, key: str, *sizes: int) -> Float[np.ndarray, " value"]:
    """A vector of one of the given sizes."""
    values = np.atleast_1d(as_numbers(key, entry(message, key)))
    if values.shape not in [(size,) for size in sizes]:
        raise InputError(f"{key!r} must have the shape {' or '.join(f'({n},)' for n in sizes)}, not {values.shape}.")
    return values


def as_numbers(key: str, value: Any) -> np.ndarray:
    try:
        if (array := np.asarray(value)).dtype.kind in "biuf":
            return array.astype(np.float64)
    except ValueError:
        pass
    raise InputError(f"{key!r} must hold numbers.")


def text(message: Message, key: str) -> str:
    value = entry(message, key)
    if not isinstance(value, str):
        raise InputError(f"{key!r} must be text, not {type(value).__name__}.")
    return str(value)


def _listed(keys: Iterable[Any]) -> str:
    return ", ".join(repr(key[:60]) for key in list(keys)[:20]) or "nothing"
