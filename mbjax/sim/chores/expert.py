"""Runs a chore's skills on the host, and feeds their motions to the rollout a stretch of ticks at a time."""

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from mbjax.core.arrays import single_precision, take
from mbjax.core.control import Command
from mbjax.core.numeric import AnyArray
from mbjax.sim.chores.actor import Actor, GiveUp, Motions
from mbjax.sim.chores.chore import Chore
from mbjax.sim.chores.drift import Rows, drifted
from mbjax.sim.chores.judge import SUCCESS_S
from mbjax.sim.chores.stances import stow
from mbjax.sim.poses import to_se3
from mbjax.sim.robots.tool_control import ToolRobot, velocity_between
from mbjax.sim.rollout import TICKS_PER_CALL, Driver, Glance
from mbjax.sim.scenes.layout import Layout
from mbjax.sim.tasks.noise import NoiseConfig


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Script:
    """A `Controller` that plays each world's next rows, and then waits for more."""

    rows: Rows
    count: Int[AnyArray, " world"]
    done: Bool[AnyArray, " world"]
    failure: Int[AnyArray, " world"]
    cursor: Int[AnyArray, ""]
    robot: ToolRobot = dataclasses.field(metadata={"static": True})

    def act(self, state: Float[Array, "world state"]) -> tuple["Script", Command]:
        @jax.vmap
        def command(base: AnyArray, tools: AnyArray, closed: AnyArray) -> Array:
            return self.robot.command(to_se3(tools), closed, velocity_between(*base, self.robot.period_s))

        row, base, tools = take(self.rows, (jnp.arange(len(state)), jnp.minimum(self.cursor, self.count - 1)))
        label, executed = command(row.base, row.tools, row.closed), command(base, tools, row.closed)
        notes = {name: getattr(row, name) for name in ("phase", "subtask", "retries", "base_goal", "grasp_pose")}
        later = dataclasses.replace(self, cursor=self.cursor + 1)
        return later, Command(label, executed, self.done, self.cursor >= self.count, self.failure, notes)


def perform(actor: Actor, chore: Chore) -> Motions:
    yield from stow(actor, [0, 1])
    for actor.subtask, act in enumerate(chore.acts):
        yield from act.skill.run(actor, act.call, **act.options)
    yield actor.pause(SUCCESS_S + 0.3)


def chore_expert(robot: ToolRobot, chore: Chore, layout: Layout, noise: NoiseConfig) -> Driver:
    actors = [Actor(robot, chore.cast, take(layout, world)) for world in range(len(layout.prop_poses))]
    plays, queued = [perform(actor, chore) for actor in actors], [Rows.faithful(actor.pause(0)) for actor in actors]
    rngs = [np.random.default_rng([*actor.layout.setup.key, 1]) for actor in actors]
    still = [Rows.faithful(take(actor.pause(robot.period_s), [0] * TICKS_PER_CALL)) for actor in actors]
    rows = jax.tree.map(lambda *fields: single_precision(np.stack(fields)), *still)
    fields = jax.tree.leaves(rows)

    def revise(_: Any, glance: Glance) -> Script:
        count, done, failure = (np.zeros(len(actors), kind) for kind in (np.int32, bool, np.int32))
        for world in np.flatnonzero(glance.running):
            try:
                while not len(queued[world].base):
                    actors[world].look(take(glance.configuration, world))
                    queued[world] = drifted(noise, actors[world], next(plays[world]), rngs[world])
            except StopIteration:
                done[world] = True
            except GiveUp as cause:
                failure[world] = cause.failure
            count[world] = ticks = min(len(queued[world].base), TICKS_PER_CALL)
            for into, field in zip(fields, jax.tree.leaves(queued[world]), strict=True):
                into[world, :ticks] = field[:ticks]
            queued[world] = take(queued[world], np.s_[ticks:])
        copied = jax.device_put(jax.tree.map(np.array, rows))
        return Script(copied, count, done, failure, np.zeros((), np.int32), robot)

    return Driver(None, revise, careful=True)
