"""The one rollout. Generation, evaluation and replay differ only in the driver that they hand to it."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from mbjax.core.arrays import choose, stack, take
from mbjax.core.control import Command, Controller, Failure
from mbjax.core.numeric import AnyArray
from mbjax.sim.chores.judge import Ledger, judge, view_of
from mbjax.sim.physics.seam import Physics, Reading, Worlds
from mbjax.sim.planning.collision import Obstacles
from mbjax.sim.records import Steps, record_step
from mbjax.sim.robots.robot import Robot
from mbjax.sim.robots.tool_control import ToolRobot
from mbjax.sim.scenes.goals import MAX_STAGES
from mbjax.sim.scenes.layout import Layout
from mbjax.sim.scenes.scene import Configuration, Scene
from mbjax.sim.tasks.predicates import Facts, remember
from mbjax.sim.tasks.task import Task
from mbjax.sim.tasks.trespass import trespass

TICKS_PER_CALL = 8
FOREVER = np.iinfo(np.int32).max


class Outcome(NamedTuple):
    """How each world has fared so far."""

    running: Bool[AnyArray, "*world"]
    length: Int[AnyArray, "*world"]  # Actions run.
    reached: Bool[AnyArray, "*world stage"]  # Whether each of the task's stages held at any step.
    failure: Int[AnyArray, "*world"]  # Why the task did not hold at the end, once the world has stopped.
    progress: Float[AnyArray, "*world"]  # The share of the stages that were reached.
    reached_at: Int[AnyArray, "*world stage"]  # The first step at which each of those held.

    @property
    def at_end(self) -> Bool[AnyArray, "*world"]:
        return ~self.running & (self.failure == Failure.NONE)


class Glance(NamedTuple):
    """The worlds between two stretches of ticks."""

    worlds: Worlds
    running: Bool[np.ndarray, " world"]
    configuration: Configuration
    observed: Configuration  # As it was the observation delay ago,
    state: Float[np.ndarray, "world state"]  # as this is.


class Driver(NamedTuple):
    """A controller, and a function that revises it from the host: to plan for an expert, or to query a policy."""

    controller: Any  # A `Controller`, or None until it has been revised.
    revise: Callable[[Any, Glance], Controller] | None = None
    every: int = TICKS_PER_CALL
    careful: bool = False  # Whether it is a failure to touch anything but the target, or with anything but a hand.
    settle: int = FOREVER  # A world stops when its task has held for so many ticks.


class Limits(NamedTuple):
    max_steps: int
    careful: bool
    settle: int = FOREVER


class Memory(NamedTuple):
    """Histories run from the last tick backward."""

    outcome: Outcome
    configurations: Configuration
    servo_targets: Float[AnyArray, "*world past joint"]
    rested: Float[AnyArray, "*world 7"]
    ledger: Ledger | None  # Of a chore.
    holding: Int[AnyArray, "*world"]  # The ticks in a row at which the task has held.


class Carry(NamedTuple):
    worlds: Worlds
    controller: Any
    memory: Memory


class Recording(NamedTuple):
    """With the axes (tick, world)."""

    steps: Steps
    real: Bool[AnyArray, "tick world"]

    def of(self, world: int) -> Steps:
        """A row for each action that was run, and one more for how the world was left."""
        return take(self.steps, (np.flatnonzero(self.real[:, world]), world))


class Rollout:
    """Holds the compiled ticks for one robot, task and back end."""

    def __init__(self, robot: Robot, task: Task, physics: Physics, max_delay: int) -> None:
        self.robot, self.task, self.physics, self.max_delay = robot, task, physics, max_delay
        self._decide, self._observe_all = jax.jit(self._decide), jax.jit(jax.vmap(self._observe))
        self._furniture = jax.jit(jax.vmap(Obstacles.of))
        scan = jax.jit(self.scan, static_argnames="ticks", compiler_options=physics.compiler_options)
        self.advance = scan if physics.traceable else self._loop

    def run(
        self, scenes: Sequence[Scene], layout: Layout, driver: Driver, max_steps: int, active: int | None = None
    ) -> tuple[Outcome, Recording]:
        """Runs the first `active` worlds until each stops."""
        carry, stretches = self.start(scenes, layout, driver.controller, active), []
        fixed = self.fix(layout, Limits(max_steps, driver.careful, driver.settle))
        while np.asarray(carry.memory.outcome.running).any():
            if driver.revise:
                carry = carry._replace(controller=driver.revise(carry.controller, self.glance(layout, carry)))
            carry, stretch = self.advance(fixed, carry, ticks=driver.every)
            stretches.append(jax.device_get(stretch))
        return jax.device_get(carry.memory.outcome), jax.tree.map(lambda *parts: np.concatenate(parts), *stretches)

    def start(self, scenes: Sequence[Scene], layout: Layout, controller: Any, active: int | None = None) -> Carry:
        count, joints = len(scenes), layout.setup.joints
        zeros, running = np.zeros(count, np.int32), np.arange(count) < (active or count)
        stages, ledger = (MAX_STAGES + 1, Ledger.blank(count)) if layout.goals else (len(self.task.stages), None)
        never = np.zeros((count, stages), np.int32)
        outcome = Outcome(running, zeros, never > 0, zeros, np.zeros(count, np.float32), never)
        past = jax.tree.map(
            lambda now: np.repeat(now[:, None], self.max_delay + 1, axis=1),
            Configuration(joints, layout.prop_poses),
        )
        memory = Memory(outcome, past, past.joints, np.full((count, 7), np.nan, np.float32), ledger, zeros)
        return Carry(self.physics.load(scenes, layout), controller, memory)

    def fix(self, layout: Layout, limits: Limits) -> tuple[Layout, Obstacles, Limits]:
        """What no tick changes, on the device."""
        return jax.device_put((layout, self._furniture(layout.boxes), limits))

    def glance(self, layout: Layout, carry: Carry) -> Glance:
        now = self.physics.read(carry.worlds).configuration
        observed = self._observe_all(layout.setup.observation_delay, now, carry.memory.configurations)
        return Glance(carry.worlds, *jax.device_get((carry.memory.outcome.running, now, *observed)))

    def review(self, fixed: tuple[Layout, Obstacles, Limits], carry: Carry) -> tuple[Carry, Recording]:
        """A tick without its physics, to judge the worlds while their controller is waiting."""
        _, memory, _, _, row = self._decide(*fixed, self.physics.read(carry.worlds), carry.controller, carry.memory)
        return carry._replace(memory=memory), row

    def scan(self, fixed: tuple[Layout, Obstacles, Limits], carry: Carry, ticks: int) -> tuple[Carry, Recording]:
        """Several ticks as one pure function, on a back end that can be traced."""
        return jax.lax.scan(lambda carry, _: self._tick(fixed, carry), carry, length=ticks)

    def _loop(self, fixed: tuple[Layout, Obstacles, Limits], carry: Carry, ticks: int) -> tuple[Carry, Recording]:
        rows = []
        for _ in range(ticks):
            carry, row = self._tick(fixed, carry)
            rows.append(row)
        return carry, stack(rows)

    def _tick(self, fixed: tuple[Layout, Obstacles, Limits], carry: Carry) -> tuple[Carry, Recording]:
        reading = self.physics.read(carry.worlds)
        controller, memory, targets, moving, row = self._decide(*fixed, reading, carry.controller, carry.memory)
        return Carry(self.physics.step(carry.worlds, targets, moving), controller, memory), row

    def _observe(self, delay: Int[Array, ""], now: Configuration, past: Configuration) -> tuple[Configuration, Array]:
        observed = choose(delay > 0, take(past, delay - 1), now)
        return observed, self.robot.state(observed.joints, past.joints[delay])

    def _decide(
        self,
        layout: Layout,
        furniture: Obstacles,
        limits: Limits,
        reading: Reading,
        controller: Controller,
        memory: Memory,
    ) -> tuple[Controller, Memory, Float[Array, "world joint"], Bool[Array, " world"], Recording]:
        """Asks the controller what to do next, and judges the worlds as they stand."""
        state = jax.vmap(self.robot.state)(reading.configuration.joints, memory.configurations.joints[:, 0])
        controller, command = controller.act(state)
        judge = jax.vmap(functools.partial(self._judge, limits))
        return controller, *judge(layout, furniture, reading, command, memory)

    def _judge(
        self, limits: Limits, layout: Layout, furniture: Obstacles, reading: Reading, command: Command, memory: Memory
    ) -> tuple[Memory, Float[Array, " joint"], Bool[Array, ""], Recording]:
        robot, setup, now, before = self.robot, layout.setup, reading.configuration, memory.outcome
        facts = remember(Facts(layout, reading, memory.rested))
        offense = trespass(
            robot,
            self.physics.solid_boxes,
            furniture,
            setup.base_pose,
            layout.hinges.travel == 0,
            take(memory.configurations, 0),
            now,
        )
        bumped = reading.contacts.bumps > 0
        fault = jnp.select(
            [reading.fault > 0, offense > 0, limits.careful & bumped], [reading.fault, offense, Failure.HIT_FURNITURE]
        )
        done, ledger = command.done | (before.length >= limits.max_steps), memory.ledger
        if layout.goals and ledger and isinstance(robot, ToolRobot):
            view = view_of(robot, layout, furniture, reading, take(memory.configurations, 0))
            ledger, stages, aborted = judge(layout.goals, view, ledger, robot.period_s)
            done, counted = done | aborted, jnp.append(layout.goals.stages >= 0, False)
        else:
            stages, counted = jnp.stack([holds(facts) for holds in self.task.stages]), None
        stages &= before.running & (fault == 0)
        holding = (memory.holding + 1) * stages[-1]
        done |= holding > limits.settle

        verdict = jnp.where(stages[-1], Failure.NONE, Failure.GOAL_NOT_MET)
        failure = jnp.select(
            [fault > 0, command.failure > 0, done, ~jnp.isfinite(command.executed).all()],
            [fault, command.failure, verdict, Failure.MALFORMED_ACTION],
        )
        running = before.running & ~done & (failure == Failure.NONE)
        moving = running & ~command.waiting
        failure = jnp.where(before.running, failure, before.failure)
        reached, reached_at = before.reached | stages, jnp.where(before.reached, before.reached_at, before.length)
        outcome = Outcome(running, before.length + moving, reached, failure, reached.mean(where=counted), reached_at)

        held = memory.servo_targets[0]
        targets = robot.servo_targets(command.executed, now.joints, held)
        late = jnp.vstack([targets, memory.servo_targets])[setup.action_delay]
        past = memory.configurations, memory.servo_targets
        past = choose(moving, jax.tree.map(_shift_in, (now, targets), past), past)
        observed, state = self._observe(setup.observation_delay, now, memory.configurations)
        steps = record_step(robot, facts, observed, state, command, held, stages[-1])
        steps |= {"progress": outcome.progress} if ledger else {}
        row = Recording(steps, moving | (before.running & ~running))
        memory = Memory(
            outcome, *past, facts.rested, *choose(moving, (ledger, holding), (memory.ledger, memory.holding))
        )
        return memory, jnp.where(moving, late, now.joints), moving, row


def _shift_in(newest: Array, past: Array) -> Array:
    return jnp.concatenate([newest[None], past[:-1]])
