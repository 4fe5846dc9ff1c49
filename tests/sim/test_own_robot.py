"""A user's own arm, against MuJoCo on the user's own model."""

import os
import pathlib
import re
import shlex
import shutil
import subprocess
import sys

import mujoco
import numpy as np
import pytest
import trimesh

import mbjax
from mbjax.core.errors import InputError
from mbjax.sim import poses
from mbjax.sim.robots.built_in import built_in_robot
from mbjax.sim.simulator import Simulator

ROOT = pathlib.Path(__file__).parents[2]
JOINTS = ["shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3"]
ATOL = 1e-5  # Host kinematics are in double precision, and the URDF's angles have seven digits.
PALM, PALM_BOX = '<site name="pinch"', '<box size="0.11 0.05 0.05"/>'
COUPLING = '<joint joint1="right_finger" joint2="left_finger" polycoef="0 -1 0 0 0"/>'


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(ROOT / "examples", tmp_path / "examples")


def configure(folder, *edits, more=(), **settings):
    """The example, with replacements in its model and with other settings."""
    model = folder / settings.get("model", "arm.xml")
    for old, new in edits:
        assert old in model.read_text()
        model.write_text(model.read_text().replace(old, new))
    lines = ["include 'arm.gin'", *(f"RobotConfig.{name} = {value!r}" for name, value in settings.items())]
    (folder / "mine.gin").write_text("\n".join(lines))
    return mbjax.data_config(str(folder / "mine.gin"), *more)


def build(folder, *edits, **settings):
    return Simulator(configure(folder, *edits, **settings).sim).robot


def tool_pose(model, site, joints):
    data = mujoco.MjData(model)
    data.qpos[: len(joints)] = joints
    mujoco.mj_forward(model, data)
    return poses.from_matrix(data.site(site).xpos, data.site(site).xmat), data


@pytest.mark.parametrize(
    ("model", "edits"),
    [
        ("arm.xml", []),
        ("arm.urdf", []),
        ("arm.xml", [('name="base" pos="0 0 0"', 'name="base" pos="1 2 0.8" euler="0 0 3.14159265"')]),
    ],
)
def test_kinematics_and_inertia_are_the_models(folder, model, edits):
    theirs, robot = mujoco.MjModel.from_xml_path(str(folder / "arm.xml")), build(folder, *edits, model=model)
    for joints in np.random.default_rng(0).uniform(-2.5, 2.5, (5, 6)):
        (pinch, their_data), (tool, data) = (
            tool_pose(theirs, "pinch", joints),
            tool_pose(robot.model, robot.arms[0].tool, joints),
        )
        np.testing.assert_allclose(poses.axes(tool), poses.axes(pinch), atol=ATOL)
        # The fingers end 15 mm past their site, and 19 mm past the tool.
        np.testing.assert_allclose(tool[:3], poses.apply(pinch, (0, 0, -0.004)), atol=ATOL)
        # Torques against gravity, but for our two fingers of 50 g.
        np.testing.assert_allclose(data.qfrc_bias[:6], their_data.qfrc_bias[:6], atol=1)


def test_a_joints_anchor_and_reference_are_kept(folder):
    robot = build(folder, ('name="elbow"', 'name="elbow" ref="0.2" pos="0.01 0 0.02"'))
    theirs, joints = mujoco.MjModel.from_xml_path(str(folder / "arm.xml")), np.linspace(-1, 1, 6)
    pinch, tool = tool_pose(theirs, "pinch", joints)[0], tool_pose(robot.model, robot.arms[0].tool, joints)[0]
    np.testing.assert_allclose(tool[:3], poses.apply(pinch, (0, 0, -0.004)), atol=ATOL)


@pytest.mark.parametrize(
    ("edits", "gripper"),
    [([], ["left_finger"]), ([], ["right_finger"]), ([(COUPLING, "")], ["right_finger", "left_finger"])],
)
def test_fingers_of_either_sign_are_open_at_zero(folder, edits, gripper):
    robot = build(folder, *edits, gripper=gripper)
    np.testing.assert_allclose(robot.limits[:, 6:], [[0, 0], [0.045, 0.045]], atol=5e-4)
    for closed, apart_m in ((0, 0.1), (1, 0.01)):  # Between the middles of fingers that are 10 mm thick.
        data = tool_pose(robot.model, robot.arms[0].tool, closed * robot.strokes_m[0])[1]
        assert np.linalg.norm(data.geom_xpos[-1] - data.geom_xpos[-2]) == pytest.approx(apart_m, abs=1e-3)


@pytest.mark.parametrize("step_rad", [0.01, 0.5])  # The larger takes the servos to their force limits.
def test_servos_lag_by_a_tenth_of_a_second_and_settle(folder, step_rad):
    robot = build(folder)
    model = robot.spec().compile()
    model.opt.timestep, model.opt.gravity, model.opt.integrator = 0.004, 0, mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    model.opt.disableflags = mujoco.mjtDisableBit.mjDSBL_CONTACT.value
    assert model.actuator_forcerange[:, 1].tolist() == [150, 150, 150, 28, 28, 28, 40, 40]
    data, errors = mujoco.MjData(model), []
    data.qpos = data.ctrl = robot.vector(robot.home)
    data.ctrl[:6] += step_rad
    for _ in range(400):
        mujoco.mj_step(model, data)
        errors.append((data.ctrl - data.qpos)[:6] / step_rad)
    np.testing.assert_allclose(0.004 * np.sum(errors, axis=0), 0.1, atol=0.01 if step_rad < 0.1 else 0.1)
    assert np.abs(errors[-1]).max() < 1e-3


def test_cameras_are_named_or_posed(folder):
    side = {"name": "side", "on": "base", "pos_m": (0, 1, 0.5), "look_at_m": (0, 0, 0.5), "fov_deg": 70}
    robot = build(folder, (PALM, f'<camera name="eye" pos="0 0.1 0.06" fovy="40"/>{PALM}'), cameras=["eye", side])
    joints, theirs = np.linspace(-1, 1, 6), mujoco.MjModel.from_xml_path(str(folder / "arm.xml"))
    ours, eye = tool_pose(robot.model, robot.arms[0].tool, joints)[1], tool_pose(theirs, "pinch", joints)[1].cam("eye")
    assert [(mount.name, robot.model.cam(mount.name).fovy.item()) for mount in robot.mounts] == [
        ("eye", 40),
        ("side", 70),
    ]
    np.testing.assert_allclose([*ours.cam("eye").xpos, *ours.cam("eye").xmat], [*eye.xpos, *eye.xmat], atol=ATOL)
    np.testing.assert_allclose(ours.cam("side").xmat.reshape(3, 3)[:, 1:].T, [(0, 0, 1), (0, 1, 0)], atol=ATOL)


def test_without_a_gripper_our_hand_is_mounted(folder):
    text = re.sub(r'<body name="\w+_finger".*?</body>', "", (folder / "arm.xml").read_text(), flags=re.DOTALL)
    (folder / "arm.xml").write_text(text)
    robot = build(folder, (COUPLING, ""), gripper=[], tool_pos_m=(0, 0, -0.06))
    pinch = tool_pose(mujoco.MjModel.from_xml_path(str(folder / "arm.xml")), "pinch", np.zeros(6))[0]
    np.testing.assert_allclose(robot.posed(np.zeros(8)).tool, poses.apply(pinch, (0, 0, 0.1558 - 0.06)), atol=ATOL)
    assert robot.strokes_m.max() == built_in_robot("fr3").strokes_m.max()


def test_a_packages_mesh_is_found_decimated_and_part_of_the_name(folder):
    (folder / "meshes").mkdir()
    trimesh.creation.icosphere(4, 0.04).export(folder / "meshes/palm.stl")
    robot = build(folder, (PALM_BOX, '<mesh filename="package://arm/meshes/palm.stl"/>'), model="arm.urdf")
    assert 400 < len(robot.meshes()[robot.hands[0]].look) <= 600
    trimesh.creation.icosphere(4, 0.041).export(folder / "meshes/palm.stl")
    assert build(folder, model="arm.urdf").name != robot.name
    trimesh.creation.icosphere(1, 40).export(folder / "meshes/palm.stl")
    with pytest.raises(InputError, match=r"'palm' is \d+ m across.*millimeters"):
        build(folder, model="arm.urdf")


@pytest.mark.parametrize(
    ("edits", "settings", "message"),
    [
        ([], {"model": "gone.xml"}, r"gone\.xml\. Cannot open"),
        ([("</mujoco>", "")], {}, "not XML"),
        ([("<asset>", '<asset><mesh file="gone.stl"/>')], {}, r"gone\.stl"),
        (
            [(PALM_BOX, '<mesh filename="package://arm/p.stl"/>')],
            {"model": "arm.urdf"},
            "'package://arm/p.stl' is miss",
        ),
        ([], {"joints": [*JOINTS[:5], "wrist3"]}, "no joint 'wrist3'. Did you mean wrist_3"),
        ([], {"joints": JOINTS[:5]}, "6 or 7 joints.*lists 5"),
        ([], {"joints": JOINTS[::-1]}, "'wrist_2' does not follow 'wrist_3'"),
        ([], {"joints": [*JOINTS, "left_finger"]}, "'left_finger' is not a hinge"),
        ([('<inertial mass="3" ', '<freejoint/><inertial mass="3" ')], {}, "of 'base' is a free joint"),
        ([(PALM, f'<body><joint name="b" type="ball"/><geom size=".01"/></body>{PALM}')], {}, "'b' is a ball joint"),
        ([('<inertial mass="3" ', '<joint name="rail"/><inertial mass="3" ')], {}, "'rail' moves"),
        ([], {"gripper": []}, "'left_finger' moves"),
        ([(COUPLING, "")], {}, "'right_finger' does not follow the gripper"),
        ([], {"tool": "tip"}, "no site or body 'tip'"),
        ([], {"tool": "forearm"}, "'forearm' is not fixed to the link of 'wrist_3'"),
        ([], {"home_rad": [0] * 5}, "5 values for 6 joints"),
        ([], {"home_rad": [0, 0, 90, 0, 0, 0]}, "'elbow' at 90, outside"),
        ([], {"home_rad": [0] * 6}, "90 degrees from pointing down"),
        ([], {"tool_turn_deg": (0, 0, 90)}, "'left_finger'.*along its y axis"),
        ([('0.045"', '0.01"'), ('"-0.045 0"', '"-0.01 0"')], {}, "'left_finger' close from 20 mm"),
        ([('pos="0 -0.12 0.42"', 'pos="0 -120 420"')], {}, "not millimeters"),
        ([('name="base" pos="0 0 0"', 'name="base" euler="0.3 0 0"')], {}, "'shoulder_pan' is not vertical"),
        ([], {"cameras": ["eye"]}, "no camera 'eye'"),
        ([], {"cameras": [{"name": "outside", "pos_m": (1, 0, 0), "look_at_m": (0, 0, 0)}]}, "'outside' needs a name"),
        ([], {"cameras": [{"name": "a", "pos_m": (0, 0, 1), "look_at_m": (0, 0, 0)}]}, "'a' looks.*along `up`"),
    ],
)
def test_an_unusable_model_is_refused_with_the_part_named(folder, edits, settings, message):
    with pytest.raises(InputError, match=message):
        build(folder, *edits, **settings)


def test_only_the_fr3_is_replaced(folder):
    with pytest.raises(InputError, match="not of rby1"):
        configure(folder, more=["SimConfig.robot = 'rby1'"])


@pytest.mark.slow
def test_the_example_makes_data_that_replays_until_the_model_changes(folder):
    page = (ROOT / "docs/robots.md").read_text()
    assert f"```gin\n{(folder / 'arm.gin').read_text()}```" in page
    config = mbjax.data_config(str(folder / "arm.gin"), "SimConfig.block_size = 4", "PhysicsConfig.backend = 'c'")
    assert mbjax.generate(config, folder / "data", 4, images=False).attempted <= 5
    assert [item.name for item in mbjax.Dataset(folder / "data").embodiment.action] == [*JOINTS, "gripper"]
    assert mbjax.replay(folder / "data", reference=True).success >= 0.75
    configure(folder, ('mass="8"', 'mass="9"'))
    with pytest.raises(InputError, match=r"arm\.xml.*have changed"):
        mbjax.replay(folder / "data")


@pytest.mark.slow
def test_the_documented_commands_run(folder):
    section = (ROOT / "docs/robots.md").read_text().split("## Your own arm")[1]
    for line in re.findall(r"```sh\n(.*?)```", section, re.DOTALL)[0].splitlines():
        subprocess.run([sys.executable, "-m", *shlex.split(line)], cwd=folder.parent, check=True)


@pytest.mark.slow
@pytest.mark.parametrize("task", ["pick", "place"])
@pytest.mark.parametrize("model", ["arm.xml", "arm.urdf"])
def test_the_expert_succeeds(folder, model, task):
    config = configure(folder, more=[f"SimConfig.task = {task!r}"], model=model)
    assert mbjax.generate(config, folder / "data", 40, images=False).attempted <= 50


@pytest.mark.skipif("MBJAX_ROBOTS" not in os.environ, reason="MBJAX_ROBOTS does not name a folder of reference robots")
@pytest.mark.filterwarnings("ignore:Attach conflict")
def test_the_makers_fr3_and_linkage_come_to_our_own_figures(folder, monkeypatch):
    monkeypatch.chdir(folder)  # MuJoCo logs the two models' differing options to a file.
    robots, ours = pathlib.Path(os.environ["MBJAX_ROBOTS"]).resolve(), built_in_robot("fr3")
    text = (robots / "franka_fr3/fr3.xml").read_text()
    (folder / "fr3.xml").write_text(re.sub("<keyframe>.*</keyframe>", "", text, flags=re.DOTALL))
    robot = build(
        folder,
        ('meshdir="assets"', f'meshdir="{robots}/franka_fr3/assets"'),
        ("<asset>", f'<asset><model name="hand" file="{robots}/robotiq_2f85/2f85.xml"/>'),
        ('<site name="attach', '<frame pos="0 0 .107"><attach model="hand" prefix="g/"/></frame><site name="attach'),
        model="fr3.xml",
        joints=[f"fr3_{name}" for name in ours.home],
        home_rad=list(ours.home.values()),
        tool="g/pinch",
        gripper=["g/right_driver_joint"],
    )
    assert robot.strokes_m.max() == pytest.approx(ours.strokes_m.max(), abs=0.002)
    # Ours has the pads where they are when closed, which is 14 mm further out than when open.
    np.testing.assert_allclose(np.hstack(robot.reach), np.hstack(ours.reach), atol=0.016)
    assert sum(len(asset.mesh.look) for asset in robot.looks.values()) < 5500
