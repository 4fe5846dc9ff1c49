"""A network's weights by name, and the groups in which they are frozen, adapted and given learning rates."""

from typing import Any, Literal

from flax import traverse_util

Weights = Any  # Nested dicts of arrays.
Group = Literal["vision", "connector", "language", "expert"]

# The first match counts, and what has none is the expert's.
PARTS: dict[str, Group] = {
    **dict.fromkeys(("vision.pool", "vision.project", "text.project"), "connector"),
    "vision": "vision",
    **dict.fromkeys(("words", "language", "text"), "language"),
}


def by_name(weights: Weights) -> dict[str, Any]:
    return traverse_util.flatten_dict(weights, sep=".")


def nested(named: dict[str, Any]) -> Weights:
    return traverse_util.unflatten_dict(named, sep=".")


def group_of(name: str) -> Group:
    return next((group for part, group in PARTS.items() if f"{name}.".startswith(f"{part}.")), "expert")
