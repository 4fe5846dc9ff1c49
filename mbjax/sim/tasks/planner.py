"""Finds the expert a plan from wherever it stands. This runs between ticks, for the worlds that wait for one."""

import dataclasses
import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxlie import SE3
from jaxtyping import Array, Bool, Float, Int

from mbjax.core.arrays import pad_rows, take
from mbjax.core.control import Failure
from mbjax.core.numeric import AnyArray
from mbjax.core.threads import map_ahead, usable_cores
from mbjax.sim.planning import solvers
from mbjax.sim.planning.collision import Obstacles, place_props
from mbjax.sim.planning.grasps import rank_grasps
from mbjax.sim.planning.plan import Move, Situation, is_clear, tabulate
from mbjax.sim.poses import from_se3, to_se3
from mbjax.sim.robots.robot import Robot
from mbjax.sim.scenes.layout import Layout
from mbjax.sim.scenes.scene import TARGET, Configuration
from mbjax.sim.tasks.expert import Course, Expert, ExpertConfig, Progress
from mbjax.sim.tasks.noise import scene_key
from mbjax.sim.tasks.situation import assess
from mbjax.sim.tasks.skills import Attempt, Route, box_points
from mbjax.sim.tasks.task import Task

OBSTACLES_AT_GRASP = 32
ARM_CLEARANCE_M = 0.01  # A mobile robot's motion planner keeps a margin of its own.


class Request(NamedTuple):
    layout: Layout
    configuration: Configuration
    failed_grasp: Float[AnyArray, "*world 7"]
    retries: Int[AnyArray, "*world"]
    round: Int[AnyArray, "*world"]  # Each tries other grasps, or the other arm.


class Planner:
    def __init__(self, robot: Robot, task: Task, config: ExpertConfig, period_s: float) -> None:
        self.robot, self.task, self.config, self.period_s = robot, task, config, period_s
        on_cpu = jax.default_backend() == "cpu"
        self.batch, self._threads = (1 if robot.mobile else 4, usable_cores()) if on_cpu else (256, 1)
        self._plan = jax.jit(jax.vmap(self._plan_world))
        self._example: Course | None = None

    def start(self, layout: Layout) -> Expert:
        """An expert that waits for its first plans."""
        zeros, start = np.zeros(len(layout.prop_poses), np.int32), Configuration(layout.setup.joints, layout.prop_poses)
        request = Request(layout, start, layout.prop_poses[:, 0], zeros, zeros)
        if self._example is None:  # This also compiles, which every thread would otherwise do.
            self._example = self._plan(take(request, np.zeros(self.batch, int)))[0]
        course = jax.tree.map(lambda leaf: np.zeros((len(zeros), *leaf.shape[1:]), leaf.dtype), self._example)
        progress = Progress(tick=zeros, clock=zeros, stalled=zeros, retries=zeros, needs_plan=zeros == 0, failure=zeros)
        return Expert(course, progress, layout.setup.key, self.robot, self.config, self.period_s)

    def revise(
        self, layout: Layout, expert: Expert, configuration: Configuration, running: Bool[np.ndarray, " world"]
    ) -> Expert:
        """Plans for the waiting worlds, once they fill a batch or the others have all stopped."""
        waiting = running & np.asarray(expert.waiting())
        if waiting.sum() < min(self.batch, running.sum()):
            return expert
        course, progress = jax.tree.map(np.array, (expert.course, expert.progress))
        request = Request(layout, configuration, course.grasp.copy(), progress.retries, np.zeros_like(progress.retries))
        unplanned = waiting.copy()

        def plan(worlds: Int[np.ndarray, " world"]) -> tuple[np.ndarray, Course, Bool[np.ndarray, " world"]]:
            found = self._plan(take(request, pad_rows(worlds, self.batch, "edge")))
            return worlds, *take(jax.device_get(found), slice(len(worlds)))

        for number in range(self.config.planning_rounds):
            request.round[:], queue = number, np.flatnonzero(unplanned)
            batches = (queue[start : start + self.batch] for start in range(0, len(queue), self.batch))
            for worlds, found, feasible in map_ahead(plan, batches, self._threads, 2 * self._threads):
                for into, rows in zip(jax.tree.leaves(course), jax.tree.leaves(found), strict=True):
                    into[worlds] = rows
                unplanned[worlds] = ~feasible
        progress.tick[waiting], progress.needs_plan[waiting], progress.failure[unplanned] = 0, False, Failure.NO_PLAN
        return dataclasses.replace(expert, course=course, progress=progress)

    def _plan_world(self, request: Request) -> tuple[Course, Bool[Array, ""]]:
        robot, layout, count = self.robot, request.layout, self.config.grasps_planned
        turn, other_arm = jnp.divmod(request.round, len(robot.arms))
        key = scene_key(layout.setup.key)
        key = jax.random.fold_in(jax.random.fold_in(key, request.retries + 2), request.round)
        now = assess(robot, self.task, layout, request.configuration, other_arm, key)
        target, failed = take(now.props, TARGET), to_se3(request.failed_grasp)
        nearby = now.obstacles.nearest((target @ layout.grasps[0, :3])[None], OBSTACLES_AT_GRASP)
        ranked = rank_grasps(
            robot, self.config.ranking, layout.grasps, layout.grasp_count, target, now.tool, failed, nearby
        )
        # Later rounds look ever further down the ranking, since neighbors in it tend to fail alike.
        places = turn**2 * count + (1 + turn) * jnp.arange(count)
        grasps, costs = take(ranked, places % jnp.maximum(jnp.isfinite(ranked[1]).sum(), 1))
        if robot.mobile:
            own = place_props(
                *take((layout.prop_colliders, request.configuration.prop_poses), slice(TARGET, TARGET + 1))
            )
            return self._navigate(now, grasps, jnp.isfinite(costs), Obstacles.of(take(own, 0), TARGET))
        # Each grasp is tried straight and with a detour, and the best that is feasible wins.
        grasps, costs = take((grasps, costs), np.arange(2 * count) // 2)
        courses, feasible = jax.vmap(functools.partial(self._follow, now))(grasps, jnp.arange(2 * count) % 2 == 1)
        feasible &= jnp.isfinite(costs)
        return take((courses, feasible), feasible.argmax())

    def _follow(self, now: Situation, grasp: SE3, detour: Bool[Array, ""]) -> tuple[Course, Bool[Array, ""]]:
        route = self._route(now, grasp, detour)
        return self._finish(
            now, grasp, route, route.moves, solvers.follow(self.robot, now, route.moves), ARM_CLEARANCE_M
        )

    def _navigate(
        self, now: Situation, grasps: SE3, usable: Bool[Array, " goal"], target: Obstacles
    ) -> tuple[Course, Bool[Array, ""]]:
        high = jnp.array(True)
        tracks = jax.vmap(lambda grasp: solvers.lay_track(now, self._route(now, grasp, high).moves))(grasps)
        solved, chosen = solvers.navigate(self.robot, self.config.motion, now, tracks, usable, target)
        route = self._route(now, grasp := take(grasps, chosen), high)
        return self._finish(now, grasp, route, solvers.with_approach(route.moves), solved, 0)

    def _route(self, now: Situation, grasp: SE3, detour: Bool[Array, ""]) -> Route:
        return self.task.solve(Attempt(self.robot, self.config.skills, now, grasp, detour))

    def _finish(
        self, now: Situation, grasp: SE3, route: Route, moves: list[Move], solved: solvers.Solved, margin_m: float
    ) -> tuple[Course, Bool[Array, ""]]:
        plan = tabulate(self.robot, now, moves, solved.knots, self.period_s, self.config.skills.joint_speed)
        clear = is_clear(self.robot, now, moves, plan, grasp.inverse() @ box_points(now.bounds[TARGET]), margin_m)
        goal = route.goal @ grasp.inverse() @ take(now.props, TARGET)
        return Course(plan, now.arm, now.chain, from_se3(grasp), from_se3(goal)), solved.feasible & clear
