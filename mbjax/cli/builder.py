"""Turns gin bindings into a tree of frozen dataclasses, and refuses any binding that nothing in the tree takes."""

import dataclasses
import difflib
import functools
import pathlib
import typing
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from etils import epath

from mbjax.cli import gin_files
from mbjax.cli.gin_files import Binding, Macro
from mbjax.core.config import from_plain
from mbjax.core.errors import InputError
from mbjax.core.folders import read_json

T = TypeVar("T")
Path = tuple[str, ...]
PATHS = (pathlib.Path, pathlib.Path | None)

_hints = functools.cache(typing.get_type_hints)


def build_config(
    root: type[T], names: Sequence[str], kinds: tuple[str, ...], overrides: Iterable[str | Binding] = ()
) -> T:
    """Applies the presets or files in `names`, then `overrides`. A later binding wins over an earlier one."""
    tree, bindings = {}, []
    for name in names:
        path = gin_files.find_config(name, kinds)
        if path.suffix.lower() == ".json":
            tree = _saved_config(epath.Path(path))
        else:
            bindings += gin_files.read_file(path)
    for override in overrides:
        bindings += [override] if isinstance(override, Binding) else read_override(override)

    bindings = expand_macros(bindings)

    def choose(path: Path, options: list[Any]) -> type:
        """Where a field takes one of several classes, it is the saved one, or else the first that a binding names."""
        node = _node(tree, path, "The saved settings are damaged")
        named = [item for binding in bindings for item in options if item.__name__ == binding.selector and not node]
        kind = node.setdefault("kind", [*named, *options][0].kind)
        return next((item for item in options if item.kind == kind), options[0])

    places = list(_places(root, choose))
    for binding in bindings:
        for path in _targets(binding, places):
            node = _node(tree, path, f"{binding.origin}: cannot set {binding}")
            node[binding.field] = _value(binding, dict(places)[path])
    return from_plain(root, tree, f"Bad setting for {' and '.join(names)}")


def read_override(override: str) -> Iterator[Binding]:
    return gin_files.read_text(override.strip(), f"--gin {override!r}")


def _value(binding: Binding, kind: type) -> Any:
    if _hints(kind)[binding.field] in PATHS and isinstance(binding.value, str):
        return str(binding.folder / pathlib.Path(binding.value).expanduser())
    return binding.value


def _saved_config(path: epath.Path) -> dict[str, Any]:
    settings = read_json(path)
    if not isinstance(settings, dict) or not isinstance(settings.get("config"), dict):
        raise InputError(f"{path} is not the settings.json of a data set or a run.")
    return settings["config"]


def _places(kind: type, choose: Callable[[Path, list[Any]], type], path: Path = ()) -> Iterator[tuple[Path, type]]:
    """Every dataclass in the tree under `kind`, optional ones too, with the fields that lead to it."""
    yield path, kind
    for name, hint in _hints(kind).items():
        own = (*path, name)
        if options := [item for item in (hint, *typing.get_args(hint)) if dataclasses.is_dataclass(item)]:
            yield from _places(options[0] if len(options) == 1 else choose(own, options), choose, own)


def _node(tree: dict[str, Any], path: Path, why: str) -> dict[str, Any]:
    for field in path:
        tree[field] = tree.get(field) or {}
        if not isinstance(tree := tree[field], dict):
            raise InputError(f"{why}, since {field} was set to {tree!r}.")
    return tree


def _targets(binding: Binding, places: list[tuple[Path, type]]) -> list[Path]:
    """Where a binding applies. A scope names fields on the way there, to tell apart two uses of one class."""
    scope = set(binding.scope.split("/")) - {""}
    uses = [(path, kind) for path, kind in places if kind.__name__ == binding.selector]
    if not uses or binding.field not in _fields(uses[0][1]):
        known = sorted({f"{kind.__name__}.{field}" for _, kind in places for field in _fields(kind)})
        guesses = difflib.get_close_matches(f"{binding.selector}.{binding.field}", known, cutoff=0.75)
        classes = ", ".join(sorted({kind.__name__ for _, kind in places}))
        hint = f"Did you mean {' or '.join(guesses)}?" if guesses else f"It reads the fields of {classes}."
        raise InputError(f"{binding.origin}: this command has no setting {binding}. {hint}")
    if targets := [path for path, _ in uses if scope <= set(path)]:
        return targets
    scopes = ", ".join(sorted({field for path, _ in uses for field in path})) or "none"
    raise InputError(
        f"{binding.origin}: {binding} has an unknown scope. The scopes of {binding.selector} are: {scopes}."
    )


def _fields(kind: type) -> list[str]:
    return list(_hints(kind))


def expand_macros(bindings: list[Binding]) -> list[Binding]:
    macros = {str(binding): binding for binding in bindings if not binding.field}
    unused = dict(macros)

    def expand(value: Any, origin: str, within: tuple[str, ...] = ()) -> Any:
        if isinstance(value, Macro):
            if value.name not in macros or value.name in within:
                raise InputError(f"{origin}: %{value.name} has no value.")
            unused.pop(value.name, None)
            return expand(macros[value.name].value, origin, (*within, value.name))
        return [expand(item, origin, within) for item in value] if isinstance(value, list | tuple) else value

    expanded = [binding._replace(value=expand(binding.value, binding.origin)) for binding in bindings if binding.field]
    for name, macro in unused.items():
        raise InputError(f"{macro.origin}: nothing uses {name}. A setting is written as Name.field = value.")
    return expanded
