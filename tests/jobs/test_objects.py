"""Imported objects against closed forms, trimesh and C MuJoCo."""

import gzip
import json
import os
import pathlib
import shutil
import subprocess
import sys
import time

import mujoco
import numpy as np
import pytest
import trimesh
from PIL import Image

import mbjax
from mbjax.jobs import objects
from mbjax.sim.assets.importing import names
from mbjax.sim.assets.importing.convert import Options, convert
from mbjax.sim.assets.importing.pictures import Pictures
from mbjax.sim.assets.library import Library
from mbjax.sim.assets.meshes import Look

CARTON = (0.05, 0.08, 0.12)
RED, BLUE = (200, 30, 25), (40, 90, 200)
ARC = np.column_stack([np.sin(np.linspace(0, np.pi / 2, 16)), 1 - np.cos(np.linspace(0, np.pi / 2, 16))])


def save(mesh, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    mesh.export(path)
    return path


def carton(scale=1.0):
    return trimesh.creation.box(np.multiply(CARTON, scale))


def imported(path, **options):
    conversion = convert(path, Options(name="thing", **options))
    assert conversion.item, conversion.reason
    return conversion.item


def open_box():
    box = trimesh.creation.box((0.2, 0.14, 0.08))
    box.update_faces(box.face_normals[:, 2] < 0.5)
    return box


def pan():
    body = trimesh.creation.revolve([(0, 0), (0.1, 0), (0.1, 0.05), (0.097, 0.05), (0.097, 0.01), (0, 0.01)])
    return body + trimesh.creation.box((0.14, 0.025, 0.012)).apply_translation((0.17, 0, 0.04))


def drop(item, ball_xy=None):
    """The positions after a second on a floor, less those at the start, and the ball's height if there is one."""
    geoms = "".join(
        f'<geom type="{ {2: "sphere", 3: "capsule", 6: "box"}[shape] }" size="{" ".join(map(str, size))}" '
        f'pos="{" ".join(map(str, pose[:3]))}" quat="{" ".join(map(str, pose[3:]))}"/>'
        for shape, size, pose in zip(*item.asset.colliders, strict=True)
    )
    low, high = item.asset.mesh.corners[..., 2].min(), item.asset.mesh.corners[..., 2].max()
    inertia = f'<inertial pos="0 0 0" mass="{item.mass_kg}" diaginertia="{f"{item.mass_kg * 2e-3} " * 3}"/>'
    ball = ""
    if ball_xy is not None:
        geom = '<geom size=".01" condim="6" friction="1 .01 .001"/>'
        ball = f'<body pos="{ball_xy[0]} {ball_xy[1]} {high - low + 0.02}"><freejoint/>{geom}</body>'
    model = mujoco.MjModel.from_xml_string(
        f'<mujoco><worldbody><geom type="plane" size="0 0 1"/>'
        f'<body pos="0 0 {-low}"><freejoint/>{inertia}{geoms}</body>{ball}</worldbody></mujoco>'
    )
    data = mujoco.MjData(model)
    mujoco.mj_step(model, data, 500)
    return data.qpos[:7] - model.qpos0[:7], data.qpos[7:10]


def assert_rests(item):
    moved = drop(item)[0]
    assert np.linalg.norm(moved[:3]) < 0.001
    assert 2 * np.linalg.norm(moved[4:]) < np.radians(1)
    assert len(item.asset.mesh.look) <= 1500
    assert len(item.asset.colliders.shape) <= 12


def color_towards(item, direction):
    """Of the triangle that faces most nearly that way, at its middle."""
    mesh, pixels = item.asset.mesh, item.asset.image.pixels
    triangle = (trimesh.triangles.normals(mesh.corners)[0] @ direction).argmax()
    column, row = (mesh.uv[triangle].mean(0) * len(pixels)).astype(int)
    return mesh.color[triangle] * (pixels[row, column] if mesh.look[triangle] == Look.IMAGE else 255)


@pytest.fixture
def no_previews(monkeypatch):
    monkeypatch.setattr(objects, "preview", lambda _: np.zeros((8, 16, 3), np.uint8))


def test_a_tilted_inside_out_carton_becomes_one_upright_box(tmp_path):
    mesh = carton().apply_transform(trimesh.transformations.euler_matrix(0.2, 0.1, 0.5)).apply_translation((1, 2, 3))
    mesh.invert()
    item = imported(save(mesh, tmp_path / "a.stl"))
    np.testing.assert_allclose(2 * item.asset.colliders.size, [CARTON], atol=0.001)
    looks = trimesh.Trimesh(**trimesh.triangles.to_kwargs(item.asset.mesh.corners))
    assert looks.volume == pytest.approx(np.prod(CARTON), rel=1e-3)
    np.testing.assert_allclose(looks.center_mass, 0, atol=1e-3)
    assert item.uses == ("pickup",)
    assert_rests(item)


@pytest.mark.parametrize(
    ("mesh", "shapes", "uses"),
    [
        (trimesh.creation.cylinder(0.033, 0.1), [6] * 4, ("pickup",)),
        (trimesh.creation.icosphere(4, 0.03), [2], ("pickup",)),
        (trimesh.creation.box((0.35, 0.2, 0.015)), [6], ("receptacle",)),
        (trimesh.creation.box((0.2, 0.2, 0.2)), [6], ("decor",)),
    ],
)
def test_shapes_decide_colliders_and_uses(tmp_path, mesh, shapes, uses):
    item = imported(save(mesh, tmp_path / "a.obj"))
    assert (list(item.asset.colliders.shape), item.uses) == (shapes, uses)
    assert np.abs(item.asset.colliders.distances(item.asset.mesh.corners[:, 0]).min(0)).max() < 0.003
    assert_rests(item)


@pytest.mark.parametrize(
    ("mesh", "floor_m"),
    [
        (trimesh.creation.revolve(np.vstack([0.08 * ARC, 0.074 * ARC[::-1] + (0, 0.006)]), sections=48), 0.006),
        (trimesh.creation.revolve(ARC * (0.09, 0.05), sections=48).apply_scale((1.4, 1, 1)), 0),
        (open_box(), 0),
        (pan(), 0.01),
    ],
    ids=["bowl", "oval sheet", "open box", "pan"],
)
def test_vessels_stay_hollow(tmp_path, mesh, floor_m):
    item = imported(save(mesh, tmp_path / "a.stl"))
    assert "receptacle" in item.uses
    assert_rests(item)
    assert item.asset.colliders.distances(item.asset.mesh.corners[:, 0]).min(0).max() < 0.015
    for xy in [(0, 0), (-0.045, 0.04), (0.01, -0.06)]:
        # A floor is at least 4 mm thick, and the ball's radius is 10 mm.
        assert drop(item, xy)[1][2] - 0.01 == pytest.approx(max(floor_m, 0.004), abs=0.002)


def test_a_sheet_is_drawn_from_both_sides(tmp_path):
    corners = imported(save(open_box(), tmp_path / "a.obj")).asset.mesh.corners
    assert len(corners) == 20
    np.testing.assert_allclose(trimesh.triangles.cross(corners).sum(0), 0, atol=1e-7)


def test_a_glb_keeps_its_materials_and_stands_on_y(tmp_path):
    ball = trimesh.creation.icosphere(4, 0.03).apply_translation((0, 0.03, 0))
    picture = Image.fromarray(np.repeat(np.uint8([[RED], [BLUE]]), 32, axis=0))
    uv = (ball.vertices[:, :2] - (-0.031, -0.001)) / 0.062
    ball.visual = trimesh.visual.TextureVisuals(uv, trimesh.visual.material.PBRMaterial(baseColorTexture=picture))
    foot = trimesh.creation.box((0.07, 0.01, 0.07))
    foot.visual = trimesh.visual.TextureVisuals(None, trimesh.visual.material.PBRMaterial(baseColorFactor=(0, 255, 0)))
    item = imported(save(trimesh.Scene([ball, foot]), tmp_path / "a.glb"))
    assert len(item.asset.image.pixels) <= 512
    for direction, color in [((1, 0, 1), RED), ((1, 0, -0.5), BLUE), ((0, 0, -1), (0, 255, 0))]:
        np.testing.assert_allclose(color_towards(item, direction), color, atol=3)
    assert_rests(item)


def test_an_obj_may_have_a_byte_order_mark_tabs_and_indents(tmp_path):
    lines = [line for line in carton().export(file_type="obj").splitlines() if line.startswith(("v", "f"))]
    (tmp_path / "a.obj").write_text("\r\n  ".join(lines).replace("v ", "v\t"), "utf-8-sig")
    np.testing.assert_allclose(np.ptp(imported(tmp_path / "a.obj").asset.bounds, axis=0), CARTON, atol=0.001)


def test_vertex_colors_name_the_color(tmp_path):
    mesh = carton()
    mesh.visual.vertex_colors = RED
    item = imported(save(mesh, tmp_path / "a.obj"))
    np.testing.assert_allclose(color_towards(item, (0, 0, 1)), RED, atol=1)
    assert item.colors == ("red",)


def test_mjcf_keeps_its_colliders_and_mass_and_owns_its_meshes(tmp_path, no_previews):
    save(carton(), tmp_path / "in/parts/shell.obj")
    (tmp_path / "in/juice_box.xml").write_text(
        '<mujoco><compiler meshdir="parts"/><asset><mesh file="shell.obj"/></asset><worldbody><body pos="0 0 1">'
        '<freejoint/><geom type="mesh" mesh="shell" contype="0" conaffinity="0" mass="0" rgba=".1 .3 .8 1"/>'
        '<geom type="box" size=".024 .039 .06" mass=".7"/></body></worldbody></mujoco>'
    )
    (tmp_path / "in/door.xml").write_text(
        '<mujoco><worldbody><body><joint/><geom size=".1"/></body></worldbody></mujoco>'
    )
    result = mbjax.add_objects(tmp_path / "in", tmp_path / "out")
    assert (result.added, result.rejected) == (1, 1)
    assert "not one rigid object" in (tmp_path / "out/rejected.json").read_text()
    item = Library(tmp_path / "out").item(0)
    assert (item.nouns, item.colors, item.mass_kg) == (("juice box", "box"), ("blue",), 0.7)
    np.testing.assert_allclose(item.asset.colliders.size, [(0.024, 0.039, 0.06)])
    assert_rests(item)


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("005_tomato_soup_can/google_16k/textured.obj", "tomato soup can"),
        ("things/CoffeeMug-v2.final.STL", "coffee mug"),
        ("théière/meshes/model.obj", "théière"),
        ("downloads/8476c4170df24cf5bbe6967222d1a42d.glb", None),
        ("mugs/1a04e3eab45ca15dd86060f189eb133/model.obj", None),
    ],
)
def test_names_come_from_paths(path, name):
    assert names.find_name(pathlib.Path("/", path)) == name


def test_an_objaverse_download_is_named_and_sized(tmp_path, no_previews):
    uids = [letter * 31 + "1" for letter in "abc"]
    for uid in uids:
        save(carton(50), tmp_path / f"in/glbs/000-000/{uid}.glb")
    (tmp_path / "in/metadata").mkdir()
    titles = {uids[0]: {"name": "My first model"}, uids[1]: {"name": "Carton of Milk"}}
    for name, content in [("metadata/000-000", titles), ("lvis-annotations", {"cereal_box_(food)": uids[:1]})]:
        (tmp_path / f"in/{name}.json.gz").write_bytes(gzip.compress(json.dumps(content).encode()))
    mbjax.add_objects(tmp_path / "in", tmp_path / "out", size_m=0.09)
    entries = Library(tmp_path / "out").entries
    assert sorted(entry.nouns for entry in entries) == [("carton of milk", "carton"), ("cereal box", "box")]
    assert max(entries[0].size_m) == pytest.approx(0.09, abs=0.001)
    assert "--name" in (tmp_path / "out/rejected.json").read_text()


def test_bad_files_are_listed_and_tried_again(tmp_path, no_previews):
    folder, out = tmp_path / "in", tmp_path / "out"
    save(carton(1000), folder / "big.stl")
    with pytest.raises(mbjax.InputError, match=r"50 x 80 x 120 m.*millimeters, pass --scale 0.001"):
        mbjax.add_objects(folder, out)
    save(carton(0.9), folder / "good.stl")
    (folder / "empty.obj").touch()
    (folder / "<b>cut.glb").write_bytes(carton().export(file_type="glb")[:200])
    (folder / "nan.obj").write_text("v 0 0 nan\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    assert mbjax.add_objects(folder, out).added == 1
    reasons = {pathlib.Path(row["path"]).stem: row["reason"] for row in json.loads((out / "rejected.json").read_text())}
    assert sorted(reasons) == ["<b>cut", "big", "empty", "nan"]
    assert "NaN" in reasons["nan"]
    assert "&lt;b&gt;cut" in (out / "report.html").read_text()
    result = mbjax.add_objects(folder / "big.stl", out, scale=0.001, name="good")
    assert (result.added, result.objects) == (1, 2)
    assert "big.stl" not in (out / "rejected.json").read_text()


def test_a_texture_that_turns_up_is_used(tmp_path, no_previews):
    mesh = carton()
    mesh.visual = trimesh.visual.TextureVisuals(np.zeros((8, 2)), image=Image.new("RGB", (4, 4), BLUE))
    path = save(mesh, tmp_path / "carton/model.obj")
    texture = next(path.parent.glob("*.png"))
    texture.rename(tmp_path / "away")
    mbjax.add_objects(path, tmp_path / "out")
    assert texture.name in Library(tmp_path / "out").entries[0].notes[0]
    (tmp_path / "away").rename(texture)
    mbjax.add_objects(path, tmp_path / "out")
    assert [entry.colors for entry in Library(tmp_path / "out").entries if not entry.notes] == [("blue",)]


@pytest.mark.slow
def test_a_killed_command_resumes_and_repeats_change_nothing(tmp_path, no_previews, monkeypatch):
    folder, out = tmp_path / "in", tmp_path / "out"
    for number in range(12):
        save(carton(1 - number / 50), folder / f"carton_{number}.stl")
    with subprocess.Popen([sys.executable, "-m", "mbjax", "objects", "add", folder, "--out", out]) as command:
        while command.poll() is None and not list(out.glob("receipts/*.json")):
            time.sleep(0.01)
        command.kill()
    finished = len(list(out.glob("receipts/*.json")))
    assert 0 < finished < 12
    assert np.asarray(Image.open(next(out.glob("objects/*.jpg")))).std() > 10

    converted, convert_apart = [], objects.convert_apart
    monkeypatch.setattr(objects, "convert_apart", lambda *request: converted.append(1) or convert_apart(*request))
    assert mbjax.add_objects(folder, out).objects == 12
    assert len(converted) == 12 - finished
    mbjax.add_objects(folder, tmp_path / "unbroken")
    assert Library(out).digest == Library(tmp_path / "unbroken").digest
    index = (out / "library.json").read_bytes()
    assert mbjax.add_objects(shutil.copytree(folder, tmp_path / "copy"), out).known == 12
    assert (out / "library.json").read_bytes() == index


def test_other_folders_are_refused(tmp_path):
    path = save(carton(), tmp_path / "carton.stl")
    with pytest.raises(mbjax.InputError, match="already holds something else"):
        mbjax.add_objects(path, tmp_path)
    with pytest.raises(mbjax.InputError, match="not an object library"):
        Library(tmp_path)


@pytest.mark.skipif("MBJAX_SAMPLES" not in os.environ, reason="needs the YCB scans")
@pytest.mark.parametrize("name", ["gelatin_box", "mustard_bottle", "tomato_soup_can"])
def test_ycb_scans_are_tight_pickups(name):
    path = pathlib.Path(os.environ["MBJAX_SAMPLES"], "objects", name, "model.obj")
    item = imported(path)
    assert item.uses == ("pickup",)
    assert_rests(item)
    points = np.random.default_rng(0).uniform(*item.asset.bounds, (20_000, 3))
    volume = np.mean(item.asset.colliders.distances(points).min(0) < 0) * np.ptp(item.asset.bounds, axis=0).prod()
    assert 0.9 < volume / trimesh.load_mesh(path).convex_hull.volume < 1.25


def test_pictures_are_upright_squares_in_any_mode(tmp_path):
    (tmp_path / "more").mkdir()
    Image.fromarray(np.full((40, 30), 0x8000, np.uint16)).save(tmp_path / "a.PNG")
    wide = np.repeat(np.uint8([[(0, 0, 0), RED, BLUE, (0, 0, 0)]]), 50, axis=1).repeat(100, axis=0)
    exif = Image.Exif()
    exif[0x0112] = 6  # To be shown a quarter turn clockwise.
    Image.fromarray(wide).save(tmp_path / "more/b.jpeg", exif=exif)
    for name in (".hidden.png", "notes.txt", "z.webp"):
        (tmp_path / name).write_text("text")
    pictures = Pictures(tmp_path)
    assert len(pictures) == 3
    np.testing.assert_array_equal(pictures[0].pixels, np.full((256, 256, 3), 128))
    np.testing.assert_allclose(pictures[1].pixels[[40, 216], 128], [RED, BLUE], atol=12)  # JPEG's error.
    with pytest.raises(mbjax.InputError, match=r"z\.webp"):
        pictures[2]
    with pytest.raises(mbjax.InputError, match="not a folder"):
        Pictures(tmp_path / "absent")
