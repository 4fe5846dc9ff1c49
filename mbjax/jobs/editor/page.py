"""Joins the forms, the view and the simulator on a page that only this machine can open."""

import contextlib
import dataclasses
import html
import threading
import time
from collections.abc import Callable, Generator
from typing import Self

import viser

from mbjax.core.errors import InputError
from mbjax.jobs import drivers
from mbjax.jobs.editor.draft import Draft
from mbjax.jobs.editor.forms import Forms
from mbjax.jobs.editor.view import View
from mbjax.jobs.scoring import Trial, run_trials
from mbjax.sim.chores.cast import Cast
from mbjax.sim.records import Steps
from mbjax.sim.rollout import Rollout
from mbjax.sim.scenes.arrangement import Split
from mbjax.sim.simulator import SimConfig, Simulator

HOST, PLAYED_AT_ONCE = "127.0.0.1", 4


class Editor:
    """`save` stores a config, and returns what to tell the user."""

    def __init__(self, config: SimConfig, save: Callable[[SimConfig], str], port: int) -> None:
        self._draft, self._save, self._lock = Draft(config), save, threading.RLock()
        self._drawn_from: object = None
        self._steps: Steps | None = None
        self._rollouts: dict[str, Rollout] = {}  # By robot, so that each is compiled once.
        self._server = viser.ViserServer(HOST, port, label="mbjax scene", verbose=False)
        self.address, gui = f"http://{HOST}:{self._server.get_port()}", self._server.gui
        gui.configure_theme(show_logo=False, show_share_button=False)
        gui.main_panel.dock_right()
        gui.main_panel.set_width(420)
        self._view, self._status = View(self._server), gui.add_html("")
        self._number = gui.add_number("Scene", 0, min=0, max=2**31 - 1, step=1, hint="As `generate` numbers them.")
        self._number.on_update(lambda _: self._apply(lambda: None, False))
        jobs = {"Whole room": self._view.look_at, "Run the expert": self._run, "Save": self._store}
        buttons = gui.add_button_group("Do", list(jobs))
        buttons.on_click(lambda _: self._attempt(jobs[buttons.value]))
        self._time = gui.add_slider("Step", 0, 1, 1, 0, visible=False)
        self._time.on_update(lambda _: self._pose())
        self._playing = gui.add_checkbox("Play", False, visible=False)
        self._playing.on_update(lambda _: self._play())
        self._forms = Forms(gui, self._draft, self._apply, self._look_at)
        self._apply(lambda: None, True)

    def wait(self) -> None:
        self._server.sleep_forever()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._playing.value = False
        self._server.stop()

    def _apply(self, change: Callable[[], object], rebuild: bool) -> None:
        with self._reporting():
            change()
            if rebuild:
                self._forms.build()
            self._draw()
            self._say(f"“{self._instruction}” Not saved yet.")

    def _attempt(self, job: Callable[[], None]) -> None:
        with self._reporting():
            self._draw()
            job()

    def _draw(self) -> None:
        config, number = self._draft.config(), int(self._number.value)
        if (config, number) == self._drawn_from:
            return
        self._simulator = Simulator(dataclasses.replace(config, block_size=1))
        self._drawn = drawn = self._simulator.sampler.draw(Split.TRAIN, 0, number)
        self._instruction = self._simulator.describe(drawn)[0]
        self._steps, self._playing.value, self._playing.visible, self._time.visible = None, False, False, False
        assert config.kitchen
        self._cast = Cast(config.kitchen)
        self._view.show(self._simulator.robot, drawn.scene, self._cast)
        if drawn.notes["house"] != self._house if self._drawn_from else True:
            self._view.look_at()
        self._drawn_from, self._house = (config, number), drawn.notes["house"]

    def _run(self) -> None:
        self._say("Running. The first run compiles for a while.")
        simulator, trial = self._simulator, Trial(self._drawn.scene, self._instruction)
        simulator.rollout = self._rollouts.setdefault(simulator.robot.name, simulator.rollout)
        ((result, _, steps),) = run_trials(simulator, drivers.expert, [trial], 1)
        self._steps, seconds = steps(), result.steps * simulator.embodiment.period_s
        self._time.max, self._time.value, self._time.visible = max(result.steps, 1), 0, True
        self._playing.visible = True
        if result.at_end:
            self._say(f"The expert succeeded in {seconds:.0f} s.")
        else:
            doing = self._drawn.notes["subtasks"][self._steps["subtask"][-1]]
            self._say(f"The expert failed with {result.failure} after {seconds:.0f} s, at “{doing}”", bad=True)

    def _store(self) -> None:
        self._say(self._save(self._draft.config()))

    def _look_at(self, role: str) -> None:
        self._attempt(lambda: self._view.look_at(self._cast.moving.index(role)))

    def _pose(self) -> None:
        with self._lock:
            if self._steps:
                row = min(int(self._time.value), len(self._steps["joints"]) - 1)
                self._view.pose(self._steps["joints"][row], self._steps["prop_poses"][row])

    def _play(self) -> None:
        while self._playing.value:
            self._time.value = (self._time.value + PLAYED_AT_ONCE) % int(self._time.max)
            time.sleep(self._simulator.embodiment.period_s)

    @contextlib.contextmanager
    def _reporting(self) -> Generator[None]:
        with self._lock:
            try:
                yield
            except InputError as error:
                self._say(str(error), bad=True)

    def _say(self, text: str, bad: bool = False) -> None:
        style = f"padding: .5em 1em; font-size: .9em; overflow-wrap: anywhere; color: {'#b3261e' if bad else '#15692f'}"
        self._status.content = f'<div role="status" style="{style}">{html.escape(text)}</div>'
