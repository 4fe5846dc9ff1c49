"""Our robot against the makers' models, and our kinematics against MuJoCo's."""

import jax
import jax.numpy as jnp
import mujoco
import numpy as np
import pytest

from mbjax.sim.planning.chain import build_chain, tool_jacobian, tool_pose
from mbjax.sim.planning.ik import solve_ik
from mbjax.sim.reference.makers import fr3
from mbjax.sim.robots.built_in import built_in_robot
from mbjax.sim.robots.kinematics import link_poses, tool_poses

FR3 = built_in_robot("fr3")
HOME, LIMITS = FR3.vector(FR3.home), FR3.limits[:, :7]
CHAIN = build_chain(FR3.model, range(7), "tool", FR3.outline, HOME)
TENTH_MM = 1e-4
ARMS = np.random.default_rng(0).uniform(*LIMITS, (200, 7))


@pytest.fixture(scope="module")
def makers(robots):
    return fr3(FR3).spec.compile()


def posed(model, arm):
    data = mujoco.MjData(model)
    data.qpos[:7] = data.ctrl[:7] = arm
    mujoco.mj_forward(model, data)
    return data


def test_links_and_tool_match_the_makers_models(makers):
    def matrices(arm):
        links = link_poses(FR3, jnp.pad(arm, (0, 2)))
        return jnp.concatenate([links.as_matrix()[:8], tool_poses(FR3, links).as_matrix()])

    for arm, ours in zip(ARMS, np.asarray(jax.jit(jax.vmap(matrices))(ARMS)), strict=True):
        data = posed(makers, arm)
        frames = [*(data.body(f"fr3_link{i}") for i in range(8)), data.site("hand/pinch")]
        assert np.linalg.norm(ours[:, :3, 3] - [frame.xpos for frame in frames], axis=1).max() < TENTH_MM
        np.testing.assert_allclose(ours[:, :3, :3].reshape(-1, 9), [frame.xmat for frame in frames], atol=1e-5)


def test_limits_and_inertia_match_the_makers_models(makers):
    np.testing.assert_array_equal(LIMITS.T, np.float32(makers.jnt_range[:7]))
    np.testing.assert_array_equal(FR3.model.actuator_forcerange[:7], makers.jnt_actfrcrange[:7])
    for arm in ARMS[:10]:
        weight_nm = [posed(model, arm).qfrc_bias[:7] for model in (FR3.model, makers)]
        np.testing.assert_allclose(*weight_nm, atol=0.05)  # Of up to 50 N m. The hand is one lump in ours.


@pytest.mark.parametrize("command", [0, 128, 255])
def test_the_gripper_opens_and_reads_like_the_real_one(makers, command):
    real, ours = posed(makers, HOME[:7]), posed(FR3.model, HOME[:7])
    real.ctrl[7], ours.ctrl = command, FR3.servo_targets(np.append(HOME[:7], command), HOME, HOME)
    mujoco.mj_step(makers, real, 500)
    mujoco.mj_step(FR3.model, ours, 500)
    pad_thickness_m = 0.008
    real_gap_m = np.linalg.norm(real.geom("hand/left_pad1").xpos - real.geom("hand/right_pad1").xpos) - pad_thickness_m
    state = FR3.state(ours.qpos)
    assert 0.085 - ours.qpos[7:].sum() == pytest.approx(real_gap_m, abs=0.002)
    # The maker's model shuts at 0.78 rad, and a DROID at 0.82.
    assert state[7] == pytest.approx(real.qpos[7], abs=0.05)


def test_the_jacobian_matches_mujocos():
    for arm, ours in zip(ARMS, jax.jit(jax.vmap(lambda arm: tool_jacobian(CHAIN, arm)[1]))(ARMS), strict=True):
        expected = np.zeros((6, FR3.model.nv))
        mujoco.mj_jacSite(FR3.model, posed(FR3.model, arm), expected[:3], expected[3:], FR3.model.site("tool").id)
        np.testing.assert_allclose(ours, expected[:, :7], atol=1e-5)


def test_ik_reaches_what_it_can_and_says_when_it_cannot():
    home = HOME[:7]
    arms = home + np.random.default_rng(1).uniform(-0.5, 0.5, (100, 7))
    goals = jax.jit(jax.vmap(lambda arm: tool_pose(CHAIN, arm)))(arms)
    solve = jax.jit(jax.vmap(lambda goal: solve_ik(CHAIN, goal, home, 20)))
    solutions = solve(goals)
    assert solutions.converged.all()
    reached = [posed(FR3.model, arm).site("tool").xpos for arm in solutions.q]
    np.testing.assert_allclose(reached, goals.translation(), atol=TENTH_MM)

    far = solve(type(goals)(goals.wxyz_xyz.at[:, 4].add(2)))
    assert not far.converged.any()
    assert ((far.q >= LIMITS[0] - 1e-6) & (far.q <= LIMITS[1] + 1e-6)).all()
