"""Policies are trained on these pictures, so a change in them, or in a library, must not pass unseen."""

import os
import pathlib
import subprocess
import sys

import numpy as np
from PIL import Image

from mbjax.core.arrays import stack
from mbjax.sim.scenes.arrangement import Split
from mbjax.sim.scenes.scene import Configuration

REFERENCE = pathlib.Path(__file__).with_name("reference_image.png")


def test_a_fixed_scene_stays_near_its_picture_with_no_display(simulator, draw, monkeypatch, tmp_path):
    monkeypatch.delenv("DISPLAY", raising=False)
    scene = draw(simulator, 1, Split.EVALUATION)[0].scene
    start = stack([Configuration(scene.setup.joints, simulator.lay_out([scene]).prop_poses[0])])
    (shot,) = simulator.filmer.film([(simulator.filmer.build_set(scene), start)], lambda shot: shot[..., :3])
    Image.fromarray(picture := np.hstack(shot)).save(drawn := tmp_path / REFERENCE.name)
    # Rounding on other hardware flips a few pixels on edges. 2% more light would fail.
    assert np.abs(picture.astype(int) - Image.open(REFERENCE)).mean() < 0.5, f"If this is meant, keep {drawn}."


def test_without_opengl_the_reference_says_how_to_get_it():
    code = "from mbjax.sim.reference.opengl import Screen; Screen(None, 8, 8)"
    failed = subprocess.run([sys.executable, "-c", code], env=os.environ | {"MUJOCO_GL": "off"}, capture_output=True)
    assert b"InputError: The reference simulator cannot start OpenGL" in failed.stderr
    assert b"install Mesa's EGL" in failed.stderr
