"""Times IK beside mink on the same targets and one core: `pip install mink`, then `python benchmarks/ik.py --help`.

Both sides begin at home, may restart from random postures, keep to the joints' limits, and are judged by MuJoCo.
"""

import json
import os
import time
from collections.abc import Callable

import cyclopts
import jax
import mink
import mujoco
import numpy as np
from jaxlie import SE3
from jaxtyping import Array, Float

from mbjax.core.numeric import floats
from mbjax.sim.planning.chain import Chain, build_chain
from mbjax.sim.planning.ik import DAMPING, TOLERANCE_M, TOLERANCE_RAD, search_ik
from mbjax.sim.robots.built_in import RobotName, built_in_robot

BATCH = 256
MINK_STARTS, MINK_ITERATIONS = 32, 15

Goals = Float[np.ndarray, "target 7"]  # A quaternion and then a position, as both mink and jaxlie have it.


class Case:
    """A robot's first chain, and a model with no other joints, so that mink does not pay for those."""

    def __init__(self, name: RobotName) -> None:
        robot = built_in_robot(name)
        ids, self.site, spec = robot.chains[0], robot.arms[0].tool, robot.spec()
        self.chain: Chain = build_chain(robot.model, ids, self.site, robot.outline, robot.vector(robot.home))
        others = [spec.joint(joint) for index, joint in enumerate(robot.joint_names) if index not in ids]
        for element in (*spec.actuators, *spec.equalities, *others):
            spec.delete(element)
        self.model = spec.compile()

    def tool_poses(self, postures: Float[np.ndarray, "target dof"]) -> Goals:
        data, found = mujoco.MjData(self.model), np.empty((len(postures), 7))
        for q, pose in zip(postures, found, strict=True):
            data.qpos = q
            mujoco.mj_kinematics(self.model, data)
            mujoco.mju_mat2Quat(pose[:4], data.site(self.site).xmat)
            pose[4:] = data.site(self.site).xpos
        return found

    def score(self, solve: Callable[[], np.ndarray], goals: Goals) -> dict[str, float]:
        began = time.process_time()
        postures = solve()
        seconds, found = time.process_time() - began, self.tool_poses(postures)
        shift_m = np.linalg.norm(found[:, 4:] - goals[:, 4:], axis=1)
        turn_rad = 2 * np.arccos(np.abs((found[:, :4] * goals[:, :4]).sum(1)).clip(max=1))
        inside = np.isclose(postures.clip(*self.chain.limits), postures, atol=1e-5).all(1)
        solved = inside & (shift_m < TOLERANCE_M) & (turn_rad < TOLERANCE_RAD)
        return {"solved": solved.mean(), "solves_per_s": round(solved.sum() / seconds)}


def time_ours(case: Case, goals: Goals, seed: int) -> dict[str, float]:
    def solve(item: tuple[Array, Array]) -> Array:
        return search_ik(case.chain, SE3(item[0]), item[1]).q

    batches = floats(goals).reshape(-1, BATCH, 7)
    items, began = (batches, jax.random.split(jax.random.key(seed), len(batches))), time.process_time()
    solve_all = jax.jit(lambda items: jax.lax.map(solve, items)).lower(items).compile()
    compile_s = round(time.process_time() - began, 1)
    return case.score(lambda: np.vstack(np.asarray(solve_all(items), float)), goals) | {"compile_s": compile_s}


def time_mink(case: Case, goals: Goals, seed: int) -> dict[str, float]:
    configuration, limits = mink.Configuration(case.model), [mink.ConfigurationLimit(case.model)]
    task = mink.FrameTask(case.site, "site", position_cost=1, orientation_cost=1, lm_damping=0.01)
    rng = np.random.default_rng(seed + 1)

    def solve(goal: np.ndarray) -> np.ndarray:
        task.set_target(mink.SE3(goal))
        for start in range(MINK_STARTS):
            configuration.update(rng.uniform(*case.chain.limits) if start else case.chain.home)
            for _ in range(MINK_ITERATIONS):
                velocity = mink.solve_ik(configuration, [task], 1, "daqp", damping=DAMPING, limits=limits)
                configuration.integrate_inplace(velocity, 1)
                error = task.compute_error(configuration)
                if error[:3] @ error[:3] < TOLERANCE_M**2 and error[3:] @ error[3:] < TOLERANCE_RAD**2:
                    return configuration.q
        return configuration.q

    return case.score(lambda: np.array(list(map(solve, goals))), goals)


def main(batches: int = 8, seed: int = 0) -> None:
    """Print both sides' share of solved targets, and their solves per second of CPU time, as JSON.

    Args:
        batches: Of 256 targets. Each target is the tool pose of a random posture within the limits.
        seed: Of the targets and the restarts.
    """
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # Before JAX starts its threads.
    jax.config.update("jax_platforms", "cpu")
    results = {}
    for name in ("fr3", "rby1"):
        case = Case(name)
        postures = np.random.default_rng(seed).uniform(*case.chain.limits, (batches * BATCH, case.model.nq))
        goals = case.tool_poses(postures)
        ours, theirs = time_ours(case, goals, seed), time_mink(case, goals, seed)
        results[name] = {
            "mbjax": ours,
            "mink": theirs,
            "ratio": round(ours["solves_per_s"] / theirs["solves_per_s"], 1),
        }
    print(json.dumps(results, indent=1))


if __name__ == "__main__":
    cyclopts.run(main)
