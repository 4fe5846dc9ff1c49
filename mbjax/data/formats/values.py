"""The numbers of a take, as a field map's entries give them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from mbjax.core.embodiment import Dimension
from mbjax.core.errors import InputError
from mbjax.data.formats.field_maps import Columns, Idle
from mbjax.data.formats.takes import Take

GRIPPER_SLACK = 0.5  # In strokes. A gripper that goes further beyond open or closed is in another unit.


class Value(NamedTuple):
    columns: Columns
    column: int
    dimension: Dimension


def values_of(columns: Columns, known: Sequence[Dimension]) -> Iterator[Value]:
    """Where no limits are known, both are 0."""
    limits = {item.name: item for item in known if (item.meaning, item.unit) == (columns.meaning, columns.unit)}
    for column, name in enumerate(columns.name, columns.column):
        if columns.low is not None and columns.high is not None:
            low, high = columns.low, columns.high
        else:
            low, high = (limits[name].low, limits[name].high) if name in limits else (0, columns.meaning == "gripper")
        dimension = Dimension(name=name, meaning=columns.meaning, unit=columns.unit, low=low, high=float(high))
        yield Value(columns, column, dimension)


def is_limited(item: Dimension) -> bool:
    return item.low < item.high


def read_value(take: Take, value: Value) -> Float[np.ndarray, " step"]:
    columns, column, item = value
    rows = take.numbers[columns.field][:, column] if columns.field in take.numbers else np.full(take.length, np.nan)
    rows = rows if columns.absent is None else np.where(np.isnan(rows), columns.absent, rows)
    if columns.open is None or columns.closed is None:
        return (columns.scale * rows + columns.offset).astype(np.float32)
    if strays(rows, columns.open, columns.closed, GRIPPER_SLACK):
        raise InputError(
            f"The field map has the gripper in {columns.field!r} open at {columns.open:g} and closed at "
            f"{columns.closed:g}, but in {take.name} it runs from {np.nanmin(rows):g} to {np.nanmax(rows):g}."
        )
    scale = (item.high - item.low) / (columns.closed - columns.open)
    return (scale * rows + (item.low - scale * columns.open)).astype(np.float32)


def strays(rows: np.ndarray, first: float, second: float, slack: float) -> bool:
    return bool((np.abs(rows - (first + second) / 2) > (0.5 + slack) * abs(second - first)).any())


def moving_steps(
    idle: Idle, rows: Float[np.ndarray, "step value"], dimensions: Sequence[Dimension]
) -> Bool[np.ndarray, " step"]:
    """Of a pause, only the last step counts. Measured from a pause's start, the cut leaves no jump in a slow drift."""
    tolerances = [idle.tolerance * (item.high - item.low if item.meaning == "gripper" else 1) for item in dimensions]
    is_motion = [item.meaning.endswith(("_delta", "_velocity")) for item in dimensions]
    moving, start = np.ones(len(rows), bool), 0
    while start < len(rows):
        rest, end = np.where(is_motion, 0, rows[start]), start
        while end < len(rows) and (np.abs(rows[end] - rest) <= tolerances).all():
            end += 1
        if end - start >= idle.steps:
            moving[start : end - 1] = False
        start = max(end, start + 1)
    return moving
