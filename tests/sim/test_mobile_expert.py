"""The RB-Y1's expert, against geometry and against plain MuJoCo."""

import mujoco
import numpy as np
import pytest

from mbjax.core.control import Failure
from mbjax.sim import poses
from mbjax.sim.planning.plan import Phase
from mbjax.sim.scenes.scene import Configuration
from mbjax.sim.tasks.planner import Request

DOORS = 8
DELTAS, GRIPPERS = np.r_[0:10, 11:18], [10, 18]


@pytest.fixture(scope="module")
def attempts(door_simulator, draw, attempt):
    return attempt(door_simulator, [item.scene for item in draw(door_simulator, DOORS)])


@pytest.fixture(scope="module")
def kept(attempts):
    return [item for item in attempts if item.failure == Failure.NONE]


def from_robot(scene):
    """The way to the target's hinge, and to its handle."""
    leaf, base = scene.props[0].pose, scene.setup.base_pose[:3]
    return leaf[:3] - base, poses.apply(leaf, scene.grasps[0, :3]) - base


def opens_away(scene):
    hinge, handle = from_robot(scene)
    return np.cross(poses.axes(scene.props[0].pose) @ scene.hinges.axis[0], handle - hinge) @ handle > 0


def servo_targets(action, joints, start):
    """Section 3 of MolmoBot, in the model's order: base, torso, each arm with its fingers, and head."""
    left, right = (np.full(2, 0.05 * (action[gripper] > 0)) for gripper in GRIPPERS)
    base, torso = joints[:3] + action[:3], action[19] * np.array([0, 1, -2, 1, 0, 0])
    return np.r_[base, torso, joints[9:16] + action[3:10], left, joints[18:25] + action[11:18], right, start[27:]]


def test_the_expert_opens_most_doors_both_ways(kept):
    assert len(kept) >= 0.7 * DOORS
    assert {opens_away(item.scene) for item in kept} == {False, True}
    for scene, _, steps in kept:
        turn = poses.compose(poses.invert(scene.props[0].pose), steps["prop_poses"][-1, 0])
        assert 2 * np.arccos(turn[3]) == pytest.approx(steps["opening"][-1], abs=1e-3)
        assert steps["opening"][-1] >= 0.67 * scene.hinges.travel[0]


def test_the_instruction_says_push_or_pull_by_the_side_that_the_robot_starts_on(door_simulator, draw):
    drawn = draw(door_simulator, 24)
    expected = [f"{'Push' if opens_away(item.scene) else 'Pull'} the door open" for item in drawn]
    assert [door_simulator.describe(item)[0] for item in drawn] == expected
    assert len(set(expected)) == 2


def test_the_arm_on_the_hinges_side_does_the_work(kept):
    on_that_side, used = [], set()
    for scene, _, steps in kept:
        hinge, handle = from_robot(scene)
        (arm,) = np.flatnonzero((steps["action"][steps["retries"] == 0][:, GRIPPERS] > 0).any(0))
        assert steps["touching"][steps["phase"] == Phase.ARTICULATE, arm].any()
        on_that_side.append(arm == (0 if np.cross(handle, hinge)[2] > 0 else 1))
        used.add(arm)
    assert used == {0, 1}
    assert on_that_side.count(False) <= 1  # The other arm steps in when that one finds no plan.


def test_commands_lead_by_at_most_5_hundredths_and_the_head_stays_as_it_started(kept):
    for scene, _, steps in kept:
        assert 0.02 < np.abs(steps["action"][:, DELTAS]).max() <= np.float32(0.05)
        assert np.abs(steps["executed"][:, DELTAS]).max() <= 0.05 + 1e-6
        assert set(steps["executed"][:, GRIPPERS].ravel()) == {-100, 100}
        np.testing.assert_allclose(
            (steps["action_absolute"] - steps["state"][:, :20])[:, DELTAS], steps["action"][:, DELTAS], atol=1e-6
        )
        assert np.abs(steps["joints"][:, 27:] - scene.setup.joints[27:]).max() < 0.005
    assert np.ptp([item.scene.setup.joints[27:] for item in kept], axis=0).min() > 0.1


def test_nothing_but_friction_holds_a_handle(door_simulator, kept, play):
    pulls = [item for item in kept if not opens_away(item.scene)]
    scenes, actions = [item.scene for item in pulls], [item.steps["executed"][:-1].copy() for item in pulls]
    model = door_simulator.physics.load(scenes, door_simulator.lay_out(scenes)).template.model
    assert model.eq_type.tolist() == [mujoco.mjtEq.mjEQ_JOINT.value] * 2
    assert all("finger" in model.joint(joint).name for joint in (*model.eq_obj1id, *model.eq_obj2id))
    for own in actions:
        own[:, GRIPPERS] = -100
    three = (scenes * 3)[:3], (actions * 3)[:3]  # As many as the data set replays, so that this is compiled once.
    for scene, (result, steps) in zip(three[0], play(door_simulator, *three), strict=True):
        assert result.failure == "goal_not_met"
        assert steps["opening"].max() < 0.1 * scene.hinges.travel[0]


def test_in_plain_mujoco_the_door_opens_and_the_robot_never_touches_a_wall_or_furniture(
    door_simulator, kept, fresh_world
):
    for scene, _, steps in kept[:4]:
        (model, data), touched = fresh_world(scene, robot=door_simulator.robot), set()
        roots = model.body_rootid[model.geom_bodyid]
        for action in steps["executed"][:-1]:
            data.ctrl = servo_targets(action, data.qpos, scene.setup.joints)
            for _ in range(50):
                mujoco.mj_step(model, data)
                touched.update(roots[data.contact.geom].ravel())
        assert {model.body(root).name for root in touched} == {"root", "prop0"}
        assert data.qpos[-1] >= 0.67 * scene.hinges.travel[0]
        assert (model.geom_conaffinity[model.body_weldid[model.geom_bodyid] == 0] == 1).all()  # It could have.


def test_planning_calls_no_lapack_which_deadlocks_when_all_threads_do(door_simulator, attempts):
    layout, zero = door_simulator.lay_out([attempts[0].scene]), np.zeros(1, np.int32)
    start = Configuration(layout.setup.joints, layout.prop_poses)
    lowered = door_simulator.planner._plan.lower(Request(layout, start, layout.prop_poses[:, 0], zero, zero))
    assert "lapack" not in lowered.as_text()


def test_a_bump_drops_the_experts_attempt(door_simulator, attempts, block, attempt):
    def with_a_doorstop(scene, _, steps):
        """Just within the front of the base, where that stands as the hand closes."""
        spot = poses.apply(steps["base_pose"][(steps["phase"] == Phase.CLOSE).argmax()], (0.36, 0, 0.1))
        return scene._replace(fixtures=(*scene.fixtures, block((0.04,) * 3, spot)))

    unaware = door_simulator.lay_out([item.scene for item in attempts])
    bumped = attempt(
        door_simulator, [with_a_doorstop(*item) for item in attempts], lambda _: door_simulator.expert(unaware)
    )
    failures = [after.failure for before, after in zip(attempts, bumped, strict=True) if not before.failure]
    assert set(failures) == {Failure.HIT_FURNITURE}


@pytest.mark.slow
@pytest.mark.parametrize(("preset", "least"), [("pick", 0.8), ("place", 0.8), ("open", 0.7), ("door", 0.7)])
def test_the_expert_succeeds_in_most_attempts(expert_attempts, preset, least):
    rate = np.mean([item.failure == Failure.NONE for item in expert_attempts(f"rby1/{preset}")])
    assert rate >= least - 0.1  # So few attempts have a standard error of 0.07.
