"""The one rollout. Generation, evaluation and replay differ only in the controller that they hand to it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from mbjax.core.arrays import AnyArray, stack
from mbjax.core.control import Controller, Failure
from mbjax.sim.assets.bank import Bank
from mbjax.sim.physics.seam import Physics, Reading, Worlds
from mbjax.sim.poses import from_se3
from mbjax.sim.robots.kinematics import tool_pose
from mbjax.sim.robots.robot import Robot
from mbjax.sim.scenes.scene import Configuration, Scene
from mbjax.sim.tasks.task import Task

TICKS_PER_CALL = 8


class Outcome(NamedTuple):
    """How each world has fared so far."""

    running: Bool[AnyArray, " world"]
    length: Int[AnyArray, " world"]  # Actions run.
    reached: Bool[AnyArray, "world stage"]  # Whether each of the task's stages held at any step.
    failure: Int[AnyArray, " world"]  # Why the task did not hold at the end, once the world has stopped.

    @property
    def at_end(self) -> Bool[AnyArray, " world"]:
        return ~self.running & (self.failure == Failure.NONE)


class Steps(NamedTuple):
    """Row t holds what was measured at step t and the action that followed. Rows from `length` on mean nothing."""

    state: Float[AnyArray, "*batch state"]
    action: Float[AnyArray, "*batch action"]
    executed: Float[AnyArray, "*batch action"]
    phase: Int[AnyArray, "*batch"]
    success: Bool[AnyArray, "*batch"]
    tool_pose: Float[AnyArray, "*batch 7"]  # In the base's frame.
    configuration: Configuration


class Replanning(NamedTuple):
    """Replaces the controller every so many ticks, from the host. This is how a policy or a remote one takes part."""

    every: int
    plan: Callable[[Configuration, Float[AnyArray, "world state"], Bool[np.ndarray, " world"]], Controller]


class Carry(NamedTuple):
    worlds: Worlds
    controller: Any  # A `Controller`, or None until a `Replanning` has made one.
    outcome: Outcome


class Rollout:
    """Holds the compiled ticks for one robot, task and back end."""

    def __init__(self, robot: Robot, task: Task, physics: Physics) -> None:
        self.robot, self.task, self.physics = robot, task, physics
        self._state = jax.jit(jax.vmap(robot.state))
        self._decide = jax.jit(self._decide)
        scan = jax.jit(self.scan, static_argnames="ticks", compiler_options=physics.compiler_options)
        self._advance = scan if physics.traceable else self._loop

    def run(
        self, bank: Bank, scenes: Scene, driver: Controller | Replanning, max_steps: int, active: int | None = None
    ) -> tuple[Outcome, Steps]:
        """Runs the first `active` worlds until each stops. The steps come back with axes (world, step)."""
        carry, stretches = self.start(bank, scenes, None if isinstance(driver, Replanning) else driver, active), []
        while (running := np.asarray(carry.outcome.running)).any():
            ticks = TICKS_PER_CALL
            if isinstance(driver, Replanning):
                configuration = jax.device_get(self.physics.read(carry.worlds).configuration)
                controller = driver.plan(configuration, np.asarray(self._state(configuration.joints)), running)
                carry, ticks = carry._replace(controller=controller), driver.every
            carry, steps = self._advance(scenes, carry, max_steps, ticks=ticks)
            stretches.append(steps)
        steps = jax.tree.map(lambda *parts: np.concatenate(parts).swapaxes(0, 1), *jax.device_get(stretches))
        return jax.device_get(carry.outcome), steps

    def start(self, bank: Bank, scenes: Scene, controller: Controller | None, active: int | None = None) -> Carry:
        count = len(scenes.joints)
        zeros, running = np.zeros(count, np.int32), np.arange(count) < (active or count)
        outcome = Outcome(running, zeros, np.zeros((count, len(self.task.stages)), bool), zeros)
        return Carry(self.physics.load(bank, scenes), controller, outcome)

    def scan(self, scenes: Scene, carry: Carry, max_steps: int, ticks: int) -> tuple[Carry, Steps]:
        """Several ticks as one pure function, on a back end that can be traced."""
        return jax.lax.scan(lambda carry, _: self._tick(scenes, carry, max_steps), carry, length=ticks)

    def _loop(self, scenes: Scene, carry: Carry, max_steps: int, ticks: int) -> tuple[Carry, Steps]:
        rows = []
        for _ in range(ticks):
            carry, row = self._tick(scenes, carry, max_steps)
            rows.append(row)
        return carry, stack(rows)

    def _tick(self, scenes: Scene, carry: Carry, max_steps: int) -> tuple[Carry, Steps]:
        reading = self.physics.read(carry.worlds)
        controller, outcome, targets, row = self._decide(scenes, reading, carry.controller, carry.outcome, max_steps)
        return Carry(self.physics.step(carry.worlds, targets, outcome.running), controller, outcome), row

    def _decide(
        self, scenes: Scene, reading: Reading, controller: Controller, before: Outcome, max_steps: int
    ) -> tuple[Controller, Outcome, Float[Array, "world joint"], Steps]:
        """Judges the worlds as they stand, and asks the controller what to do next."""
        joints = reading.configuration.joints
        state = jax.vmap(self.robot.state)(joints)
        controller, command = controller.act(state)
        sound = before.running & (reading.fault == 0)
        stages = jnp.stack([holds(scenes, reading) & sound for holds in self.task.stages], axis=1)

        done = command.done | (before.length >= max_steps)
        failure = jnp.select(
            [
                reading.fault > 0,
                command.failure > 0,
                done,
                ~jnp.isfinite(command.executed).all(1),
            ],
            [
                reading.fault,
                command.failure,
                jnp.where(stages[:, -1], Failure.NONE, Failure.GOAL_NOT_MET),
                Failure.MALFORMED_ACTION,
            ],
        )
        running = before.running & ~done & (failure == Failure.NONE)
        failure = jnp.where(before.running, failure, before.failure)
        outcome = Outcome(running, before.length + running, before.reached | stages, failure)

        targets = jnp.where(running[:, None], jax.vmap(self.robot.servo_targets)(command.executed), joints)
        tool = from_se3(jax.vmap(lambda joints: tool_pose(self.robot, joints))(joints))
        row = Steps(state, command.action, command.executed, command.phase, stages[:, -1], tool, reading.configuration)
        return controller, outcome, targets, row
