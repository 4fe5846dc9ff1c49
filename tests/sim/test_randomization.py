"""Each axis of randomization: its range, and a switch that changes nothing else."""

import numpy as np
import pytest
from PIL import Image

from mbjax.sim.scenes.storage import scene_arrays

LOOKS = ("color", "texture", "texture_size_m", "gloss", "shininess")
# The stored arrays that each switch governs.
AXES = {
    "RandomizationConfig.lights = False": {"lighting/ambient", "lighting/position", "lighting/color"},
    "RandomizationConfig.textures = False": {
        f"{group}/{name}" for group in ("props", "fixtures", "decor") for name in LOOKS
    },
    "RandomizationConfig.robot_texture = False": {"robot_material/texture", "robot_material/texture_size_m"},
    "RandomizationConfig.dynamics = False": {
        "dynamics/mass_kg",
        "dynamics/inertia",
        "dynamics/friction",
        "setup/damping",
    },
    "RandomizationConfig.observation_delay_ticks = (1, 3)": {"setup/observation_delay"},
    "RandomizationConfig.action_delay_ticks = (1, 3)": {"setup/action_delay"},
    "RandomizationConfig.start_joints = False": {"setup/joints", "setup/cameras/pose"},  # Cameras aim at the hand, too.
    "CameraConfig.noise = 0.0": {"setup/cameras/pose", "setup/cameras/fov_y_rad"},
}
UNCHECKED = "CameraConfig.min_share = 0.0"  # Or a camera that moves may have to be drawn again.
SCENES = 120


def changed_arrays(before, after):
    """Of the scenes that took equally many draws. A start pose that collides in one of the two makes another scene."""
    pairs = [(one, other) for one, other in zip(before, after, strict=True) if one.redrawn == other.redrawn]
    assert len(pairs) >= 0.8 * len(before)
    arrays = [(scene_arrays(one.scene), scene_arrays(other.scene)) for one, other in pairs]
    return {name for one, other in arrays for name in one if not np.array_equal(one[name], other[name])}


@pytest.mark.parametrize("switch", AXES)
def test_a_switch_changes_its_own_axis_and_no_other(make_simulator, draw, switch):
    before, after = (draw(make_simulator("fr3/pick", UNCHECKED, *more), 16) for more in ((), (switch,)))
    assert changed_arrays(before, after) == AXES[switch]


def test_one_delay_does_not_change_the_other(make_simulator, draw):
    action, observation = (f"RandomizationConfig.{name}_delay_ticks = (0, 9)" for name in ("action", "observation"))
    before, after = (draw(make_simulator("quickstart", action, *more), 16) for more in ((), (observation,)))
    assert changed_arrays(before, after) == {"setup/observation_delay"}


def test_with_the_switches_off_nothing_varies(make_simulator, draw):
    simulator = make_simulator("fr3/pick", "HouseConfig.houses = 1", *(line for line in AXES if "False" in line))
    scenes = [item.scene for item in draw(simulator, 8)]
    for name in ("setup/joints", "lighting/color", "lighting/ambient", "robot_material/texture", "fixtures/texture"):
        assert len({scene_arrays(scene)[name].tobytes() for scene in scenes}) == 1, name
    assert all((scene.setup.damping == 1).all() and (scene.dynamics.friction == 1).all() for scene in scenes)


def test_start_joints_fill_the_papers_ranges(simulator, draw):
    joints = np.array([item.scene.setup.joints[:7] for item in draw(simulator, SCENES)])
    shares = (joints - (0, -0.7853, 0, -2.35619, 0, 1.57079, 0)) / (0.025 * np.arange(1, 8))
    assert np.abs(shares).max() <= 1
    assert np.ptp(shares, axis=0).min() > 1.8


def test_dynamics_are_scaled_by_up_to_a_fifth(make_simulator, simulator, draw):
    varied = draw(simulator, SCENES)
    plain = draw(make_simulator("fr3/pick", "RandomizationConfig.dynamics = False"), SCENES)
    for name in ("dynamics/mass_kg", "dynamics/friction", "setup/damping"):
        ours, theirs = (np.concatenate([scene_arrays(item.scene)[name] for item in own]) for own in (varied, plain))
        assert ((ours / theirs).min(), (ours / theirs).max()) == pytest.approx((0.8, 1.2), abs=0.01)


def test_lights_come_and_go_but_one_always_casts_shadows(simulator, draw):
    on = np.array([item.scene.lighting.color.any(1) for item in draw(simulator, SCENES)])
    assert on[:, 0].all()
    assert on[:, 1:].mean() == pytest.approx(0.5, abs=0.1)  # Three standard errors.


def test_seven_robots_in_ten_are_speckled(simulator, draw):
    speckled = [item.scene.robot_material.texture.pixels.std() > 0 for item in draw(simulator, SCENES)]
    assert np.mean(speckled) == pytest.approx(0.7, abs=0.125)  # Three standard errors.


@pytest.mark.parametrize("share", [0.0, 0.3, 1.0])
def test_a_folder_of_images_gives_its_share_of_the_houses_textures(make_simulator, simulator, draw, tmp_path, share):
    colors = {(255, 0, 255), (0, 255, 255)}
    for number, color in enumerate(colors):
        Image.new("RGB", (20, 30), color).save(tmp_path / f"{number}.png")
    settings = f"texture_folder = {str(tmp_path)!r}", f"texture_folder_share = {share}"
    drawn = draw(make_simulator("fr3/pick", *(f"RandomizationConfig.{line}" for line in settings)), 16)
    seen = [tuple(thing.material.texture.pixels[0, 0]) for item in drawn for thing in item.scene.fixtures]
    assert np.mean([color in colors for color in seen]) == pytest.approx(share, abs=0.07 if share else 0)
    assert colors <= set(seen) or not share
    assert changed_arrays(draw(simulator, 16), drawn) <= {f"fixtures/{name}" for name in LOOKS}
