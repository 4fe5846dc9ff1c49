"""A kitchen's config while it is being edited, which may be invalid between two edits."""

import re
from typing import Any

from mbjax.core.config import from_plain, to_plain
from mbjax.core.errors import InputError
from mbjax.sim.chores.cast import fill
from mbjax.sim.chores.chore import Chore
from mbjax.sim.chores.predicates import PREDICATES
from mbjax.sim.chores.registry import SKILLS
from mbjax.sim.kitchens.config import ChoreConfig, KitchenObject, Step
from mbjax.sim.simulator import SimConfig

Plain = dict[str, Any]
DRIVES, DRIVE_S, OTHER_S = ("search", "navigate"), 45, 30  # The time that each step is allowed.


class Draft:
    """`kitchen` is the plain form of a `KitchenConfig`. The page sets its leaves, and calls a method for the rest."""

    def __init__(self, config: SimConfig) -> None:
        if not config.kitchen:
            raise InputError("The scene editor starts from a kitchen preset or file, such as kitchen/anubis/pick_up.")
        self.sim: Plain = to_plain(config)
        self.kitchen: Plain = self.sim["kitchen"]
        self.chore: Plain = self.kitchen["chore"]
        self.steps: list[Plain] = self.chore["steps"]

    @property
    def roles(self) -> list[str]:
        return [*self.kitchen["objects"], *self.kitchen["places"]]

    def config(self) -> SimConfig:
        """Raises `InputError` with what is wrong."""
        config = from_plain(SimConfig, self.sim, "The scene")
        assert config.kitchen
        Chore(config.kitchen)
        return config

    def add_object(self, category: str) -> None:
        self.kitchen["objects"][self._new_role(category)] = to_plain(
            KitchenObject(categories=(category,), on="counter")
        )

    def add_place(self, placement: str) -> None:
        self.kitchen["places"][self._new_role(placement)] = [placement]

    def remove(self, role: str) -> None:
        """With the steps that name it. What stood on it goes to the counter."""
        for kind in ("objects", "places"):
            self.kitchen[kind].pop(role, None)
        self.set_opened(role, False)
        for item in self.kitchen["objects"].values():
            item["on"] = "counter" if item["on"] == role else item["on"]
        if (kept := [step for step in self.steps if role not in (step["target"], step["to"])]) != self.steps:
            self.steps[:] = kept
            self.follow_steps()

    def set_opened(self, role: str, opened: bool) -> None:
        self.kitchen["opened"] = [name for name in self.kitchen["opened"] if name != role] + [role] * opened

    def add_step(self, skill: str) -> None:
        if not self.roles:
            raise InputError("Add an object or a place first.")
        to = self.roles[-1] if SKILLS[skill].to else None
        self.steps.append(to_plain(Step(skill=skill, target=self.roles[0], to=to)))
        self.follow_steps()

    def move_step(self, number: int, to: int | None) -> None:
        """None deletes it."""
        step = self.steps.pop(number)
        if to is not None:
            self.steps.insert(max(to, 0), step)
        self.follow_steps()

    def follow_steps(self) -> None:
        """Rewrites all that describes the steps, so that no chore is stored under another's words or rule."""
        ends, sentences = {}, []
        for step in self.steps:
            skill, roles = SKILLS[step["skill"]], (step["target"], step["to"])
            if step["skill"] not in DRIVES or step is self.steps[-1]:
                words = {"target": f"{{{roles[0]}}}", "to": f"{{{roles[1]}}}"}
                sentences.append(fill(step["say"] or skill.says, words))
                if name := skill.leads_to:
                    rule = [name, *roles[: len(PREDICATES[name].takes)]]
                    ends[roles[0], name if name in ("poured", "seen", "at") else "rests"] = rule
        seconds = sum(DRIVE_S if step["skill"] in DRIVES else OTHER_S for step in self.steps)
        self.sim["max_steps"] = max(round(seconds / self.sim["physics"]["period_s"]), 1)
        self.chore |= to_plain(ChoreConfig(instructions=(" ".join(sentences),))) | {"steps": self.steps}
        self.chore["success"] = ["all", *ends.values()] if ends else None
        if all(step["skill"] == "search" for step in self.steps):  # A search is otherwise no stage.
            self.chore["stages"] = list(ends.values())

    def _new_role(self, noun: str) -> str:
        word = re.sub(r"\W+", "_", noun)
        return next(
            name for number in range(1, 99) if (name := f"{word}_{number}".removesuffix("_1")) not in self.roles
        )
