"""Finds the expert a plan from wherever it stands. This runs between ticks, for the worlds that wait for one."""

import dataclasses
import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxlie import SE3
from jaxtyping import Array, Bool, Float, Int

from mbjax.core.arrays import AnyArray, pad_rows, take
from mbjax.core.control import Failure
from mbjax.sim.planning.collision import Obstacles, place_props, prop_bounds, scene_obstacles
from mbjax.sim.planning.grasps import rank_grasps
from mbjax.sim.planning.plan import Situation, plan_moves
from mbjax.sim.poses import from_se3, to_se3
from mbjax.sim.robots.kinematics import tool_pose
from mbjax.sim.robots.robot import Robot
from mbjax.sim.scenes.layout import Layout
from mbjax.sim.scenes.scene import PARTNER, TARGET, Configuration
from mbjax.sim.tasks.expert import Course, Expert, ExpertConfig, Progress
from mbjax.sim.tasks.skills import Attempt, box_points
from mbjax.sim.tasks.task import Task

OBSTACLES, OBSTACLES_AT_GRASP = 64, 32


class Request(NamedTuple):
    layout: Layout
    configuration: Configuration
    failed_grasp: Float[AnyArray, "*world 7"]
    retries: Int[AnyArray, "*world"]
    round: Int[AnyArray, "*world"]  # Each tries the next few grasps.


class Planner:
    def __init__(self, robot: Robot, task: Task, config: ExpertConfig, period_s: float) -> None:
        self.robot, self.task, self.config, self.period_s = robot, task, config, period_s
        self.batch = 8 if jax.default_backend() == "cpu" else 256
        self._plan = jax.jit(jax.vmap(self._plan_world))

    def start(self, layout: Layout) -> Expert:
        """An expert that waits for its first plans."""
        zeros = np.zeros(len(layout.prop_poses), np.int32)
        request = Request(
            layout, Configuration(layout.setup.joints, layout.prop_poses), layout.prop_poses[:, 0], zeros, zeros
        )
        shapes = self._plan.eval_shape(take(request, np.zeros(self.batch, int)))[0]
        course = jax.tree.map(lambda leaf: np.zeros((len(zeros), *leaf.shape[1:]), leaf.dtype), shapes)
        progress = Progress(tick=zeros, clock=zeros, retries=zeros, needs_plan=zeros == 0, failure=zeros)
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
        queue = np.flatnonzero(waiting).tolist()
        while queue:
            worlds, queue = np.array(queue[: self.batch]), queue[self.batch :]
            found, feasible = jax.device_get(self._plan(take(request, pad_rows(worlds, self.batch, "edge"))))
            for into, rows in zip(jax.tree.leaves(course), jax.tree.leaves(found), strict=True):
                into[worlds] = rows[: len(worlds)]
            stuck = worlds[~feasible[: len(worlds)]]
            request.round[stuck] += 1
            queue += stuck[request.round[stuck] < self.config.planning_rounds].tolist()
        progress.tick[waiting], progress.needs_plan[waiting] = 0, False
        progress.failure[request.round == self.config.planning_rounds] = Failure.NO_PLAN
        return dataclasses.replace(expert, course=course, progress=progress)

    def _plan_world(self, request: Request) -> tuple[Course, Bool[Array, ""]]:
        """Plans a few grasps side by side, each straight and with a detour, and takes the best that is feasible."""
        robot, layout, count = self.robot, request.layout, self.config.grasps_planned
        now = self._situation(request)
        target = take(now.props, TARGET)
        nearby = now.obstacles.nearest(target.translation()[None], OBSTACLES_AT_GRASP)
        ranked = rank_grasps(
            robot, layout.grasps, layout.grasp_count, target, now.tool, to_se3(request.failed_grasp), nearby
        )
        # Later rounds look ever further down the ranking, since neighbors in it tend to fail alike.
        places = request.round**2 * count + (1 + request.round) * jnp.arange(count)
        grasps, costs = take(ranked, jnp.repeat(places % jnp.maximum(jnp.isfinite(ranked[1]).sum(), 1), 2))
        courses, feasible = jax.vmap(functools.partial(self._try, now))(grasps, jnp.arange(2 * count) % 2 == 1)
        feasible &= jnp.isfinite(costs)
        return take((courses, feasible), feasible.argmax())

    def _try(self, now: Situation, grasp: SE3, detour: Bool[Array, ""]) -> tuple[Course, Bool[Array, ""]]:
        route = self.task.solve(Attempt(self.robot, self.config.skills, now, grasp, detour))
        load = grasp.inverse() @ box_points(now.bounds[TARGET])
        plan, feasible = plan_moves(self.robot, self.period_s, now, route.moves, load)
        goal = route.goal @ grasp.inverse() @ take(now.props, TARGET)
        return Course(plan, from_se3(grasp), from_se3(goal)), feasible

    def _situation(self, request: Request) -> Situation:
        layout, (joints, prop_poses) = request.layout, request.configuration
        base, arm = to_se3(layout.setup.base_pose), joints[: self.robot.arm_dof]
        tool, props = base @ tool_pose(self.robot, arm), place_props(layout.prop_colliders, prop_poses)
        shoulder = base @ jnp.array([0, 0, self.robot.shoulder_m])
        route = jnp.vstack([prop_poses[: PARTNER + 1, :3], tool.translation(), shoulder])
        key = jax.random.wrap_key_data(layout.setup.key, impl="threefry2x32")
        return Situation(
            base=base,
            arm=arm,
            tool=tool,
            props=to_se3(prop_poses),
            bounds=prop_bounds(props),
            obstacles=scene_obstacles(props, layout.boxes).nearest(route, OBSTACLES),
            surface=Obstacles.of(take(layout.boxes, slice(1))),
            key=jax.random.fold_in(jax.random.fold_in(key, request.retries + 2), request.round),
        )
