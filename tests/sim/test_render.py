"""The rasterizer against MuJoCo's rays, and against closed forms."""

import dataclasses

import jax
import mujoco
import numpy as np
import pytest

from mbjax.core.arrays import take
from mbjax.sim import poses
from mbjax.sim.assets import meshes
from mbjax.sim.assets.asset import Asset
from mbjax.sim.assets.bank import pack_bank
from mbjax.sim.render.raster import Tiling
from mbjax.sim.render.renderer import NOTHING, RenderConfig, Renderer
from mbjax.sim.render.tuning import Tuning, tune_for
from mbjax.sim.robots.robot import LOOKS_GROUP
from mbjax.sim.scenes.scene import WORLD, Cameras, Configuration, Instances, Lights, batch_scenes
from mbjax.sim.scenes.tabletop import Split
from mbjax.sim.standalone import scene_spec

SHOTS = 6


@pytest.fixture(scope="module")
def shots(simulator):
    """Scenes, each at another moment of the expert's pick."""
    drawn = [item.scene for item in simulator.draw_scenes(Split.TRAIN, 3, range(SHOTS))]
    scenes = simulator.batch(drawn)
    steps = simulator.rollout.run(simulator.bank, scenes, simulator.expert(scenes), 500)[1]
    return drawn, scenes, take(steps.configuration, (np.arange(SHOTS), 11 * np.arange(SHOTS)))


@pytest.fixture(scope="module")
def frames(simulator, shots):
    return jax.device_get(jax.jit(simulator.renderer.draw)(*shots[1:]))


def cast_rays(model, data, camera, width, height):
    """Depth and label at each pixel's center, by MuJoCo."""
    focal_px = height / 2 / np.tan(np.radians(model.cam_fovy[camera]) / 2)
    x, y = np.meshgrid(np.arange(width) + 0.5 - width / 2, height / 2 - 0.5 - np.arange(height))
    rays = np.stack([x / focal_px, y / focal_px, -np.ones_like(x)], -1) @ data.cam_xmat[camera].reshape(3, 3).T
    looks, geom, hits = np.uint8(np.arange(6) == LOOKS_GROUP), np.zeros(1, np.int32), []
    for ray in rays.reshape(-1, 3):
        depth = mujoco.mj_ray(model, data, data.cam_xpos[camera], ray, looks, True, -1, geom)
        hits.append((depth, model.geom_user[geom[0], 0]))
    return np.transpose(hits).reshape(2, height, width)


@pytest.mark.parametrize("shot", range(SHOTS))
def test_depth_and_segmentation_match_mujocos_rays(simulator, shots, frames, shot, record_property):
    scene, (joints, prop_poses) = shots[0][shot], take(shots[2], shot)
    props = len(scene.mass_kg)
    model = scene_spec(simulator.robot, simulator.bank, scene).compile()
    data = mujoco.MjData(model)
    data.qpos = np.append(joints, prop_poses[:props])
    mujoco.mj_forward(model, data)
    for camera in range(2):
        depth_m, label = cast_rays(model, data, camera, simulator.renderer.width, simulator.renderer.height)
        label += (label >= props) * (simulator.capacity.props - props)  # Ours counts the empty slots too.
        same = (frames.segmentation[shot, camera] == label) & (np.abs(frames.depth_m[shot, camera] - depth_m) < 1e-4)
        record_property("share_of_pixels", float(same.mean()))
        assert same.mean() >= 0.99


@pytest.mark.parametrize("tiling", [Tiling(32, 4, 8), Tiling(8, 8, 8192)], ids=["large images", "accelerator"])
def test_tuning_does_not_change_the_picture(simulator, shots, frames, tiling):
    size = simulator.renderer.width, simulator.renderer.height
    renderer = Renderer(
        simulator.robot, simulator.bank, simulator.capacity, simulator.config.render, *size, Tuning(4, tiling)
    )
    pictures = renderer.pictures(shots[1], np.arange(SHOTS), shots[2])
    expected = frames.color[..., None].view(np.uint8)[..., :3]
    assert np.mean(np.abs(pictures.astype(int) - expected) <= 1) > 0.999


def test_the_renderer_lowers_for_tpu(simulator, shots):
    tuning = tune_for("tpu", 624, 352)
    renderer = Renderer(simulator.robot, simulator.bank, simulator.capacity, simulator.config.render, 624, 352, tuning)
    exported = jax.export.export(jax.jit(renderer.draw), platforms=["tpu"])(*shots[1:])
    assert [out.shape for out in exported.out_avals] == [(SHOTS, 2, 352, 624)] * 3


class Studio:
    """A camera 2 m above a floor, with 32 pixels to the meter, +x to the right and +y up. The robot is out of sight."""

    def __init__(self, simulator, shadow_lights=1):
        texture = np.full((3, 128, 128, 3), 255, np.uint8)
        texture[1, :64, :64] = texture[1, 64:, 64:] = texture[2, ::2] = 0
        floor, card = (meshes.panel((0, 0, 0), (half, 0, 0), (0, half, 0)) for half in (1, 0.125))
        bank = pack_bank([Asset(meshes=(floor,)), Asset(meshes=(card,))], texture)
        self.capacity = dataclasses.replace(simulator.capacity, props=1, fixtures=1, lights=2, patches=2)
        config = RenderConfig(shadow_lights=shadow_lights, shadow_side=256, shadow_radius_m=1.5)
        self.draw = jax.jit(Renderer(simulator.robot, bank, self.capacity, config, 96, 64).draw)
        self.scene = simulator.tabletop.draw(Split.TRAIN, 0, 0).scene._replace(
            base_pose=poses.upright((50, 0, 0)),
            mass_kg=np.ones(1),
            friction=np.ones(1),
            workspace=np.zeros(3),
            cameras=Cameras(np.array([WORLD]), poses.upright((0, 0, 2))[None], np.array([2 * np.arctan(0.5)])),
        )

    def __call__(self, card_at=(9, 9, 0), ambient=0.8, lights=(((0, 0, 9), (0, 0, 0)),), texture=0, texture_size_m=1):
        def one(asset, position, color, texture):
            return Instances(
                *(np.array([item]) for item in (asset, poses.upright(position), color, texture, float(texture_size_m)))
            )

        scene = self.scene._replace(
            props=one(2, card_at, (1.0, 0, 0), 0),
            fixtures=one(1, (0, 0, 0), (1.0, 1, 1), texture),
            ambient=np.full(3, float(ambient)),
            lights=Lights(*np.array(lights, float).swapaxes(0, 1)),
        )
        scenes = batch_scenes([scene], self.capacity)
        frames = take(jax.device_get(self.draw(scenes, Configuration(scenes.joints, scenes.props.pose))), (0, 0))
        return frames._replace(color=frames.color[..., None].view(np.uint8)[..., :3].astype(int))


@pytest.fixture(scope="module")
def studio(simulator):
    return Studio(simulator)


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


@pytest.mark.parametrize("casters", [0, 2])
def test_as_many_lights_cast_shadows_as_asked(simulator, casters):
    lights = (((-40, 0, 40), (1, 0, 0)), ((40, 0, 40), (0, 1, 0)))
    color = Studio(simulator, casters)(card_at=(0, 0, 0.5), ambient=0, lights=lights).color
    assert (color[32, [64, 32], :2] == 0).tolist() == (np.eye(2) * casters > 0).tolist()


def test_textures_repeat_at_their_size_and_blur_when_too_fine(studio):
    checks = studio(texture=1, texture_size_m=1).color[8::16, 24:80:16, 0]
    np.testing.assert_array_equal(checks, 255 * (1 - np.indices((4, 4)).sum(0) % 2))
    np.testing.assert_allclose(studio(texture=2, texture_size_m=0.9).color[:, 16:80], 128, atol=1)
