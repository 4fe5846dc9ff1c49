"""Numbers the roles of a kitchen's config, and refuses those that no kitchen can fill."""

import re
from collections.abc import Collection, Mapping

from mbjax.core.config import suggest
from mbjax.core.errors import InputError
from mbjax.sim.assets.catalog import CATEGORIES, build_item
from mbjax.sim.kitchens.config import KitchenConfig
from mbjax.sim.kitchens.placements import PLACEMENTS
from mbjax.sim.scenes.goals import MAX_MOVING, MAX_ROLES

HANDS = ("left_hand", "right_hand")
CHAIR, FLOORS = "chair", ("by_table", "under_table")
BRACES = re.compile(r"\{([^{}]*)\}")


class Cast:
    """The roles that move come first, each with the prop of its own number: doors and drawers, and then objects."""

    def __init__(self, config: KitchenConfig) -> None:
        self.config = config
        self.jointed = sorted(role for role in config.places if self.closure(role))
        self.objects = sorted(config.objects, key=lambda role: (config.objects[role].on in config.objects, role))
        self.moving = [*self.jointed, *self.objects]
        self.names = [*self.moving, *sorted(set(config.places) - set(self.jointed))]

    def closure(self, role: str) -> str | None:
        """What closes each of a place's placements, if that is the same for all."""
        closures = {PLACEMENTS[name].closure for name in self.config.places.get(role, ()) if name in PLACEMENTS}
        return closures.pop() if len(closures) == 1 else None

    def number(self, role: object, kind: str, where: str) -> int:
        if not isinstance(role, str) or role not in self.names:
            raise InputError(f"{where} names {role!r}, which is no object or place. {suggest(str(role), self.names)}")
        groups = {"any": self.names, "object": self.objects, "moving": self.moving, "jointed": self.jointed}
        if role not in groups.get(kind, [name for name in self.jointed if self.closure(name) == kind]):
            wanted = {"object": "an object", "moving": "something that moves", "jointed": "something that opens"}
            raise InputError(f"{where} needs {wanted.get(kind, f'a place with a {kind}')}, and {role!r} is not one.")
        return self.names.index(role)

    def check(self) -> None:
        config = self.config
        if both := set(config.objects) & set(config.places):
            raise InputError(f"{min(both)!r} is both in KitchenConfig.objects and in KitchenConfig.places.")
        if not 1 <= len(self.moving) <= MAX_MOVING or len(self.names) > MAX_ROLES:
            raise InputError(
                f"KitchenConfig has {len(self.names)} objects and places, of which {len(self.moving)} move or open. "
                f"It may have {MAX_ROLES}, of which 1 to {MAX_MOVING} do."
            )
        for role, placements in config.places.items():
            for name in placements:
                self._check_placement(name, f"The place {role!r}")
            if len({PLACEMENTS[name].closure for name in placements}) > 1:
                raise InputError(f"The place {role!r} has placements that do not open alike: {', '.join(placements)}.")
        for role in config.opened:
            self.number(role, "jointed", "KitchenConfig.opened")
        for role in self.objects:
            self._check_object(role)

    def _check_object(self, role: str) -> None:
        objects, places, where = self.config.objects, self.config.places, f"The object {role!r}"
        on = objects[role].on
        if on not in (*HANDS, *self.names):
            self._check_placement(on, where, (*HANDS, *self.names))
            if PLACEMENTS[on].closure:
                raise InputError(f"{where} starts in the {on}, which opens. Name that in KitchenConfig.places.")
        if on in objects and objects[on].on in objects:
            raise InputError(f"{where} starts in {on!r}, which itself starts in an object.")
        if on in (*HANDS, *objects) and sum(other.on == on for other in objects.values()) > 1:
            raise InputError(f"More than one object starts in {on!r}.")
        for category in objects[role].categories:
            if category not in (known := [*CATEGORIES, CHAIR]):
                raise InputError(f"{where} has the unknown category {category!r}. {suggest(category, known)}")
            if (category == CHAIR) != all(name in FLOORS for name in places.get(on, (on,))):
                raise InputError(
                    f"{where} cannot start on {on!r}: chairs, and only chairs, stand {' or '.join(FLOORS)}."
                )
            if on in HANDS and "pickup" not in build_item(category, 0).uses:
                raise InputError(f"{where} cannot start in a hand, since a {category} does not fit one.")
        holders = objects[on].categories if on in objects else ()
        if any(name == CHAIR or "receptacle" not in CATEGORIES[name].uses for name in holders):
            raise InputError(f"{where} starts in {on!r}, which is not a receptacle.")

    def _check_placement(self, name: str, where: str, others: Collection[str] = ()) -> None:
        if name not in PLACEMENTS:
            raise InputError(f"{where} has the unknown placement {name!r}. {suggest(name, {*PLACEMENTS, *others})}")
        if lacking := [layout for layout in self.config.layouts if layout not in PLACEMENTS[name].layouts]:
            raise InputError(f"{where} needs the placement {name!r}, which a {lacking[0]} kitchen does not have.")


def fill(template: str, words: Mapping[str, str]) -> str:
    return BRACES.sub(lambda place: words.get(place[1], place[0]), template)
