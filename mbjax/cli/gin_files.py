"""Reads gin text into plain bindings. Only gin's parser is used: nothing is imported, and no state is global."""

import difflib
import io
import os
import pathlib
import tokenize
from collections.abc import Iterator
from typing import Any, NamedTuple

from gin import config_parser

from mbjax.core.errors import InputError

PRESETS = pathlib.Path(__file__).parents[1] / "configs"
MAX_FILE_BYTES = 1_000_000


class Binding(NamedTuple):
    """`scope/selector.field = value`. A macro has no field."""

    scope: str
    selector: str
    field: str
    value: Any
    origin: str
    folder: pathlib.Path  # Where a relative path in the value starts.

    def __str__(self) -> str:
        return f"{self.scope}{'/' * bool(self.scope)}{self.selector}{'.' * bool(self.field)}{self.field}"


class Macro(NamedTuple):
    name: str


class _Values(config_parser.ParserDelegate):
    def configurable_reference(self, scoped_configurable_name: str, evaluate: bool) -> None:
        raise InputError(f"@{scoped_configurable_name} is not needed: bind its fields, and it is built by itself.")

    def macro(self, macro_name: str) -> Macro:
        return Macro(macro_name)


def preset_names(kind: str) -> list[str]:
    """The presets of a kind: `data` or `models`."""
    return sorted(
        path.relative_to(PRESETS / kind).with_suffix("").as_posix() for path in (PRESETS / kind).rglob("*.gin")
    )


def find_config(name: str, kinds: tuple[str, ...], includer: pathlib.Path | None = None) -> pathlib.Path:
    """A file by its path, which starts beside the file that includes it, or else a preset by name."""
    path = (includer.parent if includer else pathlib.Path()) / pathlib.Path(name).expanduser()
    if path.suffix.lower() in (".gin", ".json") and path.is_file() and path != includer:
        return path
    for kind in kinds:
        if (preset := name.removesuffix(".gin")) in preset_names(kind):
            return PRESETS / kind / f"{preset}.gin"
    known = [preset for kind in kinds for preset in preset_names(kind)]
    guesses = difflib.get_close_matches(name, known)
    advice = f"Did you mean {' or '.join(guesses)}?" if guesses else "`mbjax configs` lists them."
    raise InputError(f"{name!r} is neither a .gin file nor one of the presets that fit here. {advice}")


def include_name(name: str, includer: os.PathLike) -> str:
    """How a file that is about to be written names the data config that it adds to."""
    found, includer = find_config(name, ("data",)).resolve(), pathlib.Path(includer).resolve()
    if found.suffix.lower() != ".gin":
        raise InputError(f"{name} cannot be included, since it is neither a preset nor a .gin file.")
    if found.is_relative_to(presets := (PRESETS / "data").resolve()):
        return found.relative_to(presets).with_suffix("").as_posix()  # No file beside the includer can then stand in.
    if found == includer:
        raise InputError(f"{name} would include itself. Choose another file.")
    return os.path.relpath(found, includer.parent)


def read_file(path: pathlib.Path, including: tuple[pathlib.Path, ...] = ()) -> Iterator[Binding]:
    if path.resolve() in including:
        raise InputError(f"{path} includes itself.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than the {MAX_FILE_BYTES:,} bytes that a config may have.")
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    yield from read_text(text, str(path), (*including, path.resolve()))


def read_text(text: str, origin: str, including: tuple[pathlib.Path, ...] = ()) -> Iterator[Binding]:
    try:
        statements = list(config_parser.ConfigParser(io.StringIO(text), _Values()))
    except SyntaxError as error:
        hint = "Text needs quotes, as in Name.field = 'text'."
        raise InputError(f"{origin}, line {error.lineno}: cannot read {(error.text or '').strip()!r}. {hint}") from None
    except tokenize.TokenError:
        raise InputError(f"{origin}: a bracket or a quote is never closed.") from None
    except ValueError as error:
        raise InputError(f"{origin}: {str(error).splitlines()[0]}") from None
    if not statements:
        raise InputError(f"{origin} sets nothing.")
    for statement in statements:
        place = f"{origin}, line {statement.location.line_num}" if including else origin
        if isinstance(statement, config_parser.BindingStatement):
            folder = including[-1].parent if including else pathlib.Path()
            yield Binding(statement.scope, statement.selector, statement.arg_name, statement.value, place, folder)
        elif isinstance(statement, config_parser.IncludeStatement):
            yield from read_file(find_config(statement.filename, ("data", "models"), *including[-1:]), including)
        elif isinstance(statement, config_parser.ImportStatement):
            raise InputError(f"{place}: configs need no imports, and run none.")
