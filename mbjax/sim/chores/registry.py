"""The skills that chores are made of, by name. Users may add their own."""

import inspect
from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple, TypeVar

from mbjax.core.errors import InputError
from mbjax.sim.chores.predicates import PREDICATES
from mbjax.sim.kitchens.config import Side

Kind = Literal["any", "object", "moving", "jointed", "drawer", "door", "flap"]  # Of a role.
# What a skill needs of the hands, and leaves them with.
Hands = Literal["any", "one free", "both free", "takes", "takes with both", "holds", "lets go"]
Function = TypeVar("Function", bound=Callable[..., Iterator[Any]])


class Call(NamedTuple):
    """A step's roles and its arm, by number."""

    target: int
    to: int
    arm: int


class Skill(NamedTuple):
    run: Callable[..., Iterator[Any]]  # Of an `Actor`, a `Call` and its options. It yields motions.
    says: str
    leads_to: str | None
    target: Kind
    to: Kind | None
    hands: Hands
    arm: Side

    @property
    def options(self) -> list[str]:
        return list(inspect.signature(self.run).parameters)[2:]


SKILLS: dict[str, Skill] = {}


def skill(
    says: str,
    *,
    leads_to: str | None = None,
    target: Kind = "any",
    to: Kind | None = None,
    hands: Hands = "any",
    arm: Side = "right",
) -> Callable[[Function], Function]:
    """Registers a function under its name.

    `says` is its subtask sentence, with `{target}` and `{to}`. `leads_to` names the predicate that holds after it.
    """
    if leads_to is not None and leads_to not in PREDICATES:
        raise InputError(f"A skill leads to {leads_to!r}, which is none of {', '.join(PREDICATES)}.")

    def register(function: Any) -> Any:
        SKILLS[function.__name__] = Skill(function, says, leads_to, target, to, hands, arm)
        return function

    return register
