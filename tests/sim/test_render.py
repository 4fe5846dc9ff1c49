"""The rasterizer against MuJoCo's rays, and against closed forms."""

import jax
import mujoco
import numpy as np
import pytest

from mbjax.core.arrays import pad_rows, take
from mbjax.core.numeric import floats
from mbjax.sim import poses
from mbjax.sim.assets import meshes
from mbjax.sim.assets.asset import WHITE, Asset, Texture
from mbjax.sim.assets.materials import Material
from mbjax.sim.assets.things import Thing
from mbjax.sim.filming import Filmer, FilmSet
from mbjax.sim.render.raster import Tiling
from mbjax.sim.render.renderer import NOTHING, Backdrop, RenderConfig, Renderer, Shots, as_bytes
from mbjax.sim.render.stage import Lighting, build_stage
from mbjax.sim.render.tuning import tune_for
from mbjax.sim.robots.robot import LOOKS_GROUP
from mbjax.sim.scenes.scene import MAX_PROPS, Configuration

SHOTS = 6
ROBOT = -1  # The number that a fresh model gives to all of the robot's geoms.


@pytest.fixture(scope="module")
def shots(expert_attempts):
    """Scenes, each at another moment of the expert's pick."""
    chosen = enumerate(item for item in expert_attempts("fr3/pick")[::4][:SHOTS])
    return [
        (
            scene,
            take(Configuration(steps["joints"], steps["prop_poses"]), [(len(steps["joints"]) - 1) * i // (SHOTS - 1)]),
        )
        for i, (scene, _, steps) in chosen
    ]


@pytest.fixture(scope="module")
def frames(simulator, shots):
    return [take(simulator.filmer.frames(simulator.filmer.build_set(scene), now), 0) for scene, now in shots]


def cast_rays(model, data, camera, width, height):
    """Depth and label at each pixel's center, by MuJoCo."""
    focal_px, eye = height / 2 / np.tan(np.radians(model.cam(camera).fovy.item()) / 2), data.cam(camera)
    x, y = np.meshgrid(np.arange(width) + 0.5 - width / 2, height / 2 - 0.5 - np.arange(height))
    rays = np.stack([x / focal_px, y / focal_px, -np.ones_like(x)], -1) @ eye.xmat.reshape(3, 3).T
    looks, geom, normal = np.uint8(np.arange(6) == LOOKS_GROUP), np.zeros(1, np.int32), np.zeros(3)

    def cast(ray, start=0.0):
        depth = mujoco.mj_ray(model, data, eye.xpos + start * ray, ray, looks, True, -1, geom, normal)
        if depth >= 0 and normal @ ray > 0:  # MuJoCo also hits the backs of faces.
            return cast(ray, start + depth + 1e-6)
        return start + depth, model.geom_user[geom[0], 0]

    return np.transpose(list(map(cast, rays.reshape(-1, 3)))).reshape(2, height, width)


@pytest.mark.parametrize("shot", range(SHOTS))
def test_depth_and_segmentation_match_mujocos_rays(simulator, shots, frames, fresh_world, shot):
    scene, now = shots[shot]
    model, data = fresh_world(scene, *take(now, 0), looks=True)
    for camera, (_, ours_m, ours) in enumerate(zip(*frames[shot], strict=True)):
        depth_m, label = cast_rays(model, data, f"camera{camera}", *ours.shape[::-1])
        same = np.maximum(ours - simulator.filmer.first_subject, ROBOT) == label
        same &= np.abs(ours_m - depth_m) < np.where(label == ROBOT, 0.01, 2e-4)  # MuJoCo's capsules have no facets.
        assert same[label != ROBOT].mean() >= 0.995
        assert same.mean() >= 0.98


def redrawn(simulator, on, now, backdrop):
    """With another backdrop, spread to the usual shapes so that nothing is compiled anew."""
    backdrop = jax.tree.map(lambda new, old: np.full(old.shape, new, old.dtype), backdrop, on.backdrop)
    return take(simulator.filmer.frames(on._replace(backdrop=backdrop), now), 0)


def assert_same_picture(one, other):
    """Up to rounding, and to which of two things shows where they are equally near."""
    np.testing.assert_allclose(one.depth_m, other.depth_m, atol=1e-4)
    same = one.segmentation == other.segmentation
    assert same.mean() > 0.9995
    np.testing.assert_allclose(as_bytes(one.color)[same].astype(int), as_bytes(other.color)[same], atol=1)


def test_still_shadows_drawn_once_equal_those_drawn_with_the_rest(simulator, shots, frames):
    shadowed = []
    for (scene, now), cached in zip(shots, frames, strict=True):
        on, colors = simulator.filmer.build_set(scene), as_bytes(cached.color).astype(int)
        at_once, without = Backdrop.none(on.stage), on.backdrop._replace(shadow_maps=0)
        assert_same_picture(redrawn(simulator, on, now, at_once), cached)
        shadowed.append(np.mean(as_bytes(redrawn(simulator, on, now, without).color) - colors > 5))
    assert max(shadowed) > 0.01


def test_a_frame_is_drawn_anew_only_when_something_has_moved(simulator, shots):
    (scene, now), filmer = shots[0], simulator.filmer
    on, (joints, prop_poses) = filmer.build_set(scene), take(now, [0] * 14)
    joints[2:, 0] += 0.05
    prop_poses[4:, -1, 2] += 0.001
    joints[6:, 7] += 0.001
    joints[8:, 3] += 7e-6 * np.arange(1, 7)  # A creep that is too slow to see from one frame to the next.
    pictures = list(filmer.film([(on, Configuration(joints, prop_poses))], np.copy))
    assert [row for row in range(1, 14) if pictures[row] is not pictures[row - 1]] == [2, 4, 6, 10, 13]
    one_by_one = as_bytes(filmer.frames(on, Configuration(joints, prop_poses)).color)
    assert np.mean(np.abs(one_by_one.astype(int) - pictures) <= 1, axis=(1, 2, 3, 4)).min() > 0.999


def test_culling_hidden_furniture_does_not_change_the_picture(simulator, shots, frames):
    for (scene, now), culled in zip(shots, frames, strict=True):
        on = simulator.filmer.build_set(scene)
        assert np.asarray(on.backdrop.shown)[0, on.stage.patches.radius > 0].mean() < 0.6
        assert_same_picture(redrawn(simulator, on, now, on.backdrop._replace(shown=True)), culled)


@pytest.mark.slow
@pytest.mark.parametrize(
    "change",
    [{"tiling": Tiling(32, 4, 8)}, {"shots": 2, "views": 2, "chunk": 128, "tiling": Tiling(8, 8, 8192)}],
    ids=["large images", "accelerator"],
)
def test_tuning_does_not_change_the_picture(simulator, shots, frames, change):
    usual, (scene, now) = simulator.filmer.renderer, shots[3]
    filmer = Filmer(simulator.robot, Renderer(usual.config, usual.width, usual.height, usual.tuning._replace(**change)))
    pictures = as_bytes(filmer.frames(simulator.filmer.build_set(scene), take(now, [0, 0])).color)
    assert np.mean(np.abs(pictures.astype(int) - as_bytes(frames[3].color)) <= 1) > 0.999


def test_redrawing_only_what_changed_gives_the_whole_picture(simulator, shots, frames):
    takes = [(simulator.filmer.build_set(scene), now) for scene, now in shots]
    assert all(np.asarray(on.plate.valid).tolist() == [True, False] for on, _ in takes)
    patched = np.array(list(simulator.filmer.film(takes, np.copy)), int)
    whole = np.concatenate([as_bytes(item.color).reshape(-1, *patched.shape[1:]) for item in frames])
    assert np.mean(np.abs(patched - whole).max(-1) > 1) < 2e-4  # Ties between equally near triangles.


def test_the_renderer_lowers_for_tpu(simulator, shots):
    (scene, now), tuning = shots[0], tune_for("tpu", 624, 352)
    filmer = Filmer(simulator.robot, Renderer(RenderConfig(), 624, 352, tuning))
    batch = take(now._replace(prop_poses=pad_rows(now.prop_poses[0], MAX_PROPS)[None]), [0] * tuning.shots)
    leaves, structure = jax.tree.flatten((simulator.filmer.build_set(scene)[:2], batch))

    @jax.jit
    def draw(leaves):
        (stage, rig), configurations = structure.unflatten(leaves)
        on = FilmSet(stage, rig, *filmer._backdrop(stage, rig))
        return tuple(filmer.draw(on, configurations, on.plate))

    exported = jax.export.export(draw, platforms=["tpu"])(leaves)
    assert [out.shape for out in exported.out_avals] == [(tuning.shots, 2, 352, 624)] * 3


class Studio:
    """A camera 2 m above a floor, with 32 pixels to the meter, +x to the right and +y up."""

    def __init__(self, shadow_lights=1):
        renderer = Renderer(RenderConfig(shadow_lights=shadow_lights, shadow_side=256, shadow_radius_m=1.5), 96, 64)
        self.draw = renderer.compile(renderer.draw)
        self.floor, self.card = (Asset.of([meshes.panel((0, 0, 0), (half, 0, 0), (0, half, 0))]) for half in (1, 0.125))

    def __call__(self, card_at=(9, 9, 0), ambient=0.8, lights=(), texture=WHITE, texture_size_m=1):
        things = [
            Thing(self.card, poses.upright(card_at), Material((1, 0, 0), gloss=0)),
            Thing(self.floor, poses.upright(), Material((1, 1, 1), texture, texture_size_m, gloss=0)),
        ]
        lights = np.swapaxes([*lights, *[((0, 0, 9), (0, 0, 0))] * 2][:2], 0, 1)  # Always two, to compile once.
        stage = build_stage(things, Lighting(np.full(3, ambient), *lights, np.zeros(3)))
        shots = Shots(stage.poses[None], floats([[poses.upright((0, 0, 2))]]), floats([[2 * np.arctan(0.5)]]))
        frames = take(jax.device_get(self.draw(stage, shots, Backdrop.none(stage))), (0, 0))
        return frames._replace(color=as_bytes(frames.color)[..., :3].astype(int))


@pytest.fixture(scope="module")
def studio():
    return Studio()


def test_a_red_card_at_the_top_left_is_red_and_at_the_top_left(studio):
    frames = studio(card_at=(-0.75, 0.75, 0.001))
    expected = np.zeros((64, 96, 3))
    expected[:, 16:80], expected[4:12, 20:28] = 255, (255, 0, 0)
    np.testing.assert_array_equal(frames.color, expected)
    assert frames.segmentation[8, [0, 24, 60]].tolist() == [NOTHING, 0, 1]
    np.testing.assert_allclose(frames.depth_m[8, [0, 24, 60]], [np.inf, 1.999, 2], atol=1e-5)


def test_lights_add_up_by_lamberts_law(studio):
    lights = (((300, 0, 400), (0.5, 0, 0)), ((0, -800, 600), (0, 0, 0.5)))
    np.testing.assert_allclose(studio(ambient=0, lights=lights).color[32, 48], 255 * np.array([0.4, 0, 0.3]), atol=1.5)


def test_a_shadow_falls_where_geometry_puts_it(studio):
    green = studio(card_at=(0, 0, 0.5), ambient=0, lights=(((-40, 0, 40), (1, 1, 1)),)).color[..., 1]
    assert (green[29:35, 61:67] == 0).all()  # Half a meter to the right of the card.
    green[27:37, 59:69] = green[26:38, 42:54] = 255  # The shadow and the card, each with its rim.
    assert (green[:, 16:80] > 170).all()


@pytest.mark.slow
@pytest.mark.parametrize("casters", [0, 2])
def test_as_many_lights_cast_shadows_as_asked(casters):
    lights = (((-40, 0, 40), (1, 0, 0)), ((40, 0, 40), (0, 1, 0)))
    color = Studio(casters)(card_at=(0, 0, 0.5), ambient=0, lights=lights).color
    assert (color[32, [64, 32], :2] == 0).tolist() == (np.eye(2) * casters > 0).tolist()


def test_textures_repeat_at_their_size_and_blur_when_too_fine(studio):
    checkered, striped = np.full((2, 128, 128, 3), 255, np.uint8)
    checkered[:64, :64] = checkered[64:, 64:] = striped[::2] = 0
    checks = studio(texture=Texture(checkered), texture_size_m=1).color[8::16, 24:80:16, 0]
    np.testing.assert_array_equal(checks, 255 * (1 - np.indices((4, 4)).sum(0) % 2))
    np.testing.assert_allclose(studio(texture=Texture(striped), texture_size_m=0.9).color[:, 16:80], 128, atol=1)
