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
from mbjax.sim.chores.judge import SUCCESS_S
from mbjax.sim.chores.motion import Motion
from mbjax.sim.chores.stances import stow
from mbjax.sim.poses import to_se3
from mbjax.sim.robots.tool_control import ToolRobot, velocity_between
from mbjax.sim.rollout import TICKS_PER_CALL, Driver, Glance
from mbjax.sim.scenes.layout import Layout


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Script:
    """A `Controller` that plays each world's next rows, and then waits for more."""

    rows: Motion
    count: Int[AnyArray, " world"]
    done: Bool[AnyArray, " world"]
    failure: Int[AnyArray, " world"]
    cursor: Int[AnyArray, ""]
    robot: ToolRobot = dataclasses.field(metadata={"static": True})

    def act(self, state: Float[Array, "world state"]) -> tuple["Script", Command]:
        def command(row: Motion) -> Array:
            velocity = velocity_between(*row.base, self.robot.period_s)
            return self.robot.command(to_se3(row.tools), row.closed, velocity)

        row = take(self.rows, (jnp.arange(len(state)), jnp.minimum(self.cursor, self.count - 1)))
        action, waiting = jax.vmap(command)(row), self.cursor >= self.count
        notes = {name: getattr(row, name) for name in ("phase", "subtask", "retries", "base_goal", "grasp_pose")}
        later = dataclasses.replace(self, cursor=self.cursor + 1)
        return later, Command(action, action, self.done, waiting, self.failure, notes)


def perform(actor: Actor, chore: Chore) -> Motions:
    yield from stow(actor, [0, 1])
    for actor.subtask, act in enumerate(chore.acts):
        yield from act.skill.run(actor, act.call, **act.options)
    yield actor.pause(SUCCESS_S + 0.3)


def chore_expert(robot: ToolRobot, chore: Chore, layout: Layout) -> Driver:
    actors = [Actor(robot, chore.cast, take(layout, world)) for world in range(len(layout.prop_poses))]
    plays, queued = [perform(actor, chore) for actor in actors], [actor.pause(0) for actor in actors]
    still = [take(actor.pause(robot.period_s), [0] * TICKS_PER_CALL) for actor in actors]
    rows = Motion(*(single_precision(np.stack(field)) for field in zip(*still, strict=True)))

    def revise(_: Any, glance: Glance) -> Script:
        count, done, failure = (np.zeros(len(actors), kind) for kind in (np.int32, bool, np.int32))
        for world in np.flatnonzero(glance.running):
            try:
                while not len(queued[world].phase):
                    actors[world].look(take(glance.configuration, world))
                    queued[world] = next(plays[world])
            except StopIteration:
                done[world] = True
            except GiveUp as cause:
                failure[world] = cause.failure
            count[world] = ticks = min(len(queued[world].phase), TICKS_PER_CALL)
            for into, field in zip(rows, queued[world], strict=True):
                into[world, :ticks] = field[:ticks]
            queued[world] = Motion(*(field[ticks:] for field in queued[world]))
        return Script(jax.device_put(Motion(*map(np.array, rows))), count, done, failure, np.zeros((), np.int32), robot)

    return Driver(None, revise, careful=True)
