"""The files of a data set. docs/formats.md describes them for other readers."""

import dataclasses
import json
from collections.abc import Collection
from typing import Any

import numpy as np
import safetensors.numpy
from etils import epath

from mbjax.core.config import record
from mbjax.core.embodiment import Embodiment
from mbjax.core.episode import Episode
from mbjax.core.statistics import Statistics

VERSION = 2
MANIFEST, INDEX, SHARDS = "manifest.json", "index.safetensors", "shards"
POINTS = "points"  # In a frame record, beside the cameras.


@record
class Bookmark:
    """The last episode that an import has read of its source."""

    part: int
    take: int
    digest: str


@record
class Tally:
    """How many tries a run of episodes took, why the others were dropped, and why scenes were redrawn first."""

    attempted: int = 0
    dropped: dict[str, int]
    redrawn: dict[str, int]
    # The rest is an import's. Blank streams and values beyond their limits are counted in episodes.
    blank: dict[str, int] = dataclasses.field(default_factory=dict)
    beyond_limits: dict[str, int] = dataclasses.field(default_factory=dict)
    idle_steps: int = 0
    bookmark: Bookmark | None = None


@record
class ShardMarker:
    """Written after a shard's records. A shard without one does not exist."""

    lengths: tuple[int, ...]
    digests: tuple[str, ...]
    assets: tuple[str, ...]  # The names of those that this shard is the first to use.
    words: tuple[str, ...]
    tally: Tally  # Of the whole data set, up to this shard's last episode.


@record
class Manifest:
    format_version: int
    embodiment: Embodiment
    has_images: bool
    source: dict[str, Any]  # The settings of the job that wrote the episodes.
    versions: dict[str, str]
    shard_episodes: tuple[int, ...]
    shard_assets: tuple[int, ...]
    tally: Tally
    digest: str
    words: tuple[str, ...]  # Of all instructions, so that a vocabulary takes no pass over the episodes.
    statistics: Statistics


def shard_path(folder: epath.Path, shard: int, suffix: str) -> epath.Path:
    return folder / SHARDS / f"{shard:06d}.{suffix}"


def pack_arrays(arrays: dict[str, np.ndarray]) -> bytes:
    # Safetensors copies an array's memory as it lies, whatever its strides say.
    return safetensors.numpy.save({name: np.asarray(array, order="C") for name, array in arrays.items()})


def pack_episode(episode: Episode) -> bytes:
    arrays = {f"steps/{name}": array for name, array in episode.steps.items()}
    arrays |= {f"scene/{name}": array for name, array in episode.scene.items()}
    texts = {"instruction": episode.instruction, "notes": json.dumps(episode.notes)}
    return pack_arrays(arrays | {name: np.frombuffer(text.encode(), np.uint8) for name, text in texts.items()})


def unpack_episode(packed: bytes, steps: Collection[str] | None = None) -> Episode:
    if steps is None:
        arrays = safetensors.numpy.load(packed)
    else:
        wanted = {"instruction", "notes", *(f"steps/{name}" for name in steps)}
        arrays = {
            name: np.frombuffer(view["data"], _dtype(view["dtype"])).reshape(view["shape"])
            for name, view in safetensors.deserialize(packed)
            if name in wanted
        }

    def under(prefix: str) -> dict[str, np.ndarray]:
        return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}

    instruction, notes = (arrays[name].tobytes().decode() for name in ("instruction", "notes"))
    return Episode(instruction=instruction, steps=under("steps/"), scene=under("scene/"), notes=json.loads(notes))


def pack_frames(jpegs: dict[str, bytes], points: np.ndarray | None = None) -> bytes:
    arrays = {camera: np.frombuffer(jpeg, np.uint8) for camera, jpeg in jpegs.items()}
    return pack_arrays(arrays if points is None else arrays | {POINTS: points})


def _dtype(code: str) -> str:
    """From safetensors' name to NumPy's: F32 is f4."""
    return "bool" if code == "BOOL" else f"{code[0].lower()}{int(code[1:]) // 8}"
