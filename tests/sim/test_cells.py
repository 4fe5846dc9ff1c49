"""A user's cell: calibrations against OpenCV's numbers, scenes about the description, rooms and photographs."""

import functools
import pathlib
import shutil

import numpy as np
import pytest
import trimesh
from PIL import Image
from scipy.spatial.transform import Rotation

import mbjax
from mbjax.core.arrays import take
from mbjax.jobs.simulators import new_simulator
from mbjax.sim import poses
from mbjax.sim.assets.materials import Material
from mbjax.sim.assets.things import placed_colliders
from mbjax.sim.cells import previews
from mbjax.sim.cells.measured import CalibratedCamera
from mbjax.sim.render.views import camera_view
from mbjax.sim.scenes.arrangement import Split
from mbjax.sim.scenes.restyling import fresh_draw
from mbjax.sim.simulator import Simulator
from mbjax.sim.stepping import Stepper

EXAMPLES = pathlib.Path(__file__).parents[2] / "examples"
K, RVEC, TVEC = [[700, 0, 690], [0, 820, 330], [0, 0, 1]], [1.1, 2.2, -1.0], [0.1, -0.3, 1.3]
LENS = {"name": "side", "size": (1280, 720), "intrinsics": K}
SIDE, BENT = LENS | {"rvec": RVEC, "tvec": TVEC}, [-0.2, 0.08, 0.003, -0.002, 0.01, 0.02, -0.01, 0.005]
POINTS = np.array([[0.5, 0.1, 0.0], [0.3, -0.3, 0.05], [0.7, 0.3, 0.2]])
# What cv2.projectPoints of OpenCV 5.1 gives for them, without and with that distortion.
PIXELS = np.array([[615.388, 308.848], [506.364, 107.714], [657.543, 324.313]])
BENT_PIXELS = np.array([[615.548, 308.927], [511.668, 114.726], [657.551, 324.321]])
MOUNT = np.array([0, 0, 0.812])
TURN = Rotation.from_rotvec(RVEC).inv()
POSITION = -TURN.apply(TVEC)
MATRIX = np.block([[TURN.as_matrix(), POSITION[:, None]], [0, 0, 0, 1]])


def build(*lines, base=EXAMPLES / "cell.gin"):
    return Simulator(mbjax.data_config(str(base), *lines).sim)


@pytest.fixture(scope="module")
def cell():
    return build(f"CellConfig.cameras = {[SIDE, LENS | {'name': 'wrist', 'on': 'flange', 'pose': np.eye(4).tolist()}]}")


@pytest.mark.parametrize(
    "pose",
    [
        {"rvec": RVEC, "tvec": [[value] for value in TVEC]},
        {"pose": MATRIX.tolist()},
        {"pose": MATRIX[:3].ravel().tolist(), "intrinsics": (700, 820, 690, 330)},
        {"pos_m": POSITION.tolist(), "quat_xyzw": TURN.as_quat().tolist(), "intrinsics": np.ravel(K).tolist()},
        {"pos_m": POSITION.tolist(), "rpy_rad": TURN.as_euler("xyz").tolist()},
    ],
)
def test_every_form_of_a_calibration_projects_as_opencv_does(pose):
    simulator = build(f"CellConfig.cameras = {[LENS | pose]}")
    _, place, fov_y_rad, intrinsics = take(simulator.calibration.exact, 0)
    world = np.column_stack([POINTS + MOUNT, np.ones(3)])
    for size in ((1280, 720), (96, 96)):
        view = camera_view(poses.to_se3(place), fov_y_rad, intrinsics, *size)
        clip = world @ np.asarray(view.clip_from_world).T
        shares = clip[:, :2] / clip[:, 2:] / size + 0.5
        np.testing.assert_allclose(shares * (1280, 720) - 0.5, PIXELS, atol=0.01)
        back = np.column_stack([clip, np.ones(3)]) @ np.asarray(view.world_from_clip).T
        np.testing.assert_allclose(back, world[:, :3], atol=1e-5)
    np.testing.assert_allclose(simulator.calibration.exact.matrices(1280, 720)[0], K, atol=1e-3)


def test_the_flange_is_frankas(cell):
    """At the ready pose, libfranka reports the flange at (0.307, 0, 0.590), with its x axis turned by -45 degrees."""
    joints = np.r_[0, -np.pi / 4, 0, -3 * np.pi / 4, 0, np.pi / 2, np.pi / 4, 0, 0]
    link, pose = cell.site.frame("flange")
    flange = poses.compose(cell.robot.posed(joints).links[link], pose)
    np.testing.assert_allclose(flange[:3], (0.307, 0, 0.590), atol=1e-3)
    np.testing.assert_allclose(poses.axes(flange)[:, ::2].T, [(0.707, -0.707, 0), (0, 0, -1)], atol=1e-3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"intrinsics": np.transpose(K).tolist()}, "transposed"),
        ({"intrinsics": (0.55, 1.1, 0.5, 0.5)}, "in pixels"),
        ({"size": (640, 360)}, "at which it was calibrated"),
        ({"tvec": [100, -300, 1300]}, "not millimeters"),
        ({"pose": MATRIX.tolist()}, "in one way"),
        ({"rvec": None, "tvec": None, "pose": MATRIX.T.tolist()}, "transposed"),
        ({"rvec": None, "tvec": None, "pose": (MATRIX * (1, 1, -1, 1)).tolist()}, "not a rotation"),
        ({"distortion": [0.1]}, "needs 4 or 5 or 8"),
        ({"on": "flang"}, "Did you mean flange"),
        ({"name": "../side"}, "name"),
    ],
)
def test_a_bad_calibration_is_named(change, message):
    with pytest.raises(mbjax.InputError, match=message):
        build(f"CellConfig.cameras = {[SIDE | change]}")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("TabletopConfig.gap_m = 0.05", "TabletopConfig"),
        ("HouseConfig.houses = 3", "no use for HouseConfig"),
        ("CameraConfig.outside = 'all'", "lists its cameras"),
        ("SimConfig.robot = 'rby1'", "rby1 is mobile"),
        ("CellConfig.mount_height_m = -0.2", "under the table"),
        ("CellConfig.table_size_m = (800, 1200)", "table_size_m"),
        ("CellConfig.room = 'absent.glb'", "no such file"),
        ("CellConfig.room_scale = 1000", "millimeters"),
    ],
)
def test_a_bad_cell_is_named(line, message):
    with pytest.raises(mbjax.InputError, match=message):
        _ = build(line).sampler


def test_scenes_and_restyled_ones_center_on_the_description(cell, draw):
    drawn, exact = draw(cell, 12), cell.calibration.exact
    setting = cell.stylist.study(drawn[0].scene, drawn[0].notes)
    restyled = [cell.stylist.style(setting, fresh_draw(seed, 0), [0, 1]).cameras for seed in range(300)]
    for cameras in ([item.scene.setup.cameras for item in drawn], restyled):
        errors = poses.compose(poses.invert(exact.pose), np.array([own.pose for own in cameras]))
        zooms = np.log([own.intrinsics[:, 0] / exact.intrinsics[:, 0] for own in cameras])
        turns_deg = Rotation.from_quat(errors[..., 3:].reshape(-1, 4), scalar_first=True).as_rotvec(degrees=True)
        for values, most in ((errors[..., :3], 0.01), (turns_deg, 1.5), (zooms, 0.02)):
            assert 0.7 * most < np.abs(values).max() < 1.02 * most
            assert np.abs(values.mean(0)).max() < 2 * most / np.sqrt(len(values))  # 3.5 standard errors.
    tables = np.array([item.scene.fixtures[0].pose[:3] for item in drawn])
    assert 0.7 < np.abs((tables - (0.35, 0, 0.8)) / (0.02, 0.02, 0.005)).max() < 1.05
    for scene, table in zip((item.scene for item in drawn), tables, strict=True):
        np.testing.assert_allclose(scene.setup.base_pose, poses.upright(MOUNT), atol=1e-6)
        for prop in scene.props:
            assert prop.pose[2] + prop.asset.bounds[0, 2] == pytest.approx(table[2], abs=1e-5)
            assert 0.2 <= prop.pose[0] < 0.85
            assert abs(prop.pose[1]) <= 0.6


def test_a_scene_that_the_cameras_cannot_see_is_refused_with_advice(monkeypatch):
    monkeypatch.setattr("mbjax.sim.scenes.sampler.MAX_REDRAWS", 5)
    backward = LENS | {"pos_m": (-0.3, 0, 0.5), "rpy_rad": (-np.pi / 2, 0, np.pi / 2)}
    with pytest.raises(mbjax.InputError, match=r"not_in_view.*mbjax cell"):
        build(f"CellConfig.cameras = {[backward]}").sampler.draw(Split.TRAIN, 0, 0)


@pytest.mark.parametrize("suffix", ["xml", "glb"])
def test_a_rooms_boxes_cover_what_the_arm_could_touch_and_nothing_else(suffix, tmp_path):
    """The room is turned, and holds the table, a shelf above it, and a cabinet out of reach."""
    boxes = {(0, -0.35, 0.78): (0.7, 0.5, 0.02), (0.3, -0.6, 1.3): (0.1, 0.15, 0.01), (2, 2, 0.5): (0.3, 0.3, 0.5)}
    geoms = "".join(
        f'<geom type="box" pos="{x} {y} {z}" size="{a} {b} {c}"/>' for (x, y, z), (a, b, c) in boxes.items()
    )
    (tmp_path / "room.xml").write_text(f"<mujoco><worldbody>{geoms}</worldbody></mujoco>")
    scene = trimesh.Scene([trimesh.creation.box(bounds=at + np.outer((-1, 1), half)) for at, half in boxes.items()])
    scene.apply_transform(trimesh.transformations.rotation_matrix(-np.pi / 2, (1, 0, 0))).export(tmp_path / "room.glb")
    lines = (
        f"CellConfig.room = '{tmp_path}/room.{suffix}'",
        "CellConfig.room_yaw_deg = 90",
        "CellConfig.table_in_room = True",
    )
    table, _, _, _, *room = build(*lines).sampler.draw(Split.TRAIN, 0, 0).scene.fixtures
    np.testing.assert_allclose(table.pose, poses.upright((0.35, 0, 0.8)), atol=1e-6)
    np.testing.assert_allclose(placed_colliders(room)[0].bounds(), [(0.45, 0.2, 1.29), (0.75, 0.4, 1.31)], atol=0.006)
    corners = np.vstack([poses.apply(thing.pose, thing.asset.mesh.corners.reshape(-1, 3)) for thing in room])
    np.testing.assert_allclose([corners.min(0), corners.max(0)], [(-2.3, -0.7, 0), (0.85, 2.3, 1.31)], atol=1e-5)


@pytest.mark.slow
def test_a_scan_of_a_closed_room_is_simplified_and_seen_from_inside(tmp_path):
    shell = trimesh.creation.icosphere(5, radius=2)
    shell.visual.vertex_colors = np.where(shell.vertices[:, :1] > 0, (255, 0, 0), (0, 0, 255)).astype(np.uint8)
    shell.export(tmp_path / "scan.glb")
    asset = build(f"CellConfig.room = '{tmp_path}/scan.glb'").sampler.draw(Split.TRAIN, 0, 0).scene.fixtures[-1].asset
    a, b, c = asset.mesh.corners.swapaxes(0, 1)
    areas, middles = np.cross(b - a, c - a) / 2, (a + b + c) / 3
    assert len(areas) <= 16_000 < len(shell.faces)
    inward = (areas * middles).sum(1) < 0
    assert np.linalg.norm(areas[inward], axis=1).sum() == pytest.approx(4 * np.pi * 2**2, rel=0.01)
    column, row = (asset.mesh.uv.mean(1) * len(asset.image.pixels)).astype(int).T
    clear = np.abs(middles[:, 0]) > 0.2
    np.testing.assert_array_equal(asset.image.pixels[row, column, 0][clear] > 128, middles[clear, 0] > 0)


def test_a_photograph_is_undistorted_however_it_was_saved(tmp_path):
    camera, y, x = CalibratedCamera(**SIDE, distortion=BENT), *np.indices((720, 1280))
    np.testing.assert_allclose(camera.distort(PIXELS), BENT_PIXELS, atol=0.002)
    spot = 255 * np.exp(-((x - BENT_PIXELS[1, 0]) ** 2 + (y - BENT_PIXELS[1, 1]) ** 2) / 50)
    photo, exif = Image.fromarray(spot.astype(np.uint8)), Image.Exif()
    exif[0x0112] = 6  # To be turned clockwise.
    photo.resize((640, 360)).save(tmp_path / "small.png")
    photo.rotate(90, expand=True).save(tmp_path / "phone.jpg", exif=exif, quality=95)
    for name in ("small.png", "phone.jpg"):
        weights = previews.read_photo(tmp_path / name, camera)[..., 0].clip(20) - 20.0
        np.testing.assert_allclose([np.average(own, weights=weights) for own in (x, y)], PIXELS[1], atol=0.15)
    photo.rotate(90, expand=True).save(tmp_path / "turned.png")
    photo.crop((0, 0, 960, 720)).save(tmp_path / "cropped.png")
    (tmp_path / "text.png").write_text("no picture")
    for name, message in (
        ("turned", "Turn it upright"),
        ("cropped", "960 x 720.*whole frame"),
        ("text", "Cannot read"),
    ):
        with pytest.raises(mbjax.InputError, match=message):
            previews.read_photo(tmp_path / f"{name}.png", camera)


@pytest.mark.slow
@pytest.mark.parametrize("reference", [False, True])
def test_both_renderers_draw_a_marker_where_opencv_projects_it(reference, robots, block):
    lines = f"CellConfig.cameras = {[SIDE]}", "CameraConfig.noise = 0", "CameraConfig.height = 480"
    config = mbjax.data_config(str(EXAMPLES / "cell.gin"), *lines, "CellConfig.room = None")
    simulator = new_simulator(config.sim, reference, looks=True)
    scene = simulator.sampler.draw(Split.TRAIN, 0, 0).scene
    for point, pixel in zip(POINTS[1:], PIXELS[1:], strict=True):
        marker = block((0.01,) * 3, point + MOUNT)._replace(material=Material((1, 0, 1), gloss=0))
        picture = Stepper(simulator, [scene._replace(decor=(marker,))]).view(np.arange(1))[0, 0].astype(int)
        rows, columns = np.nonzero((picture[..., 1] == 0) & (picture[..., 2] > 20))  # Wholly covered.
        expected = (pixel + 0.5) * (624 / 1280, 480 / 720) - 0.5
        np.testing.assert_allclose((columns.mean(), rows.mean()), expected, atol=0.5)


@pytest.mark.slow
@pytest.mark.parametrize("arm", ["fr3", "own"])
def test_a_cell_serves_every_job_and_its_data_outlives_the_rooms_file(arm, robots, tmp_path):
    folder = shutil.copytree(EXAMPLES, tmp_path / "cell")
    text = (folder / "cell.gin").read_text()
    if arm == "own":
        text = text.replace("'flange'", "'pinch'").replace("0.012", "0").replace("0.036", "-0.12") + "include 'arm.gin'"
    (folder / "cell.gin").write_text(text)
    small = "CameraConfig.width = 160", "CameraConfig.height = 90", "SimConfig.block_size = 8"
    configure = functools.partial(mbjax.data_config, str(folder / "cell.gin"), *small)
    made = mbjax.generate(configure(), tmp_path / "data", 6)
    assert made.kept / made.attempted > 0.5
    assert mbjax.evaluate("expert", configure(), 8).at_end > 0.5
    (folder / "room.xml").write_text((folder / "room.xml").read_text().replace("0.87", "0.9"))
    with pytest.raises(mbjax.InputError, match="files_digest"):
        mbjax.generate(configure(), tmp_path / "data", 7)

    (folder / "room.xml").unlink()
    data = mbjax.Dataset(tmp_path / "data")
    assert data.embodiment.camera_names == ("side", "wrist")
    assert mbjax.replay(data.folder).success == 1
    assert mbjax.replay(data.folder, reference=True).success > 0.6
    view, target = mbjax.Views(data)(0, [0])["side"], data[0].steps["prop_poses"][0, 0, :3]
    x, y, z = view.intrinsics @ (np.linalg.inv(view.world_from_camera[0]) @ np.append(target, 1))[:3]
    assert np.abs(np.argwhere(view.props[0] == 0).mean(0) - (y / z, x / z)).max() < 3
    live = mbjax.LiveFrames(data)(np.zeros(16, int), np.zeros((16, 1), int), np.arange(16), ["side"])["side"][:, 0]
    assert np.corrcoef(live.mean(0).ravel(), view.color.ravel())[0, 1] > 0.8
    assert len(np.unique(live, axis=0)) == 16
