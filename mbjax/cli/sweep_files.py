"""Reads a sweep's gin file: expands its grid, and hands each binding to the steps that it is meant for."""

import dataclasses
import functools
import itertools
import math
import os
import pathlib
import typing
from collections.abc import Collection, Sequence
from typing import Annotated, Any

import pydantic

from mbjax.cli import gin_files
from mbjax.cli.benchmarks import benchmark, benchmark_table
from mbjax.cli.builder import build_config, expand_macros, read_override
from mbjax.cli.gin_files import Binding
from mbjax.core.config import Seed, describe, from_plain, record, suggest
from mbjax.core.errors import InputError
from mbjax.core.remote import is_remote
from mbjax.jobs.generate import DataConfig
from mbjax.jobs.sweep_config import (
    MAX_RUNS,
    Demonstrations,
    Evaluation,
    Existing,
    Questions,
    Run,
    Step,
    SweepConfig,
    Training,
)
from mbjax.jobs.train_config import TrainConfig
from mbjax.jobs.vqa import VqaConfig

KINDS: dict[str, type] = {kind.__name__: kind for kind in typing.get_args(Step)}
UNNAMED = {Demonstrations: "data", Training: "policy", Evaluation: "scores"}  # The others' is that of their class.
PRESETS = {Training: (TrainConfig, ("models",)), Questions: (VqaConfig, ("parts",))}  # The others take data presets.
Axis = dict[str, list[Binding]]  # Each arm's.


@record
class Sweep:
    """An axis is a setting with its values, or any name with named arms, each of which is some lines of gin."""

    axes: dict[str, tuple[Any, ...] | dict[str, str | tuple[str, ...]]] = dataclasses.field(default_factory=dict)
    seeds: Annotated[tuple[Seed, ...], pydantic.Field(min_length=1)] = (0,)


def sweep_config(file: str | os.PathLike, *overrides: str) -> SweepConfig:
    """Each override is a line of gin. It comes after the file and after each arm."""
    return read_sweep(file, overrides, {})


def read_sweep(file: str | os.PathLike, overrides: Sequence[str], built: dict[str, Any]) -> SweepConfig:
    """`built` keeps each step's config, which most runs have in common."""
    path = pathlib.Path(file).expanduser()
    if path.suffix.lower() != ".gin" or not path.is_file():
        raise InputError(f"{file} is not a .gin file. A sweep is one, such as those in experiments/.")
    written, later = list(gin_files.read_file(path)), [own for line in overrides for own in read_override(line)]
    axes, seeds = read_grid([*written, *later])
    if (count := len(seeds) * math.prod(map(len, axes.values()))) > MAX_RUNS:
        raise InputError(f"{file} has {count:,} runs, and a sweep may have {MAX_RUNS:,}.")
    runs = []
    try:
        for arms in itertools.product(*axes.values()):
            own = [binding for axis, arm in zip(axes.values(), arms, strict=True) for binding in axis[arm]]
            steps = read_steps([*written, *own, *later], built)
            runs += [Run(steps=steps, arms=dict(zip(axes, arms, strict=True)), seed=seed) for seed in seeds]
        return SweepConfig(name=path.stem, runs=tuple(runs))
    except pydantic.ValidationError as error:
        raise InputError(f"{file}: {describe(error)}") from None


def read_grid(bindings: Sequence[Binding]) -> tuple[dict[str, Axis], tuple[int, ...]]:
    own = {binding.field: binding for binding in bindings if binding.selector == "Sweep"}
    grid, axes = from_plain(Sweep, _fields(Sweep, own.values()), "Bad setting for Sweep"), {}
    for name, arms in grid.axes.items():
        origin = f"{own['axes'].origin}, axis {name!r}"
        beside = (own["axes"].folder / "arm",)  # Its paths start where the file's do.
        if not isinstance(arms, dict):  # As they were written, since `grid` has them as JSON.
            values = own["axes"].value[name]
            arms = {value if isinstance(value, str) else repr(value): f"{name} = {value!r}" for value in values}
            if len(arms) < len(values):
                raise InputError(f"{origin}: a value is given twice.")
        if not arms:
            raise InputError(f"{origin}: it has no arms.")
        axes[name] = {
            arm: [
                binding
                for line in ([lines] if isinstance(lines, str) else lines)
                for binding in gin_files.read_text(line.strip(), f"{origin}, arm {arm!r}", beside)
            ]
            for arm, lines in arms.items()
        }
        for binding in itertools.chain(*axes[name].values()):
            if binding.selector == "Sweep":
                raise InputError(f"{binding.origin}: an arm cannot set {binding}.")
    return axes, grid.seeds


def read_steps(bindings: Sequence[Binding], built: dict[str, Any]) -> dict[str, Any]:
    """One run's steps."""
    bindings = expand_macros([binding for binding in bindings if binding.selector != "Sweep"])
    kinds = _declared(bindings)
    shares: dict[str, list[Binding]] = {name: [] for name in kinds}
    for binding in bindings:
        scopes = binding.scope.split("/")
        named = [name for name, kind in kinds.items() if name in scopes or kind.__name__ in scopes]
        inner = "/".join(own for own in scopes if own not in kinds and (own not in KINDS or not named))
        for name in _takers(binding, named, kinds):
            shares[name].append(binding._replace(scope=inner))
    return {name: _step(name, kind, shares[name], built) for name, kind in kinds.items()}


def _declared(bindings: Sequence[Binding]) -> dict[str, type]:
    """A step is named by the scope of a binding to its class. A class that has no named step gets one."""
    own = [(binding, KINDS[binding.selector]) for binding in bindings if binding.selector in KINDS]
    named, kinds = {kind for binding, kind in own if binding.scope}, {}
    for binding, kind in own:
        unnamed = [] if kind in named else [UNNAMED.get(kind, kind.__name__.lower())]
        for name in binding.scope.split("/") if binding.scope else unnamed:
            if kinds.setdefault(name, kind) is not kind:
                raise InputError(f"{binding.origin}: {name!r} is already a step of {kinds[name].__name__}.")
    return kinds


def _takers(binding: Binding, named: Sequence[str], kinds: dict[str, type]) -> Sequence[str]:
    """Scenes for scoring take only what names them, so that an ablation of the data does not also ease its test."""
    able = [name for name, kind in kinds.items() if binding.selector in _classes(kind)]
    if not able:
        known = set(KINDS).union(["Sweep"], *map(_classes, kinds.values()))
        raise InputError(f"{binding.origin}: no step has the setting {binding}. {suggest(binding.selector, known)}")
    takers = named or [name for name in able if kinds[name] is not Evaluation or binding.selector in KINDS]
    if not takers or not set(takers) <= set(able):
        raise InputError(f"{binding.origin}: {binding} must have one of these steps as its scope: {', '.join(able)}.")
    return takers


@functools.cache
def _classes(kind: type) -> frozenset[str]:
    """The names of a dataclass and of all those under it."""
    options = (item for hint in typing.get_type_hints(kind).values() for item in (hint, *typing.get_args(hint)))
    return frozenset([kind.__name__]).union(
        *(_classes(item) for item in options if isinstance(item, type) and dataclasses.is_dataclass(item))
    )


def _step(name: str, kind: type, bindings: Sequence[Binding], built: dict[str, Any]) -> Any:
    own = {binding.field: binding for binding in bindings if binding.selector == kind.__name__}
    settings, fields = (
        [binding for binding in bindings if binding.selector != kind.__name__],
        _fields(kind, own.values()),
    )
    if isinstance(path := fields.get("path"), str) and not is_remote(path):
        fields["path"] = os.path.abspath(own["path"].folder / os.path.expanduser(path))
    preset = fields.pop("config", None)
    step: Any = from_plain(kind, fields, f"Bad setting for {name}/{kind.__name__}")
    if kind is Existing:
        return step
    if not isinstance(preset, str):
        raise InputError(f"{name}/{kind.__name__}.config must name a preset or a .gin file.")
    if (
        key := repr([kind, preset, own["config"].folder, [(*item[:4], item.folder) for item in settings]])
    ) not in built:
        built[key] = _config(kind, own["config"], settings)
    return dataclasses.replace(step, config=built[key])


def _config(kind: type, preset: Binding, settings: Sequence[Binding]) -> Any:
    if kind is Evaluation and preset.value in benchmark_table():
        if settings:
            raise InputError(f"{settings[0].origin}: {preset.value} is a benchmark, so it takes no {settings[0]}.")
        return benchmark(preset.value)
    root, kinds = PRESETS.get(kind, (DataConfig, ("data",)))
    beside = preset.folder / os.path.expanduser(preset.value)
    try:
        found = gin_files.find_config(str(beside) if beside.is_file() else preset.value, kinds)
    except InputError as error:
        raise InputError(f"{preset.origin}: {error}") from None
    return build_config(root, [str(found)], kinds, settings)


def _fields(kind: type, bindings: Collection[Binding]) -> dict[str, Any]:
    known = list(typing.get_type_hints(kind))
    for binding in bindings:
        if binding.field not in known:
            raise InputError(f"{binding.origin}: there is no setting {binding}. {suggest(binding.field, known)}")
    return {binding.field: binding.value for binding in bindings}
