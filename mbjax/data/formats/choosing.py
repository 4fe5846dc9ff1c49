"""Finds a source's format and its field map. Where no map is known, it drafts one and guesses nothing."""

import json
import re
from collections.abc import Callable, Iterator

import numpy as np
from etils import epath

from mbjax.core.errors import InputError
from mbjax.core.folders import write_whole
from mbjax.data.formats.field_maps import OPEN_QUESTION, FieldMap, shipped_maps
from mbjax.data.formats.lerobot import open_lerobot
from mbjax.data.formats.mapping import first_size, misfits
from mbjax.data.formats.molmobot import open_molmobot
from mbjax.data.formats.rlds import open_rlds
from mbjax.data.formats.takes import Source, Take
from mbjax.data.formats.trials import open_trials

# Each is given a path and a split, and opens its own format only.
OPENERS: tuple[Callable[[epath.Path, str | None], Source | None], ...] = (
    open_lerobot,
    open_rlds,
    open_trials,
    open_molmobot,
)
MAX_DRAFTED_COLUMNS = 64  # Wider fields are embeddings.
PREFACE = f"""\
# A field map to finish. Replace each {OPEN_QUESTION}, and delete the lines that you do not want.
# A meaning is one of gripper, joint_position, joint_delta, joint_velocity, tool_position, tool_rotation_6d, tool_euler,
# tool_position_delta, tool_euler_delta, tool_rotation_vector_delta, base_velocity and other.
# A gripper also needs the source's values for `open` and `closed`. docs/convert.md has the other keys.
"""


def open_source(path: epath.Path, split: str | None) -> Source:
    for opener in OPENERS:
        if source := opener(path, split):
            return source
    raise InputError(
        f"{path} is not a data set. It has no manifest.json (mbjax), meta/info.json (LeRobot), dataset_info.json "
        "(RLDS), embodiment.json (recorded trials), or houses or their archives (MolmoBot-Data)."
    )


def known_map(source: Source, first: Take) -> tuple[str, FieldMap] | None:
    """The source's own meanings, or the shipped map whose every field it has."""
    if source.layout:
        return "the source's own", FieldMap.of(source.layout)
    for name, shipped in shipped_maps().items():
        if (shipped.sources is None or source.name in shipped.sources) and not any(misfits(shipped, first)):
            return name, shipped
    return None


def ask_for_map(source: Source, first: Take, path: epath.Path) -> InputError:
    """Writes a draft, unless there is one, and tells what the source holds."""
    if not (exists := path.exists()):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, "\n".join(_draft(source, first)) + "\n")
    found = {field: "pictures of {}x{}".format(*first_size(first, field)) for field in first.streams}
    found |= {field: f"{rows.shape[1]} wide, {_span(rows)}" for field, rows in first.numbers.items()}
    found |= {field: _quoted(text[:60]) for field, text in first.texts.items()}
    listing = "".join(f"  {field:{max(map(len, found))}}  {found[field]}\n" for field in sorted(found))
    return InputError(
        f"No field map is known for this {source.format} data set, and mbjax guesses no meanings. "
        f"Its first episode has {first.length} steps of:\n{listing}"
        f"{'There is' if exists else 'Wrote'} a draft at {path}. Finish it, then add --map {path}"
    )


def _draft(source: Source, first: Take) -> Iterator[str]:
    yield PREFACE
    yield f"robot = {_quoted(source.robot) if source.robot else OPEN_QUESTION}"
    yield f"period_s = {first.period_s or OPEN_QUESTION}"
    for field, text in first.texts.items():
        yield f"# {_quoted(field)} is {_quoted(text[:60])}"
    if texts := list(first.texts):
        yield f"instruction = {_quoted(texts[0]) if len(texts) == 1 else OPEN_QUESTION}"
    else:
        yield f"default_instruction = {OPEN_QUESTION}"
    # Fields are sorted by their names alone, and each line still waits for its meaning.
    fields = [field for field in sorted(first.numbers) if first.numbers[field].shape[1] <= MAX_DRAFTED_COLUMNS]
    actions = [field for field in fields if field.startswith("action")]
    states = [field for field in fields if field.startswith(("observation", "state", "qpos"))]
    for side, own in {"state": states, "action": actions}.items():
        yield f"\n{side} = ["
        yield from (f"  {line}" for field in own for line in _lines(source, first, field))
        yield "]"
    for field in (field for field in fields if field not in actions + states):
        yield from (f"# {line}" for line in _lines(source, first, field))
    yield "\n[cameras]"
    for field in sorted(first.streams):
        name = re.sub(r"\W", "_", re.sub(r"^observation.(images.)?", "", field), flags=re.ASCII)
        yield f"{name} = {{ field = {_quoted(field)} }}"


def _lines(source: Source, first: Take, field: str) -> Iterator[str]:
    labels = dict(enumerate(source.labels(field)))
    for column, rows in enumerate(first.numbers[field].T):
        name = _quoted(labels[column]) if column in labels else OPEN_QUESTION
        yield (
            f"{{ field = {_quoted(field)}, column = {column}, name = {name}, meaning = {OPEN_QUESTION}, "
            f"unit = {OPEN_QUESTION} }},  # {_span(rows)}"
        )


def _span(rows: np.ndarray) -> str:
    finite = rows[np.isfinite(rows)]
    return f"{finite.min():.4g} to {finite.max():.4g}" if finite.size else "nothing"


def _quoted(text: str) -> str:
    """JSON's strings are TOML's too, and keep a source's text on its line."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", r"\u007f")
