"""Reads MolmoBot-Data: folders of houses, or the archives that hold them. Archives are unpacked in memory only."""

import functools
import io
import json
import pathlib
import posixpath
import re
import tarfile
from collections.abc import Callable, Collection, Iterator
from typing import IO, Any

import av
import h5py
import numpy as np
import zstandard
from etils import epath
from jaxtyping import Float

from mbjax.core.errors import InputError
from mbjax.data.formats.files import damage_named, reading
from mbjax.data.formats.pictures import frames_numbered
from mbjax.data.formats.takes import INSTRUCTION, Source, Steps, Stream, Take

TABLE = re.compile(r"trajectories.*\.h5")
PART = re.compile(rf"{TABLE.pattern}|[^.].*\.tar(\.zst)?")
DEPTH = 5  # Houses lie under config, part and split.
SPLITS = ("train", "val", "test")
MAX_HOUSE_BYTES = 16 * 10**9
# A task type's instruction templates, and the names under which its target's and its partner's phrases may be.
TARGET, PARTNER = ("pickup_obj_name", "pickup_name"), ("place_name", "place_receptacle")
WORDINGS = {
    "pick": ("pick", {"target": TARGET}),
    "open": ("open", {"target": TARGET}),
    "pick_and_place": ("place", {"target": TARGET, "receptacle": PARTNER}),
    "pick_and_place_next_to": ("next_to", {"target": TARGET, "reference": PARTNER}),
}
HANDLES = {"open": "handle", "door_open": "door handle"}  # By task type, for point prompts.
POINTED = ("handle", "pickup", "place")  # In the names of the objects that have points, with the target's first.

Frames = Callable[[str, int, Steps], Iterator[av.VideoFrame]]  # From a video of a name and a length, at some steps.


def open_molmobot(path: epath.Path, split: str | None) -> Source | None:
    """Of a folder, only the nearest level that has any such files, so that an archive and its copy count once."""
    if PART.fullmatch(path.name) and path.exists() and not path.is_dir():
        return MolmoBot(path.parent, [path])
    levels = (path.glob("*/" * depth + "*") for depth in range(DEPTH))
    found = next(filter(None, (sorted(file for file in own if PART.fullmatch(file.name)) for own in levels)), [])
    others = {f"{other}{end}" for other in SPLITS if other != (split or "train") for end in ("", "_shards")}
    files = [file for file in found if others.isdisjoint(file.relative_to(path).parts)]
    if found and (not files or (split and split not in SPLITS)):
        raise InputError(f"{path} has no split {split or 'train'!r}.")
    return MolmoBot(path, files) if files else None


class MolmoBot(Source):
    """A part is an HDF5 file or an archive. Fields are named as `qpos/arm` and `joint_pos/gripper` are."""

    format = "MolmoBot-Data"

    def __init__(self, folder: epath.Path, files: list[epath.Path]) -> None:
        self.folder, self._files, self.parts = folder, files, len(files)

    def files(self, cameras: Collection[str]) -> Iterator[epath.Path]:
        return iter(self._files)

    def takes(self, part: int) -> Iterator[Take]:
        name = str((path := self._files[part]).relative_to(self.folder))
        with reading(path) as file, open(file, "rb") as stream:
            if path.suffix == ".h5":
                yield from _takes(name, stream, functools.partial(_frames_beside, path))
            elif path.suffix == ".zst":
                yield from _archived_takes(path, name, stream)
            else:
                with tarfile.open(fileobj=stream, mode="r:") as shard:
                    for member in shard.getmembers():
                        if member.name.endswith(".tar.zst") and (inner := shard.extractfile(member)):
                            yield from _archived_takes(path / member.name, f"{name}/{member.name}", inner)
                    _require_end(shard.offset, file)


def _require_end(offset: int, file: pathlib.Path) -> None:
    """`tarfile` takes an archive that is cut between two members for a whole one."""
    with open(file, "rb") as stream:
        stream.seek(offset)
        if stream.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise ValueError("the archive has no end")


def _archived_takes(where: epath.Path, name: str, stream: IO[bytes]) -> Iterator[Take]:
    members, size = {}, 0
    with damage_named(where), zstandard.ZstdDecompressor().stream_reader(stream, closefd=False) as plain:
        with tarfile.open(fileobj=plain, mode="r|", bufsize=tarfile.BLOCKSIZE) as archive:
            for member in archive:
                if (size := size + member.size) > MAX_HOUSE_BYTES:
                    raise InputError(f"{where} holds over {MAX_HOUSE_BYTES / 1e9:.0f} GB. Unpack it first.")
                if member.isfile() and (file := archive.extractfile(member)):
                    members[posixpath.normpath(member.name)] = file.read()
        if not plain.read(tarfile.BLOCKSIZE):
            raise ValueError("the archive has no end")

    def frames(folder: str, video: str, count: int, steps: Steps) -> Iterator[av.VideoFrame]:
        if (video := posixpath.join(folder, video)) not in members:
            raise InputError(f"{where / video} is missing.")
        with damage_named(where / video):
            yield from frames_numbered(io.BytesIO(members[video]), steps, count)

    for member in sorted(member for member in members if TABLE.fullmatch(posixpath.basename(member))):
        with damage_named(where / member):
            beside = functools.partial(frames, posixpath.dirname(member))
            yield from _takes(f"{name}/{member}", io.BytesIO(members[member]), beside)


def _frames_beside(path: epath.Path, video: str, count: int, steps: Steps) -> Iterator[av.VideoFrame]:
    with reading(path.parent / video) as file:
        yield from frames_numbered(str(file), steps, count)


def _takes(name: str, stream: IO[bytes], frames: Frames) -> Iterator[Take]:
    with h5py.File(stream) as file:
        valid = file["valid_traj_mask"][:] if "valid_traj_mask" in file else None
        batch = posixpath.basename(name).removeprefix("trajectories").removesuffix(".h5")
        for number in sorted(int(key[5:]) for key in file if re.fullmatch(r"traj_\d+", key)):
            where = f"traj_{number} in {name}"
            if valid is not None and not valid[number]:
                yield Take.empty(where, "marked_invalid")
            else:
                yield _take(where, file[f"traj_{number}"], f"episode_{number:08d}_{{}}{batch}.mp4", frames)


def _take(name: str, group: h5py.Group, video_pattern: str, frames: Frames) -> Take:
    """Action row i led to state row i. Row 0 is a dummy, and the last row is the mark that the episode is done."""
    if (length := (count := len(group["obs/agent/qpos"])) - 2) < 1:
        return Take.empty(name)
    numbers = _groups("qpos", group["obs/agent/qpos"][:length])
    for kind in sorted({"joint_pos", "joint_pos_rel", "ee_pose", "ee_twist"} & set(group["actions"])):
        own = _groups(kind, group["actions"][kind][1 : length + 1])
        numbers |= {field: _carried(rows) for field, rows in own.items()} if kind in ("joint_pos", "ee_pose") else own
    scene = json.loads(_text(group["obs_scene"][()]))  # Its `frozen_config` is a pickle, which stays a string.
    videos = {camera: video_pattern.format(camera) for camera in group.get("obs/sensor_param", ())}
    videos |= {camera: posixpath.basename(_text(own[()])) for camera, own in group.get("obs/sensor_data", {}).items()}
    streams = {
        camera: Stream(functools.partial(frames, video, count), _points(group, camera))
        for camera, video in videos.items()
    }
    arrays = {"phase": "obs/extra/policy_phase", "retries": "obs/extra/policy_num_retries"}
    return Take(
        name=name,
        length=length,
        numbers=numbers,
        texts={INSTRUCTION: scene.get("task_description", "")},
        streams=streams,
        period_s=scene["policy_dt_ms"] / 1000 if "policy_dt_ms" in scene else None,
        extras={own: np.ravel(group[path][:length]) for own, path in arrays.items() if path in group},
        notes=_notes(scene),
        pointed=HANDLES.get(scene.get("task_type")),
    )


def _text(stored: Any) -> str:
    return bytes(stored).rstrip(b"\0").decode()


def _groups(kind: str, rows: np.ndarray) -> dict[str, Float[np.ndarray, "step _column"]]:
    """Each move group's values, with NaN in the rows that leave it out."""
    found = {}
    for step, row in enumerate(rows):
        for group, values in (json.loads(_text(row) or "{}") or {}).items():
            if (values := np.ravel(values)).size and values.dtype.kind in "fi":
                if (field := f"{kind}/{group}") not in found:
                    found[field] = np.full((len(rows), values.size), np.nan)
                found[field][step] = values
    return found


def _carried(rows: Float[np.ndarray, "step column"]) -> Float[np.ndarray, "step column"]:
    """A target holds until the next one."""
    return rows[np.maximum.accumulate(np.where(np.isnan(rows[:, 0]), 0, np.arange(len(rows))))]


def _points(group: h5py.Group, camera: str) -> Float[np.ndarray, "step object point 2"] | None:
    objects = group.get("obs/extra/object_image_points")
    if not isinstance(objects, h5py.Group):
        return None
    names = dict.fromkeys(name for word in POINTED for name in sorted(objects) if word in name)
    paths = [f"{name}/{camera}/points" for name in names]
    found = [objects[path][:] for path in paths if path in objects]
    return np.stack(found, 1).astype(np.float32) if found and len(found) == len(paths) else None


def _notes(scene: dict[str, Any]) -> dict[str, Any]:
    """With what varied instructions need, where the scene has all of it."""
    task, known = scene.get("task_type", ""), scene.get("referral_expressions") or {}
    wording, roles = WORDINGS.get(task, (None, {}))
    phrases = {role: next(filter(None, map(known.get, names)), None) for role, names in roles.items()}
    return {"task": task} | ({"wording": wording, "phrases": phrases} if roles and all(phrases.values()) else {})
