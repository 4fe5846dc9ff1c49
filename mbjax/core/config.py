"""Frozen, checked dataclasses for settings and stored records, and their JSON form."""

import difflib
import functools
import inspect
import json
from collections.abc import Callable, Collection, Iterator
from typing import Annotated, Any, TypeVar, cast, dataclass_transform

import pydantic

from mbjax.core.errors import InputError

T = TypeVar("T")
Function = TypeVar("Function", bound=Callable[..., Any])


def _ordered(bounds: tuple[Any, Any]) -> tuple[Any, Any]:
    if bounds[0] > bounds[1]:
        raise ValueError("the lower bound comes first")
    return bounds


Count = pydantic.PositiveInt
Positive = pydantic.PositiveFloat
NonNegative = pydantic.NonNegativeFloat
Fraction = Annotated[float, pydantic.Field(ge=0, le=1)]
Seed = Annotated[int, pydantic.Field(ge=0, lt=2**32)]
Range = Annotated[tuple[T, T], pydantic.AfterValidator(_ordered)]


@dataclass_transform(frozen_default=True, kw_only_default=True)
def record(cls: type[T]) -> type[T]:
    """Makes a frozen dataclass that checks its fields' types and bounds whenever it is built."""
    rules = pydantic.ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)
    return cast(type[T], pydantic.dataclasses.dataclass(cls, frozen=True, kw_only=True, config=rules))


def checked(function: Function) -> Function:
    """Checks a job's arguments against their annotations, so that Python callers get the command line's errors."""
    validated = pydantic.validate_call(config=pydantic.ConfigDict(arbitrary_types_allowed=True))(function)

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            return validated(**inspect.signature(function).bind(*args, **kwargs).arguments)
        except pydantic.ValidationError as error:
            raise InputError(describe(error)) from None

    return cast(Function, call)


def to_plain(value: Any) -> Any:
    """A record as dicts, lists and scalars."""
    return _adapter(type(value)).dump_python(value, mode="json")


def to_json(value: Any) -> str:
    return _adapter(type(value)).dump_json(value, indent=1).decode()


def from_plain(kind: type[T], plain: Any, source: object) -> T:
    """Builds a record without coercing types. An error names `source` and each bad field."""
    try:
        return _adapter(kind).validate_json(json.dumps(plain, default=repr), strict=True)
    except pydantic.ValidationError as error:
        raise InputError(f"{source}: {describe(error)}") from None


def describe(error: pydantic.ValidationError) -> str:
    """Each of pydantic's findings in a few words."""
    findings = []
    for finding in error.errors():
        place, reason = ".".join(map(str, finding["loc"])), finding["msg"].removeprefix("Value error, ")
        shown = "" if isinstance(finding["input"], dict) or not place else f" = {finding['input']!r}"
        findings.append(f"{place}{shown}: {reason}" if place else reason)
    return "; ".join(findings)


def suggest(name: str, known: Collection[str]) -> str:
    guesses = difflib.get_close_matches(name, known)
    return f"Did you mean {' or '.join(guesses)}?" if guesses else f"Choose from {', '.join(sorted(known))}."


def merged(old: Any, new: Any) -> Any:
    """A plain value with another's leaves in place of its own."""
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {name: merged(old.get(name), value) for name, value in new.items()}
    return new


def differences(old: Any, new: Any, path: str = "") -> Iterator[tuple[str, Any, Any]]:
    """The dotted name and both values of each leaf in which two plain values differ."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            yield from differences(old.get(key), new.get(key), f"{path}.{key}" if path else key)
    elif old != new:
        yield path, old, new


_adapter = functools.cache(pydantic.TypeAdapter)
