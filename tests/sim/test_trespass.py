"""Only some furniture has contacts, and only with some links. Whatever enters the rest fails its episode."""

import numpy as np
import pytest

CUBE = (0.02, 0.02, 0.02)


@pytest.fixture(scope="module")
def props(block):
    return [block(CUBE, (0.6, 0, 1.02)), block(CUBE, (0.6, 0.3, 1.02))]


@pytest.fixture(scope="module")
def swing(simulator):
    """Actions that turn the whole arm about its base."""
    home = simulator.robot.vector(simulator.robot.home)[:8]
    return lambda angle_rad: home + np.outer(np.linspace(0, angle_rad, 30), np.eye(8)[0])


def test_an_elbow_that_swings_into_a_cupboard_is_a_failure(make_simulator, workbench, block, props, swing, play):
    scene = workbench(props, [block((0.1, 0.1, 0.1), (0, -0.3, 1.6))])  # The elbow is behind the base, 0.6 m up.
    (hit, _), (clear, _) = play(make_simulator("quickstart"), [scene] * 2, [swing(1.5), swing(-0.2)])
    assert (hit.failure, clear.failure) == ("entered_furniture", "goal_not_met")
    assert 5 < hit.steps < 30


@pytest.mark.parametrize(("solid_boxes", "failure"), [(1, "entered_furniture"), (2, "goal_not_met")])
def test_a_hand_is_stopped_by_furniture_or_else_fails(
    make_simulator, workbench, block, props, swing, play, solid_boxes, failure
):
    scene = workbench(props, [block((0.05, 0.05, 0.05), (0.27, 0.2, 1.45))])
    simulator = make_simulator("quickstart", f"PhysicsConfig.solid_boxes = {solid_boxes}")
    ((result, _),) = play(simulator, [scene], [swing(0.45)])
    assert result.failure == failure


@pytest.mark.parametrize(("solid_boxes", "failure"), [(1, "passed_through"), (2, "goal_not_met")])
def test_a_prop_lands_on_a_thin_shelf_or_else_fails(
    make_simulator, workbench, block, props, swing, play, solid_boxes, failure
):
    scene = workbench([props[0], block(CUBE, (0.6, 0.3, 1.26))], [block((0.1, 0.1, 0.005), (0.6, 0.3, 1.2))])
    simulator = make_simulator("quickstart", f"PhysicsConfig.solid_boxes = {solid_boxes}")
    ((result, _),) = play(simulator, [scene], [swing(0)])
    assert result.failure == failure


def test_a_trespass_voids_an_earlier_success(make_simulator, expert_attempts, block, play):
    scene, _, steps = expert_attempts("quickstart")[0]
    to_the_left = block((0.2, 0.2, 0.2), scene.setup.base_pose[:3] + np.array([0, 0.6, 0.4]))
    scene = scene._replace(fixtures=(*scene.fixtures, to_the_left))
    onward = steps["executed"][-2] + np.outer(np.linspace(0, 2, 40), np.eye(8)[0])
    simulator = make_simulator("quickstart", "PhysicsConfig.solid_boxes = 1")
    ((result, seen),) = play(simulator, [scene], [np.vstack([steps["executed"][:-1], onward])])
    assert seen["success"].any()
    assert (result.failure, result.oracle, result.progress) == ("entered_furniture", False, 0)
