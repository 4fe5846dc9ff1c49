"""The robots that take tool poses, in the rollout, on the fast physics and on the reference."""

import numpy as np
import pytest

from mbjax.core.arrays import stack
from mbjax.core.control import Failure, Playback
from mbjax.sim import poses
from mbjax.sim.physics.backends import make_physics
from mbjax.sim.physics.seam import PhysicsConfig
from mbjax.sim.reference.physics import ReferencePhysics
from mbjax.sim.robots.two_armed import tool_robot
from mbjax.sim.rollout import Driver, Rollout
from mbjax.sim.scenes.layout import lay_out
from mbjax.sim.tasks.task import TASKS

pytestmark = pytest.mark.slow
CONFIG = PhysicsConfig(backend="c", period_s=0.05, substeps=10)
DELAY = 2


@pytest.mark.parametrize("reference", [False, True])
@pytest.mark.parametrize("name", ["anubis", "rby1", "ai_worker"])
def test_a_robot_grips_a_block_lifts_it_and_drives_off_with_it(name, reference, robots, workbench, block):
    robot = tool_robot(name)
    home = robot.vector(robot.home)
    start, x = np.array(robot.state(home)), robot.footprint_m[1] + 0.27
    before = start.copy()
    before[10:19] = x - 0.08, -0.15, 0.98, 0, -1, 0, 0, 0, -1
    at = before + np.eye(23)[10] * (0.08 - robot.setback_m)
    closed = at + np.eye(23)[19]
    lifted = closed + 0.08 * np.eye(23)[12]
    leaving = lifted + np.pad([-0.3, 0.1, 0.4], (20, 0))
    legs = [(start, before, 30), (before, at, 20), (at, at, 8), (closed, closed, 30), (closed, lifted, 20)]
    actions = np.vstack([np.linspace(*leg) for leg in (*legs, (leaving, leaving, 100), (lifted, lifted, 20))])

    props = [block((0.02, 0.02, 0.05), (x, -0.15, 0.95)), block((0.02, 0.02, 0.02), (x, 0.5, 0.92))]
    setup = {"base_pose": poses.upright(), "joints": home, "damping": np.full(len(home), 1.2)}
    table = block((0.2, 0.6, 0.02), (x + 0.1, 0, 0.88))
    scenes = [workbench(props, table=table, observation_delay=np.int32(late), **setup) for late in (0, DELAY)]
    physics = ReferencePhysics(robot, CONFIG, looks=False) if reference else make_physics(robot, CONFIG)
    driver = Driver(Playback(np.float32(stack([actions] * 2)), np.full(2, len(actions), np.int32)))
    rollout = Rollout(robot, TASKS["pick"], physics, DELAY)
    outcome, recording = rollout.run(scenes, lay_out(robot, scenes, 2), driver, 500)

    steps = recording.of(0)
    assert outcome.failure[0] == Failure.NONE
    assert steps["held"][-1].tolist() == [False, True]
    np.testing.assert_allclose(steps["state"][-1, :19], lifted[:19], atol=0.01)
    np.testing.assert_allclose(steps["state"][-30, 20:], leaving[20:], atol=0.005)
    assert 0.3 < steps["state"][-1, 19] < 0.75
    turn, (forward, left) = 2.0, np.array([-0.3, 0.1]) / 0.4
    arc = (forward * np.sin(turn) - left * (1 - np.cos(turn)), forward * (1 - np.cos(turn)) + left * np.sin(turn), turn)
    np.testing.assert_allclose(steps["joints"][-1, :3], arc, atol=5e-4)
    np.testing.assert_allclose(recording.of(1)["state"][DELAY:], steps["state"][:-DELAY], atol=1e-5)
