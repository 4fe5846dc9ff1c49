"""Each success rule on both sides of each of its thresholds, from made-up readings."""

import jax
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from mbjax.core.arrays import take
from mbjax.core.numeric import floats
from mbjax.sim import poses
from mbjax.sim.physics.contacts import POINTS, Contacts
from mbjax.sim.physics.seam import Reading
from mbjax.sim.scenes.scene import Configuration
from mbjax.sim.tasks.predicates import Facts, remember

WEIGHT_N = 0.1 * 9.81
TRAY = np.array([0.6, 0.2, 1.01])  # It is 20 x 20 x 2 cm, and the target is a 4 cm cube.
START = np.array([0.6, -0.2, 1.02])


def leaning(degrees, upward=WEIGHT_N):
    return upward * np.array([np.tan(np.radians(degrees)), 0, 1])


def moved(x=0, y=0, z=0, roll=0, yaw=0):
    return poses.turned((x, y, z), np.radians([roll, 0, yaw]))


@pytest.fixture(scope="module")
def judge(make_simulator, workbench, block):
    """Whether a preset's task holds after some moments. The target's pose is given in the tray's frame."""
    props = [block((0.02, 0.02, 0.02), START), block((0.1, 0.1, 0.01), TRAY)]

    def holds(preset, *moments, overrides=()):
        simulator, rested = make_simulator(preset, *overrides), floats([np.nan] * 7)
        layout = take(simulator.lay_out([workbench(props, rules=simulator.config.success.rules())]), 0)
        for moment in map(dict, moments):
            prop_poses = layout.prop_poses.copy()
            prop_poses[1] = poses.compose(prop_poses[1], moment.pop("tray", moved()))
            prop_poses[0] = poses.compose(prop_poses[1], moment.pop("target"))
            nothing = Contacts(0, 0, [0], 0, np.zeros(3), np.zeros((2, 3)), *np.zeros((2, POINTS, 3)))
            contacts = Contacts(*map(floats, nothing._replace(**moment)))
            reading = Reading(Configuration(layout.setup.joints, prop_poses), np.zeros(9), contacts, 0)
            facts = jax.jit(remember)(Facts(layout, reading, rested))
            rested = facts.rested
        return bool(jax.jit(simulator.task.stages[-1])(facts))

    return holds


@pytest.mark.parametrize(
    ("rise_m", "with_robot", "with_others", "holds"),
    [(0.011, 2, 0, True), (0.009, 2, 0, False), (0.05, 0, 0, False), (0.05, 2, 1, False)],
    ids=["lifted", "too low", "thrown", "leaning on something"],
)
def test_the_pick_rule(judge, rise_m, with_robot, with_others, holds):
    target = moved(*START - TRAY + (0, 0, rise_m))
    assert judge("fr3/pick", {"target": target, "with_robot": with_robot, "with_others": with_others}) == holds


CARRIED = {"target": moved(z=0.03), "partner_force": leaning(0)}
PLACINGS = {
    "carried": ({}, True),
    "51% of the weight": ({"partner_force": leaning(0, 0.51 * WEIGHT_N)}, True),
    "49% of the weight": ({"partner_force": leaning(0, 0.49 * WEIGHT_N)}, False),
    "inside the cone": ({"partner_force": leaning(29)}, True),
    "outside the cone": ({"partner_force": leaning(31)}, False),
    "pressed down": ({"partner_force": -leaning(0)}, False),
    "not released": ({"with_robot": 1}, False),
    "shifted 9.9 cm": ({"tray": moved(0.07, 0.07)}, True),
    "shifted 10.2 cm": ({"tray": moved(0.072, 0.072)}, False),
    "tilted 44 degrees": ({"tray": moved(roll=44)}, True),
    "tilted 46 degrees": ({"tray": moved(roll=46)}, False),
    "spun round": ({"tray": moved(roll=20, yaw=170)}, True),
}


@pytest.mark.parametrize("preset", ["fr3/place", "fr3/place_color"])
@pytest.mark.parametrize("case", PLACINGS)
def test_the_place_rule(judge, preset, case):
    change, holds = PLACINGS[case]
    assert judge(preset, CARRIED | change) == holds


@pytest.mark.parametrize(
    ("later", "holds"),
    [
        ({"target": moved(x=0.004, z=0.03)}, True),
        ({"target": moved(x=0.006, z=0.03)}, False),
        ({"target": moved(z=0.03, yaw=9)}, True),
        ({"target": moved(z=0.03, yaw=11)}, False),
        ({"target": moved(z=0.03), "tray": moved(x=0.05, yaw=40)}, True),
        ({"target": moved(z=0.03), "with_robot": 1}, False),
    ],
    ids=["4 mm", "6 mm", "9 degrees", "11 degrees", "moved together", "grasped again"],
)
def test_a_pose_in_which_the_target_was_carried_counts_without_a_force(judge, later, holds):
    assert judge("fr3/place", CARRIED, later) == holds
    assert not judge("fr3/place", later)


def test_creeping_does_not_renew_the_remembered_pose(judge):
    assert not judge("fr3/place", CARRIED, {"target": moved(x=0.004, z=0.03)}, {"target": moved(x=0.008, z=0.03)})


def touching(height_m, degrees):
    """Beside the tray, with one contact so far above the target's center."""
    one = np.eye(POINTS)[:, :1]
    point, normal = TRAY + np.array([0.1, 0, height_m]), leaning(degrees) / np.linalg.norm(leaning(degrees))
    return {"target": moved(x=0.12), "partner_points": one * point, "partner_normals": one * normal}


@pytest.mark.parametrize(
    ("moment", "holds"),
    [
        ({"target": moved(z=0.039)}, True),
        ({"target": moved(z=0.041)}, False),
        ({"target": moved(z=0.019)}, False),
        ({"target": moved(x=0.101, z=0.03)}, False),
        (touching(-0.01, 29), True),
        (touching(-0.01, 31), False),
        (touching(0.01, 0), False),
    ],
    ids=["9 mm above", "11 mm above", "below the middle", "beside", "from below", "from the side", "from above"],
)
def test_the_lenient_switch_adds_the_released_codes_test(judge, moment, holds):
    assert judge("fr3/place", moment, overrides=["SuccessConfig.lenient_support = True"]) == holds
    assert not judge("fr3/place", moment)


BESIDE = {"target": moved(y=-0.13, z=0.01), "surface_force": [leaning(0), leaning(0)]}
NEIGHBORS = {
    "beside": ({}, True),
    "4.9 cm apart": ({"target": moved(y=-0.169, z=0.01)}, True),
    "5.1 cm apart": ({"target": moved(y=-0.171, z=0.01)}, False),
    "4.9 cm apart at the corners": ({"target": moved(0.155, 0.155, 0.01)}, True),
    "5.1 cm apart at the corners": ({"target": moved(0.156, 0.156, 0.01)}, False),
    "turned so that its corner is near": ({"target": moved(y=-0.175, z=0.01, yaw=45)}, True),
    "target off the surface": ({"surface_force": [np.zeros(3), leaning(0)]}, False),
    "reference off the surface": ({"surface_force": [leaning(0), np.zeros(3)]}, False),
    "propped at 79 degrees": ({"surface_force": [leaning(79), leaning(0)]}, True),
    "propped at 81 degrees": ({"surface_force": [leaning(81), leaning(0)]}, False),
    "not released": ({"with_robot": 1}, False),
    "reference shifted 14.9 cm": ({"tray": moved(y=-0.149)}, True),
    "reference shifted 15.1 cm": ({"tray": moved(y=-0.151)}, False),
}


@pytest.mark.parametrize("case", NEIGHBORS)
def test_the_next_to_rule(judge, case):
    change, holds = NEIGHBORS[case]
    assert judge("fr3/place_next_to", BESIDE | change) == holds


def test_thresholds_are_settings(judge):
    assert not judge("fr3/place", CARRIED | {"tray": moved(x=0.06)}, overrides=["SuccessConfig.max_shift_m = 0.05"])
    assert judge("fr3/place", CARRIED | {"tray": moved(roll=55)}, overrides=["SuccessConfig.max_tilt_deg = 60"])


# Whether each slides, its axis and its travel: a cabinet's door, a drawer and an oven's door.
JOINTS = ((False, (0, 0, -1), 1.9), (True, (0, 1, 0), 0.4), (False, (1, 0, 0), 1.5))


@pytest.fixture(scope="module")
def counts_as_open(make_simulator, open_floor, block):
    """Whether the task holds with the first so many of those props at the given shares of their travel."""

    def holds(preset, shares):
        simulator, turn = make_simulator(preset), Rotation.from_euler("z", 130, degrees=True)
        leaves = [(block((0.01, 0.2, 0.2), (2, slot, 1), (0, 0, 130)), *joint) for slot, joint in enumerate(JOINTS)]
        layout = take(simulator.lay_out([open_floor(leaves[: len(shares)])]), 0)
        prop_poses = layout.prop_poses.copy()
        for pose, (slides, axis, travel), share in zip(prop_poses, JOINTS, shares, strict=False):
            motion = share * travel * np.array(axis)
            pose[:3] += slides * turn.apply(motion)
            pose[3:] = (turn * Rotation.from_rotvec(motion * (not slides))).as_quat(scalar_first=True)
        reading = Reading(Configuration(layout.setup.joints, prop_poses), None, None, 0)
        return bool(jax.jit(simulator.task.stages[-1])(Facts(layout, reading, None)))

    return holds


@pytest.mark.parametrize("slot", range(3), ids=["the target's hinge", "another's slide", "another's hinge"])
@pytest.mark.parametrize(("share", "holds"), [(0.668, False), (0.672, True), (1, True)])
def test_any_jointed_prop_at_67_percent_of_its_travel_counts_as_open(counts_as_open, slot, share, holds):
    assert counts_as_open("rby1/open", np.where(np.arange(3) == slot, share, 0.6)) == holds


@pytest.mark.parametrize(("share", "holds"), [(0, False), (0.668, False), (0.672, True)])
def test_the_door_rule_is_the_same_and_padding_never_counts(counts_as_open, share, holds):
    assert counts_as_open("rby1/door", [share]) == holds
