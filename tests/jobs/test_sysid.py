"""Fitting gains, against logs that stock MuJoCo made with hidden ones. All of these logs are synthetic."""

import json
import pathlib
import shutil
import time

import mujoco
import numpy as np
import pytest
from etils import epath
from PIL import Image
from scipy.spatial.transform import Rotation
from support import sources
from support.robot_logs import ANUBIS, synthetic_log, write_csv

import mbjax
from mbjax.cli.fitted_configs import PRESETS
from mbjax.cli.main import main
from mbjax.core.arrays import stack
from mbjax.core.progress import silent
from mbjax.core.tables import Table
from mbjax.jobs.sysid import identify
from mbjax.sim.identification.bench import Bench, Errors, Gains
from mbjax.sim.identification.motions import hold_out, read_motions
from mbjax.sim.physics.seam import PhysicsConfig
from mbjax.sim.reference.physics import ReferencePhysics
from mbjax.sim.robots.built_in import built_in_robot
from mbjax.sim.robots.gains import GainsConfig, with_gains
from mbjax.sim.robots.two_armed import tool_robot
from mbjax.sim.simulator import Simulator

FR3 = built_in_robot("fr3")
FR3_GAINS = np.array([(600, 700, 500, 600, 250, 150, 100), (90, 120, 60, 110, 20, 30, 10)])
QUICK = ("SysidConfig.candidates = 128", "SysidConfig.rounds = 12", "SysidConfig.round_s = 2")
KITCHEN = PhysicsConfig(period_s=0.05, substeps=10)


@pytest.fixture(scope="module")
def columns():
    return synthetic_log(FR3, *FR3_GAINS, delay_s=0.066, period_s=1 / 15, motions=5, seconds=3)


def fit(folder, columns, *overrides, robot="fr3"):
    log = write_csv(folder / "log.csv", columns)
    return mbjax.sysid(log, robot=robot, out=folder / "gains.gin", config=mbjax.sysid_config(*overrides))


def lags(result):
    return np.array([damping / stiffness for _, stiffness, damping in result.gains.servos])


def tool_frames(robot, joints, columns, prefix=""):
    """By MuJoCo's kinematics: each arm's position, and its rotation."""
    data, frames = mujoco.MjData(robot.model), []
    data.qpos, ids = robot.vector(robot.home), list(map(robot.joint_names.index, joints))
    for data.qpos[ids] in np.column_stack([columns[prefix + joint] for joint in joints]):
        mujoco.mj_kinematics(robot.model, data)
        frames.append([np.append(data.site(arm.tool).xpos, data.site(arm.tool).xmat) for arm in robot.arms])
    return [(own[:, :3], Rotation.from_matrix(own[:, 3:].reshape(-1, 3, 3))) for own in np.swapaxes(frames, 0, 1)]


@pytest.mark.parametrize("name", ["fr3", "rby1", "ai_worker"])
def test_the_bench_moves_the_arms_and_tools_as_the_whole_robot_does(name):
    robot = FR3 if name == "fr3" else tool_robot(name)
    gains, bench = np.tile(FR3_GAINS, len(robot.arms)), Bench(robot, 0.004)
    log = synthetic_log(robot, *gains, delay_s=0.04, period_s=0.03, motions=1, seconds=2)
    (motion,) = read_motions(robot, bench, Table("log", log))
    for arm, (position, _) in enumerate(tool_frames(robot, list(bench.names.flat), log)):
        np.testing.assert_allclose(motion.measured.positions[:, arm], position, atol=1e-6)
    true, prompt = (Gains(*gains.reshape(2, len(robot.arms), 7), np.full(len(robot.arms), late)) for late in (0.04, 0))
    errors = Errors.between(bench.replay(stack([true, prompt]), motion), motion.measured)
    # The log's noise alone is 1 mrad.
    assert errors.joints_rad2[0].mean() ** 0.5 < 0.002 < 0.006 < errors.joints_rad2[1].mean() ** 0.5


def test_the_command_writes_a_config_that_the_simulator_and_the_reference_take(columns, tmp_path, capsys, robots):
    still = {name: np.zeros_like(columns["time"]) for name in ("joint7", "command_joint7")}
    log, out = write_csv(tmp_path / "log.csv", columns | still), tmp_path / "new/gains.gin"
    main(["sysid", str(log), "--robot", "fr3", "--out", str(out), "--json", *(f"--gin={line}" for line in QUICK)])
    printed = capsys.readouterr()
    result, sim = json.loads(printed.out), mbjax.data_config(str(out)).sim
    assert "keep their gains: joint7" in printed.err
    assert result["improvement"] > 3
    assert (result["fitted_s"], result["held_out_s"]) == pytest.approx((4 * 44 / 15, 44 / 15), abs=0.02)
    assert Image.open(result["plot"]).height > 500
    assert (sim.task, sim.randomization.action_delay_ticks) == ("place", (result["delay_ticks"],) * 2)
    robot, fitted = Simulator(sim).robot, [servo[1:] for servo in result["gains"]["servos"]]
    np.testing.assert_allclose(-robot.model.actuator_biasprm[:7, 1:3], [*fitted, (300, 30)])
    makers = ReferencePhysics(robot, sim.physics, looks=False).maker.spec.copy().compile()
    np.testing.assert_allclose(-makers.actuator_biasprm[:7, 1:3], [*fitted, (2000, 200)])


@pytest.mark.parametrize(("count", "share"), [(1, 0.2), (4, 0.2), (5, 0.2), (23, 0.3), (2, 0.5)])
def test_no_row_is_both_fitted_and_held_out(count, share):
    times = [np.arange(50.0) + 100 * number for number in range(count)]
    columns = {"time": np.concatenate(times) / 100, "episode": np.repeat(range(count), 50)}
    columns |= dict.fromkeys(FR3.arms[0].joints, np.full(50 * count, 0.1))
    columns |= {"joint1": columns["time"] / 10, "joint4": -columns["joint4"], "joint6": columns["joint6"] + 1}
    columns |= {f"command_{joint}": columns[joint] for joint in FR3.arms[0].joints}
    parts = hold_out(read_motions(FR3, Bench(FR3, 0.004), Table("log", columns)), share)
    fitted, held = (np.concatenate([motion.targets[:, 0, 0] for motion in part]) for part in parts)
    assert sorted([*fitted, *held]) == sorted(columns["joint1"])
    assert len(held) / (50 * count) == pytest.approx(share, abs=0.05)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda log: log | {"time": 1000 * log["time"]}, "Give the time in seconds"),
        (lambda log: log | {"joint4": np.degrees(log["joint4"])}, "line 2: joint4 is -135.*radians"),
        (lambda log: log | {"episode": 0 * log["time"]}, "line 47: the time does not go up"),
        (lambda log: {name: log[name] for name in log if name != "joint3"}, "lacks the column joint3"),
        (lambda log: {name: log[name] for name in log if "command" not in name}, "lacks the columns command_joint1, "),
        (lambda log: {name: log[name][:3] for name in log}, "nothing to fit"),
        (lambda log: log | {name: 0 * log[name] + log[name][0] for name in log if "command" in name}, "nothing to fit"),
    ],
)
def test_a_log_that_cannot_be_fitted_is_refused(change, message, columns, tmp_path):
    with pytest.raises(mbjax.InputError, match=message):
        fit(tmp_path, change(columns))
    assert not (tmp_path / "gains.gin").exists()


def test_logged_tools_are_used_and_those_of_another_frame_are_refused(columns):
    ((position, rotation),), bench = tool_frames(FR3, FR3.arms[0].joints, columns), Bench(FR3, 0.004)

    def read(offset_m):
        values = np.hstack([position + rotation.apply((0, 0, offset_m)), rotation.as_quat(scalar_first=True)])
        names = [f"tool_{part}" for part in ("x", "y", "z", "qw", "qx", "qy", "qz")]
        return read_motions(FR3, bench, Table("log", columns | dict(zip(names, values.T, strict=True))))[0].measured

    errors = Errors.between(read(0.01), read_motions(FR3, bench, Table("log", columns))[0].measured)
    np.testing.assert_allclose(errors.position_m, 0.01, atol=1e-6)
    np.testing.assert_allclose(errors.rotation_rad, 0, atol=1e-6)
    with pytest.raises(mbjax.InputError, match=r"0\.150 m and 0\.00 rad .* another frame"):
        read(-0.15)


def test_a_log_that_is_faster_than_the_physics_is_thinned_and_split_at_its_gaps(columns):
    time_s = np.delete(np.arange(2500) / 1000, np.s_[1000:1500])
    fast = {name: np.full(len(time_s), column[0]) for name, column in columns.items()} | {"time": 1.8e9 + time_s}
    first, second = read_motions(FR3, Bench(FR3, 0.0042), Table("log", fast))
    np.testing.assert_allclose([first.time_s, second.time_s], [np.arange(250) * 0.004] * 2, atol=1e-6)


def test_a_file_of_the_users_is_never_replaced(columns, tmp_path):
    (tmp_path / "gains.gin").write_text(text := "include 'fr3/pick.gin'\n")
    with pytest.raises(mbjax.InputError, match="was not written by"):
        fit(tmp_path, columns)
    with pytest.raises(mbjax.InputError, match="would include itself"):
        fit(tmp_path, columns, robot=tmp_path / "gains.gin")
    assert (tmp_path / "gains.gin").read_text() == text


@pytest.mark.parametrize("name", PRESETS)
def test_each_robots_name_stands_for_a_preset_of_that_robot(name):
    assert Simulator(mbjax.data_config(PRESETS[name]).sim).robot.name == name


def test_an_unknown_robot_and_gains_for_an_unknown_joint_are_refused(columns, tmp_path):
    with pytest.raises(mbjax.InputError, match="Did you mean anubis"):
        fit(tmp_path, columns, robot="Anubis")
    with pytest.raises(mbjax.InputError, match="Did you mean joint"):
        with_gains(FR3, GainsConfig(servos=(("joint_1", 100, 10),)))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["anubis", "fr3", "ai_worker"])
def test_hybrid_fitting_cuts_the_tool_error_as_much_as_in_the_paper(name, tmp_path):
    """Anubis has its authors' gains. The others' are their own times 1/3 to 3, with a delay of up to 0.1 s."""
    robot, physics = (FR3, PhysicsConfig()) if name == "fr3" else (tool_robot(name), KITCHEN)
    rng, own = np.random.default_rng(0), np.reshape(Bench(robot, 0.005).own_gains(0)[:2], (2, -1))
    gains, delay_s = (
        (ANUBIS, 0.07) if name == "anubis" else (own * 3 ** rng.uniform(-1, 1, own.shape), rng.uniform(0, 0.1))
    )
    log = write_csv(tmp_path / "log.csv", synthetic_log(robot, *gains, delay_s, physics.period_s))
    began, paths = time.process_time(), map(epath.Path, (log, tmp_path / "plot.png"))
    result = identify(robot, physics, 0, *paths, mbjax.sysid_config(), silent)
    print(
        f"{name}, {time.process_time() - began:.0f} CPU seconds, hidden {gains.round()} and {delay_s:.3f} s: {result}"
    )
    assert result.improvement > 6.3
    assert result.after.accepted


@pytest.mark.slow
def test_a_log_of_the_23_values_alone_can_be_fitted_by_its_tools(tmp_path):
    robot = tool_robot("anubis")
    log, joints = (
        synthetic_log(robot, *ANUBIS, delay_s=0.05, motions=5, seconds=4),
        robot.arms[0].joints + robot.arms[1].joints,
    )
    columns = {name: log[name] for name in ("episode", "time")}
    for prefix in ("", "command_"):
        for side, (position, site) in zip(("left", "right"), tool_frames(robot, joints, log, prefix), strict=True):
            axes = (site * Rotation.from_euler("z", -90, degrees=True)).as_matrix()
            values = np.hstack([position - 0.0279 * axes[..., 2], axes[..., 0], axes[..., 1]])
            names = [f"{prefix}{side}_{part}" for part in (*"xyz", *(f"rotation_{i}" for i in range(6)))]
            columns |= zip(names, values.T, strict=True)
    paths = list(map(epath.Path, (write_csv(tmp_path / "log.csv", columns), tmp_path / "plot.png")))
    with pytest.raises(mbjax.InputError, match="no measured joints, which hybrid fitting needs"):
        identify(robot, KITCHEN, 0, *paths, mbjax.sysid_config(), silent)
    config = mbjax.sysid_config("SysidConfig.mode = 'tool'", "SysidConfig.candidates = 256")
    result = identify(robot, KITCHEN, 0, *paths, config, silent)
    assert result.improvement > 6.3
    assert result.after.rms_joint_rad is None


@pytest.mark.slow
def test_gains_come_back_from_a_data_set_that_was_generated_with_them(small_config, tmp_path):
    servos = [(f"joint{i + 1}", 400, 20 + 10 * i) for i in range(7)]
    hidden = (f"GainsConfig.servos = {servos}", "RandomizationConfig.action_delay_ticks = (1, 1)")
    mbjax.generate(small_config("quickstart", *hidden), tmp_path / "data", 10, images=False)
    config = mbjax.sysid_config("SysidConfig.candidates = 512", "SysidConfig.mode = 'joint'")
    result = mbjax.sysid(tmp_path / "data", robot="quickstart", out=tmp_path / "gains.gin", config=config)
    assert result.delay_ticks == 1
    np.testing.assert_allclose(lags(result), [damping / 400 for _, _, damping in servos], atol=0.01)
    assert mbjax.generate(mbjax.data_config(str(tmp_path / "gains.gin")), tmp_path / "again", 4, images=False).kept == 4
    for options in ({"backend": "jax"}, {"reference": True}):
        assert mbjax.replay(tmp_path / "again", **options).success >= 0.75
    with pytest.raises(mbjax.InputError, match="of the robot fr3, not of rby1"):
        mbjax.sysid(tmp_path / "data", robot="rby1/pick", out=tmp_path / "other.gin")


@pytest.mark.slow
def test_the_fr3_is_fitted_from_imported_droid_episodes(columns, tmp_path):
    targets, joints = (
        np.split(np.column_stack([columns[prefix + joint] for joint in FR3.arms[0].joints]), 5)
        for prefix in ("command_", "")
    )
    episodes = [
        sources.droid_episode(i, targets[i], np.zeros(45)) | {"observation/joint_position": joints[i]} for i in range(5)
    ]
    source = sources.write_rlds(tmp_path / "droid", episodes, name="droid_101")
    mbjax.convert(source, tmp_path / "data", image_size=(96, 64))
    config = mbjax.sysid_config("SysidConfig.candidates = 256")
    assert mbjax.sysid(tmp_path / "data", robot="fr3", out=tmp_path / "gains.gin", config=config).improvement > 6.3


@pytest.mark.slow
def test_an_own_arms_config_is_included_from_another_folder(tmp_path):
    arm = shutil.copytree(pathlib.Path(__file__).parents[2] / "examples", tmp_path / "arm") / "arm.gin"
    robot = Simulator(mbjax.data_config(str(arm)).sim).robot
    log = synthetic_log(robot, *FR3_GAINS[:, :6], delay_s=0.13, motions=5, seconds=4)
    assert fit(tmp_path, log, "SysidConfig.candidates = 256", robot=arm).improvement > 6.3
    tuned = Simulator(mbjax.data_config(str(tmp_path / "gains.gin")).sim).robot
    assert (tuned.name, tuned.tuned) == (robot.name, robot.arms[0].joints)
