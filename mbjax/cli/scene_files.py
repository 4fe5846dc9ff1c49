"""The Python twin of `mbjax scene`. It reads and writes gin, so it lives with the commands."""

import functools
import importlib.util
import re
from typing import Annotated, Any

import pydantic
from etils import epath

from mbjax.cli import gin_files
from mbjax.cli.presets import data_config
from mbjax.core.config import checked, to_plain
from mbjax.core.errors import InputError
from mbjax.core.folders import local_path, write_whole
from mbjax.sim.simulator import SimConfig

START = "kitchen/anubis/mug_to_sink"
OPENING, CLOSING = "# mbjax scene rewrites from here", "# to here. Put other settings above."
WRITTEN = re.compile(rf"^{re.escape(OPENING)}\s.*?^{re.escape(CLOSING)}", re.MULTILINE | re.DOTALL)


@checked
def edit_scene(
    out: epath.PathLike, start: str | None = None, *, port: Annotated[int, pydantic.Field(ge=0, le=65535)] = 8080
) -> Any:
    """Serves the editor at its `address`, until it is left as a context. It goes on from `out` if that exists."""
    path = local_path(out)
    if path.suffix != ".gin":
        raise InputError(f"The output {path} must end in .gin.")
    if path.exists() and start:
        raise InputError(f"{path} exists. Leave out {start} to go on editing it, or choose another file.")
    if not importlib.util.find_spec("viser"):
        raise InputError('The scene editor needs viser. In the clone, run: pip install ".[editor]"')
    from mbjax.jobs.editor.page import Editor

    config = data_config(str(path) if path.exists() else start or START)
    include = gin_files.include_name(start or START, path)
    return Editor(config.sim, functools.partial(save_scene, path, include), port)


def save_scene(path: epath.Path, include: str, config: SimConfig) -> str:
    """Whatever else the file holds stays, and comes first so that it cannot override the scene."""
    rest = WRITTEN.sub("", path.read_text("utf-8-sig")) if path.exists() else f"include {include!r}"
    kitchen = to_plain(config)["kitchen"]
    fields = {
        "SimConfig": {"robot": config.robot, "max_steps": config.max_steps},
        "KitchenConfig": {name: kitchen[name] for name in ("layouts", "objects", "places", "opened")},
        "ChoreConfig": kitchen["chore"] | ({"name": path.stem} if kitchen["chore"]["name"] == "chore" else {}),
    }
    lines = [f"{kind}.{name} = {_literal(value)}" for kind, own in fields.items() for name, value in own.items()]
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, "\n".join([rest.strip(), "", OPENING, *lines, CLOSING, ""]))
    return f"Saved {path}. Give it to mbjax generate."


def _literal(value: Any) -> str:
    """A long list or map gets a line for each entry."""
    if len(repr(value)) < 80 or not isinstance(value, dict | list):
        return repr(value)
    entries = [f"{key!r}: {own!r}" for key, own in value.items()] if isinstance(value, dict) else map(repr, value)
    opening, *_, closing = repr(value)
    return "".join([f"{opening}\n", *(f"  {entry},\n" for entry in entries), closing])
