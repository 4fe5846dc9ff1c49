"""Stored scenes, restyled. The oracle is the sampler: the streams that drew a scene must give its own looks back."""

import jax
import numpy as np
import pytest

import mbjax
from mbjax.sim import poses
from mbjax.sim.scenes.arrangement import Draw, Split
from mbjax.sim.scenes.restyling import KEPT, fresh_draw
from mbjax.sim.scenes.scene import WORLD


@pytest.mark.parametrize("preset", ["quickstart", "fr3/pick", "rby1/door", "rby1/open"])
def test_a_scenes_own_streams_give_its_own_looks(preset, make_simulator, draw):
    simulator = make_simulator(preset)
    for number, (scene, _, notes, redrawn) in enumerate(draw(simulator, 2)):
        setting = simulator.stylist.study(scene, notes)
        style = simulator.stylist.style(setting, Draw(Split.TRAIN, 0, number, redrawn.total()), [])
        things = [*scene.handles, *scene.props, *scene.fixtures, *scene.decor]
        for thing, coat in zip(things, setting.coats, strict=True):
            assert coat == KEPT or thing.material == style.materials[coat]
        loose, pedestal = len(scene.props) - len(scene.handles), preset == "fr3/pick"
        assert (setting.coats == KEPT).sum() == loose + pedestal + len(scene.decor)
        assert style.robot_material == scene.robot_material
        # The stored focus is rounded, and the sun is 30 m away.
        jax.tree.map(lambda ours, own: np.testing.assert_allclose(ours, own, atol=1e-5), style.lighting, scene.lighting)


def test_fresh_cameras_differ_and_frame_the_target_while_mounts_stay(simulator, draw):
    scene, _, notes, _ = draw(simulator, 1)[0]
    setting, stored = simulator.stylist.study(scene, notes), scene.setup.cameras
    drawn = [simulator.stylist.style(setting, fresh_draw(seed, 0), [0, 1]).cameras for seed in range(20)]
    assert len({cameras.pose[0].tobytes() for cameras in drawn}) > 15
    for link, pose, fov_y_rad, _ in drawn:
        x, y, z = poses.apply(poses.invert(pose[0]), scene.props[0].pose[:3])
        assert max(abs(x) * 68 / 120, abs(y)) < -1.1 * z * np.tan(fov_y_rad[0] / 2)
        assert 64 <= np.degrees(fov_y_rad[0]) <= 72
        assert link[0] == WORLD
        np.testing.assert_array_equal(pose[1], stored.pose[1])


def test_a_camera_that_finds_no_view_stays_or_is_counted(make_simulator, draw):
    scene, _, notes, _ = draw(make_simulator("quickstart"), 1)[0]
    stylist = make_simulator("quickstart", "CameraConfig.min_share = 0.9").stylist
    setting = stylist.study(scene, notes)
    np.testing.assert_equal(stylist.style(setting, fresh_draw(0, 0), [0, 1]).cameras, scene.setup.cameras)
    assert stylist.recast(setting, fresh_draw(0, 0))[1:] == (["shoulder"], 1)


def test_a_house_that_is_built_otherwise_is_refused(simulator, draw):
    scene, _, notes, _ = draw(simulator, 1)[0]
    with pytest.raises(mbjax.InputError, match="is not the one that this version of mbjax builds"):
        simulator.stylist.study(scene, notes | {"house": str(int(notes["house"]) + 1)})
