"""The controls that edit a draft."""

import functools
import json
from collections.abc import Callable, Sequence
from typing import Any, get_args

import viser

from mbjax.core.errors import InputError
from mbjax.jobs.editor.draft import Draft, Plain
from mbjax.sim.assets.catalog import CATEGORIES
from mbjax.sim.chores.cast import CHAIR, HANDS
from mbjax.sim.chores.registry import SKILLS
from mbjax.sim.kitchens.placements import LAYOUTS, PLACEMENTS
from mbjax.sim.robots.two_armed import ToolRobotName

Edit = Callable[[Any], object]  # Of a control's value.
KINDS, OWN_ARM = sorted([*CATEGORIES, CHAIR]), "its own"


class Forms:
    """`apply(change, rebuild)` must run the change, and then call `build` if the form's shape may have changed."""

    def __init__(
        self,
        gui: viser.GuiApi,
        draft: Draft,
        apply: Callable[[Callable[[], object], bool], None],
        look_at: Callable[[str], None],
    ) -> None:
        self._gui, self._draft, self._apply, self._look_at = gui, draft, apply, look_at
        tabs, self._shown = gui.add_tab_group(), []
        parts = {"Kitchen": self._kitchen, "Objects": self._objects, "Places": self._places, "Steps": self._steps}
        self._tabs = [(tabs.add_tab(name), fill) for name, fill in parts.items()]

    def build(self) -> None:
        while self._shown:
            self._shown.pop().remove()
        for tab, fill in self._tabs:
            with tab, self._gui.add_folder(None) as folder:
                fill()
            self._shown.append(folder)

    def _kitchen(self) -> None:
        draft = self._draft
        self._choice("Robot", get_args(ToolRobotName), draft.sim["robot"], _setter(draft.sim, "robot"))

        def choose(layout: str, chosen: bool) -> None:
            own = set(draft.kitchen["layouts"]) - {layout} | ({layout} if chosen else set())
            draft.kitchen["layouts"] = [name for name in LAYOUTS if name in own]

        for layout in LAYOUTS:
            box = self._gui.add_checkbox(layout, layout in draft.kitchen["layouts"])
            self._bind(box, functools.partial(choose, layout))

    def _objects(self) -> None:
        draft = self._draft
        for role, item in draft.kitchen["objects"].items():
            with self._gui.add_folder(role):
                self._several("Is a", KINDS, item["categories"])
                spots = [*(name for name in draft.roles if name != role), *PLACEMENTS, *HANDS]
                self._choice("Starts on", spots, item["on"], _setter(item, "on"))
                hint = "The expert prefers the green grasps, which point so many degrees below the horizontal."
                tilt = self._gui.add_multi_slider("Grasp tilt", 0, 90, 5, tuple(item["grasp_tilt_deg"]), hint=hint)
                self._bind(tilt, _setter(item, "grasp_tilt_deg"))
                self._gui.add_button(f"Look at {role}").on_click(lambda _, role=role: self._look_at(role))
                self._button(f"Remove {role}", functools.partial(draft.remove, role))
        self._adder("object", KINDS, draft.add_object)

    def _places(self) -> None:
        draft = self._draft
        for role, placements in draft.kitchen["places"].items():
            with self._gui.add_folder(role):
                self._several("Is the", list(PLACEMENTS), placements)
                opened = self._gui.add_checkbox("Starts open", role in draft.kitchen["opened"])
                self._bind(opened, functools.partial(draft.set_opened, role))
                self._button(f"Remove {role}", functools.partial(draft.remove, role))
        self._adder("place", list(PLACEMENTS), draft.add_place)

    def _steps(self) -> None:
        draft, chore = self._draft, self._draft.chore

        def set_step(step: Plain, field: str, value: str) -> None:
            step |= {field: None if value == OWN_ARM else value, "say": None}
            draft.follow_steps()

        def set_rule(text: str) -> None:
            try:
                chore["success"] = json.loads(text or "null")
            except ValueError:
                chore["success"] = [text]
                raise InputError('The rule must be JSON, such as ["on", "mug", "table"].') from None

        for number, step in enumerate(draft.steps):
            options = {"target": draft.roles, "to": draft.roles, "arm": (OWN_ARM, "left", "right")}
            with self._gui.add_folder(f"{number + 1}. {step['skill']}"):
                for field in ("target", *["to"] * bool(step["to"]), "arm"):
                    edit = functools.partial(set_step, step, field)
                    self._choice(field.title(), options[field], step[field] or OWN_ARM, edit, rebuild=True)
                moves = {"Earlier": number - 1, "Later": number + 1, "Delete": None}
                self._bind(
                    self._gui.add_button_group("Step", list(moves)),
                    lambda way, number=number, moves=moves: draft.move_step(number, moves[way]),
                    rebuild=True,
                )
        self._adder("step", list(SKILLS), draft.add_step)
        hint = "One wording a line, with roles in braces. A change to the steps rewrites it."
        words = self._gui.add_text("Instructions", "\n".join(chore["instructions"]), multiline=True, hint=hint)
        self._bind(words, lambda text: chore.update(instructions=list(filter(None, map(str.strip, text.splitlines())))))
        rule = json.dumps(chore["success"]) if chore["success"] else ""
        self._bind(self._gui.add_text("Success", rule, multiline=True), set_rule)

    def _several(self, label: str, options: Sequence[str], chosen: list[str]) -> None:
        """One of `chosen` is drawn for each scene."""

        def choose(place: int, value: str) -> None:
            chosen[place : place + 1] = [value] * (value in options)

        for place, value in enumerate([*chosen, "nothing else"]):
            own = ["nothing else", *options] if place else options
            self._choice("or" if place else label, own, value, functools.partial(choose, place), rebuild=True)

    def _adder(self, noun: str, options: Sequence[str], add: Callable[[str], None]) -> None:
        choice = self._gui.add_dropdown(f"New {noun}", options)
        self._button(f"Add {noun}", lambda: add(choice.value))

    def _choice(self, label: str, options: Sequence[str], value: str, edit: Edit, rebuild: bool = False) -> None:
        choice = self._gui.add_dropdown(label, list(dict.fromkeys([*options, value])), initial_value=value)
        self._bind(choice, edit, rebuild)

    def _button(self, label: str, change: Callable[[], object]) -> None:
        self._gui.add_button(label).on_click(lambda _: self._apply(change, True))

    def _bind(self, control: Any, edit: Edit, rebuild: bool = False) -> None:
        listen = control.on_click if isinstance(control, viser.GuiButtonGroupHandle) else control.on_update
        listen(lambda _: self._apply(lambda: edit(control.value), rebuild))


def _setter(fields: Plain, name: str) -> Edit:
    return functools.partial(fields.__setitem__, name)
