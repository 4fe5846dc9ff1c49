"""Chains, IK and the motion planner, against MuJoCo."""

import itertools
import pathlib
import types
from typing import NamedTuple

import jax
import mujoco
import numpy as np
import pytest
from jaxlie import SE3

from mbjax.core.arrays import choose, stack
from mbjax.core.numeric import floats
from mbjax.sim import poses, robots
from mbjax.sim.planning.chain import build_chain, sphere_centers, tool_jacobian, tool_pose
from mbjax.sim.planning.collision import Obstacles
from mbjax.sim.planning.ik import least_squares, pose_error, search_ik, solve_ik
from mbjax.sim.planning.motion import APPROACH_KNOTS, MotionConfig, plan_motion

FLOAT32_ATOL = 2e-5  # Rounding over ten joints and a few meters.
KNOTS, BOXES, MOVING_BOXES, GOALS = 40, 48, 16, 4
HOMES = {"left": (0.5, 0, 0, -2.3, 0, -0.5, 0), "right": (0.5, 0, 0, -2.3, 0, -0.5, 0)}
KINDS = ("pick", "drawer", "cabinet", "oven", "push", "pull")


def spec_of(name):
    return mujoco.MjSpec.from_file(str(pathlib.Path(robots.__file__).with_name(f"{name}.xml")))


RBY1 = spec_of("rby1").compile()


def outline_geoms(model):
    return np.flatnonzero(model.geom_group == 4)


def outline_of(model):
    geoms = outline_geoms(model)
    return types.SimpleNamespace(
        link=model.geom_bodyid[geoms] - 1, center=model.geom_pos[geoms], radius=model.geom_size[geoms, 0]
    )


def arm_ids(side):
    return [RBY1.joint(name).id for name in ("base_x", "base_y", "base_yaw", *(f"{side}_arm_{i}" for i in range(7)))]


def resting_joints(crouch_rad=0.0):
    joints = np.zeros(RBY1.njnt)
    joints[RBY1.joint("torso_1").id + np.arange(3)] = crouch_rad * np.array([1, -2, 1])
    for side, home in HOMES.items():
        joints[arm_ids(side)[3:]] = home
    return joints


def rby1_chain(side, joints):
    return build_chain(RBY1, arm_ids(side), f"{side}_tool", outline_of(RBY1), joints)


def box(center, half, yaw_rad=0.0):
    return np.append(poses.upright(center, yaw_rad), half)


def obstacles_of(boxes, count):
    padded = np.vstack([*boxes, *[box((0, 0, 0), (0, 0, 0))] * (count - len(boxes))])
    own = poses.invert(padded[:, :7])
    matrices = np.tile(np.eye(4), (count, 1, 1))
    matrices[:, :3, :3], matrices[:, :3, 3] = poses.axes(own), own[:, :3]
    radius = np.where(np.arange(count) < len(boxes), 0, -np.inf)
    return Obstacles(floats(matrices), floats(padded[:, 7:]), floats(radius), np.zeros(count, np.int32))


class Problem(NamedTuple):
    side: str
    joints: np.ndarray  # The whole robot, at the start.
    paths: np.ndarray  # (goal, knot, 7)
    boxes: list
    moving: np.ndarray  # (knot, box, 10)
    usable: tuple = (True,) * GOALS

    def arguments(self):
        return (
            rby1_chain(self.side, self.joints),
            floats(self.joints[arm_ids(self.side)]),
            SE3(floats(np.roll(self.paths, -3, axis=-1))),
            np.array(self.usable),
            obstacles_of(self.boxes, BOXES),
            stack([obstacles_of(boxes, MOVING_BOXES) for boxes in self.moving]),
        )


def draw_problem(kind, seed, crouch_rad=0.0):
    """The thing to handle stands near the origin, and faces the robot, which starts at negative x."""
    rng = np.random.default_rng(seed)
    progress, hinge = np.linspace(0, 1, KNOTS - 6), rng.choice([-1, 1])
    side, back_m, height = ("left" if hinge > 0 else "right"), 0.06, rng.uniform(0.75, 1.1)
    boxes = [box((0.75, 0, 1.2), (0.05, 3, 1.2)), box((0.35, 0, 0.5), (0.33, 1.0, 0.55))]
    boxes += [box((-2.6, 0, 1.2), (0.05, 3, 1.2)), box((-1.2, rng.choice([-1.7, 1.7]), 0.4), (0.4, 0.3, 0.4))]

    def swing(pivot, xyz_rad):
        return [poses.compose(poses.turned(pivot, np.multiply(xyz_rad, at)), poses.upright(-pivot)) for at in progress]

    if kind == "pick":
        handle = np.array([rng.uniform(0.08, 0.25), 0, height + 0.04])
        boxes[1] = box((0.35, 0, height / 2), (0.35, 0.6, height / 2))
        boxes += [box((rng.uniform(0.1, 0.5), y, height + 0.06), (0.04, 0.04, 0.06)) for y in (-0.45, -0.25, 0.4)]
        parts, yaw_rad = [box(handle, (0.02, 0.02, 0.04))], rng.uniform(0, np.pi)
        grasps = [poses.turned(handle, (np.pi, 0, yaw_rad + turn * np.pi / 2)) for turn in range(GOALS)]
        shifts = [poses.upright((0, 0.25 * hinge * max(1.5 * at - 0.5, 0), min(0.6 * at, 0.16))) for at in progress]
    else:
        height = rng.uniform(0.8, 1.0) - 0.25 * crouch_rad
        if kind in ("push", "pull"):
            height, back_m = rng.uniform(0.9, 1.1), 0.15
            boxes[:2] = [box((0.03, y, 1.2), (0.05, 1.5, 1.2)) for y in (-2, 2)]
            handle, parts = np.array([-0.06, -0.32 * hinge, height]), [box((0.02, 0, 1.0), (0.02, 0.48, 1.0))]
            shifts = swing(np.array([0, 0.48 * hinge, 0]), (0, 0, 1.13 * hinge * (1 if kind == "push" else -1)))
        elif kind == "cabinet":
            handle, parts = np.array([-0.04, -0.18 * hinge, height]), [box((0.01, 0, 0.55), (0.01, 0.23, 0.45))]
            shifts = swing(np.array([0, 0.23 * hinge, 0]), (0, 0, -1.1 * hinge))
        elif kind == "oven":
            height += 0.3
            handle, parts = np.array([-0.04, 0, height]), [box((0.01, 0, height - 0.2), (0.01, 0.3, 0.25))]
            shifts = swing(np.array([0, 0, height - 0.45]), (0, -1.0, 0))
        else:
            handle, parts = np.array([-0.04, 0, height]), [box((0.25, 0, height), (0.25, 0.25, 0.08))]
            shifts = [poses.upright((-0.3 * at, 0, 0)) for at in progress]
        closing = np.array([0, 1, 0] if kind == "cabinet" else [0, 0, 1])
        # The wrist cannot go far below the shoulder, and an oven's door tips the hand up as it drops.
        dips = (1.2, 2.0) if kind == "oven" else (0, 0.5)
        grasps = [poses.from_axes(handle, flip * closing, (1, 0, -dip)) for dip in dips for flip in (1, -1)]
    shifts = np.array([shifts[0]] * 6 + shifts)
    backs = np.array([poses.upright((0, 0, -back_m * max(1 - knot / 6, 0))) for knot in range(KNOTS)])
    paths = poses.compose(shifts, poses.compose(np.array(grasps)[:, None], backs))
    moving = np.stack(
        [np.hstack([poses.compose(shifts, part[:7]), np.tile(part[7:], (KNOTS, 1))]) for part in parts], 1
    )
    joints = resting_joints(crouch_rad)
    joints[:3] = rng.uniform((-1.4, -0.7, -0.8), (-0.75, 0.7, 0.8))
    return Problem(side, joints, paths, boxes, moving)


@jax.jit
def _plan(*arguments):
    return plan_motion(*arguments, MotionConfig())


def plan(problem, seed=0):
    return jax.device_get(_plan(*problem.arguments(), jax.random.key(seed)))


def travel(q):
    return np.abs(np.diff(q, axis=0)).sum()


class Oracle:
    """The problem in MuJoCo, with each box on a mocap body."""

    def __init__(self, problem):
        spec, self.problem = spec_of("rby1"), problem
        for index, part in enumerate([*problem.boxes, *problem.moving[0]]):
            body = spec.worldbody.add_body(mocap=True, pos=part[:3], quat=part[3:7])
            body.add_geom(name=f"box{index}", type=mujoco.mjtGeom.mjGEOM_BOX, size=part[7:])
        self.model = spec.compile()
        self.data = mujoco.MjData(self.model)
        self.boxes = [self.model.geom(f"box{index}").id for index in range(self.model.nmocap)]
        self.outline = outline_geoms(self.model)
        self.hand = self.on(f"{problem.side}_hand")

    def on(self, *names):
        return [geom for geom in self.outline if self.model.body(self.model.geom_bodyid[geom]).name.startswith(names)]

    def pose(self, q, knot=0):
        self.data.qpos = self.problem.joints
        self.data.qpos[arm_ids(self.problem.side)] = q
        moving = self.problem.moving[knot]
        self.data.mocap_pos[-len(moving) :], self.data.mocap_quat[-len(moving) :] = moving[:, :3], moving[:, 3:7]
        mujoco.mj_kinematics(self.model, self.data)

    def gap_m(self, geoms, others):
        return min(mujoco.mj_geomDistance(self.model, self.data, a, b, 1, None) for a in geoms for b in others)

    def self_gap_m(self):
        side = self.problem.side
        other = "right" if side == "left" else "left"
        forearm = self.on(f"{side}_hand", *(f"{side}_arm_{i}" for i in range(3, 7)))
        return self.gap_m(forearm, self.on("base", "torso", "head", other))

    def gaps_m(self, knots):
        """Also between the knots, at places that the planner does not check."""
        gaps = []
        for q in np.vstack([np.linspace(a, b, 7) for a, b in itertools.pairwise(knots)]):
            self.pose(q)
            gaps.append(min(self.gap_m(self.outline, self.boxes), self.self_gap_m()))
        return np.array(gaps)


def assert_sound(problem, motion):
    oracle, ids = Oracle(problem), arm_ids(problem.side)
    assert motion.feasible
    assert len(motion.approach) == APPROACH_KNOTS + 1
    np.testing.assert_array_equal(motion.approach[0], floats(problem.joints[ids]))
    np.testing.assert_array_equal(motion.approach[-1], motion.along[0])
    every = np.vstack([motion.approach, motion.along])
    np.testing.assert_allclose(every.clip(*RBY1.jnt_range[ids].T), every, atol=FLOAT32_ATOL)
    assert np.abs(np.diff(motion.along, axis=0)).max() < 0.35
    gaps_m = oracle.gaps_m(motion.approach)
    # A corner can come a little nearer between the planner's own samples.
    assert gaps_m.min() > min(1.2 * gaps_m[0], 0) - 0.003
    assert gaps_m[len(gaps_m) // 2 :].min() > -0.003
    for knot, (q, goal) in enumerate(zip(motion.along, problem.paths[motion.goal], strict=True)):
        oracle.pose(q, knot)
        tool = oracle.data.site(f"{problem.side}_tool")
        np.testing.assert_allclose(tool.xpos, goal[:3], atol=1e-3)
        np.testing.assert_allclose(tool.xmat.reshape(3, 3), poses.axes(goal), atol=1e-2)
        assert oracle.gap_m(np.setdiff1d(oracle.outline, oracle.hand), oracle.boxes) > 0
        assert oracle.self_gap_m() > 0


def odd_arm():
    """Six joints with slanted axes, offset anchors and reference positions, and a seventh to freeze among them."""
    rng, spec = np.random.default_rng(0), mujoco.MjSpec()
    body = spec.worldbody
    for index in range(7):
        body = body.add_body(pos=rng.normal(0, 0.1, 3), quat=rng.normal(size=4))
        kind = mujoco.mjtJoint.mjJNT_SLIDE if index == 4 else mujoco.mjtJoint.mjJNT_HINGE
        body.add_joint(type=kind, axis=rng.normal(size=3), pos=rng.normal(0, 0.1, 3), ref=0.3)
        body.add_geom(size=(0.05, 0, 0), pos=rng.normal(0, 0.1, 3), group=4)
    body.add_site(name="tool", pos=(0.1, 0, 0.1), quat=(1, 2, 3, 4))
    return spec.compile(), [0, 1, 3, 4, 5, 6], "tool"


ARMS = {
    "fr3": lambda: (spec_of("fr3").compile(), list(range(7)), "tool"),
    "rby1": lambda: (RBY1, arm_ids("right"), "right_tool"),
    "odd": odd_arm,
}


@pytest.mark.parametrize("name", ARMS)
def test_kinematics_match_mujoco(name):
    model, ids, site = ARMS[name]()
    data, jacobian = mujoco.MjData(model), np.zeros((6, model.nv))
    data.qpos = np.random.default_rng(1).uniform(-1, 1, model.nq)
    mujoco.mj_kinematics(model, data)
    mujoco.mj_comPos(model, data)
    mujoco.mj_jacSite(model, data, jacobian[:3], jacobian[3:], model.site(site).id)

    @jax.jit
    def kinematics(joints, q):
        chain = build_chain(model, ids, site, outline_of(model), joints)
        tool, ours = tool_jacobian(chain, q)
        return tool.translation(), tool.rotation().as_matrix().ravel(), ours, sphere_centers(chain, q)

    joints = np.where(np.isin(np.arange(model.nq), ids), 0.5, data.qpos)
    expected = data.site(site).xpos, data.site(site).xmat, jacobian[:, ids], data.geom_xpos[outline_geoms(model)]
    for ours, theirs in zip(kinematics(joints, data.qpos[ids]), expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=FLOAT32_ATOL)


def test_least_squares_is_the_pseudoinverse():
    rng = np.random.default_rng(0)
    jacobian, motion = floats(rng.normal(size=(6, 10))), floats(rng.normal(size=6))
    # The damping shortens the answer a little.
    np.testing.assert_allclose(jax.jit(least_squares)(jacobian, motion), np.linalg.pinv(jacobian) @ motion, atol=1e-3)


def test_ik_solves_reachable_targets_and_no_others():
    model, ids, site = ARMS["fr3"]()
    limits = model.jnt_range[ids].T
    chain = build_chain(model, ids, site, outline_of(model), model.jnt_range.mean(1))
    truths = floats(np.random.default_rng(0).uniform(*limits, (300, 7)))

    @jax.jit
    def solve(truths, shifts_m):
        tool_poses = jax.vmap(lambda q: tool_pose(chain, q))
        goals = SE3.from_translation(shifts_m) @ tool_poses(truths)
        found = search_ik(chain, goals, jax.random.key(0))
        local = jax.vmap(lambda goal, start: solve_ik(chain, goal, start, 8))(goals, truths + 0.05)
        return found, pose_error(goals, tool_poses(found.q)), local

    found, error, local = jax.device_get(solve(truths, np.zeros((300, 3))))
    assert found.converged.mean() >= 0.99
    assert (np.linalg.norm(error[found.converged].reshape(-1, 2, 3), axis=-1) < (1e-3, 1e-2)).all()
    np.testing.assert_allclose(found.q.clip(*limits), found.q, atol=FLOAT32_ATOL)
    assert local.converged.mean() > 0.95
    assert np.median(np.abs(local.q - truths).max(1)) < 0.1
    assert not solve(truths, np.full((300, 3), 2.0))[0].converged.any()


@pytest.mark.parametrize("crouch_rad", [0, 0.738])
@pytest.mark.parametrize("kind", KINDS)
def test_motions_are_clear_in_mujoco(kind, crouch_rad):
    for seed in range(2):
        problem = draw_problem(kind, seed, crouch_rad)
        assert_sound(problem, plan(problem, seed))


def test_the_approach_goes_around_an_obstacle():
    problem = draw_problem("drawer", 0)
    problem.joints[:3] = -2.1, 0.1, 0
    problem.boxes.append(box((-1.4, 0, 0.25), (0.1, 0.1, 0.25)))
    motion = plan(problem)
    assert_sound(problem, motion)
    assert Oracle(problem).gaps_m(motion.approach[[0, -1]]).min() < -0.05


def test_a_start_inside_an_obstacle_may_move_away():
    problem = draw_problem("drawer", 0)
    problem.joints[:3] = -1.3, 0, 0
    problem.boxes.append(box((-1.78, 0, 0.5), (0.1, 0.5, 0.5)))
    motion = plan(problem)
    assert_sound(problem, motion)
    assert Oracle(problem).gaps_m(motion.approach[:2])[0] < -0.01


def test_the_nearest_usable_goal_is_chosen():
    problem = draw_problem("drawer", 0)._replace(boxes=[])
    problem.moving[..., 2] = -5  # In the open, the goals differ only in how far away they are.
    problem.joints[:3] = -1.0, 0, 0
    problem.paths[:] = problem.paths[plan(problem).goal]
    problem.paths[..., 1] += np.array([[-1.5], [1.8], [0.2], [0.9]])
    nearest, next_nearest = plan(problem), plan(problem._replace(usable=(True, True, False, True)))
    assert (nearest.goal, next_nearest.goal) == (2, 3)
    assert travel(nearest.approach) < travel(next_nearest.approach)
    assert travel(nearest.approach) < 1.1 * travel(nearest.approach[[0, -1]])


def test_a_new_key_gives_a_new_motion():
    problem = draw_problem("pick", 0)
    np.testing.assert_array_equal(plan(problem, 0).along, plan(problem, 0).along)
    assert not np.array_equal(plan(problem, 0).along, plan(problem, 1).along)


def test_impossible_problems_are_infeasible():
    problem = draw_problem("drawer", 0)
    problem.joints[:3] = -2.0, 0, 0
    walled_off = problem._replace(boxes=[*problem.boxes, box((-1.45, 0, 1.2), (0.02, 5, 1.2))])
    too_high = problem._replace(paths=problem.paths + np.eye(7)[2] * 2)
    assert plan(problem).feasible
    for impossible in (walled_off, too_high, problem._replace(usable=(False,) * GOALS)):
        motion = plan(impossible)
        assert not motion.feasible
        assert np.isfinite(motion.approach).all()


def test_each_world_chooses_its_arm_and_lowers_for_tpu():
    def plan_with(is_left, joints, *arguments):
        return _plan(choose(is_left, rby1_chain("left", joints), rby1_chain("right", joints)), *arguments)

    problem = draw_problem("pull", 0)
    worlds = stack([(np.array(True), floats(problem.joints), *problem.arguments()[1:])] * 2)
    traced = jax.jit(jax.vmap(plan_with)).trace(*worlds, jax.random.split(jax.random.key(0)))
    assert "callback" not in traced.lower(lowering_platforms=("tpu",)).as_text()
