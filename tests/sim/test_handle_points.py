"""Point prompts and the stored points of handles, against MuJoCo's rays."""

import itertools
import re

import mujoco
import numpy as np
import pytest

from mbjax.sim.robots.robot import LOOKS_GROUP

HEAD = 1


@pytest.fixture(scope="module")
def handle_seen(door_simulator, fresh_world):
    """For one moment, a test of whether a camera shows the handle so many half heights right of and below center."""

    def at(scene, joints, leaf_pose):
        handle, leaf = (thing._replace(pose=leaf_pose) for thing in (scene.handles[0], scene.props[0]))
        apart = scene._replace(props=(handle,), handles=(), fixtures=(leaf,), decor=())  # The handle is thing 0.
        model, data = fresh_world(apart, joints, looks=True, robot=door_simulator.robot)
        looks, geom = np.uint8(np.arange(6) == LOOKS_GROUP), np.zeros(1, np.int32)

        def shows(camera, right, down):
            eye, slope = data.camera(f"camera{camera}"), np.tan(scene.setup.cameras.fov_y_rad[camera] / 2)
            ray = eye.xmat.reshape(3, 3) @ (right * slope, -down * slope, -1)
            return (
                mujoco.mj_ray(model, data, eye.xpos, ray, looks, True, -1, geom) > 0
                and model.geom_user[geom[0], 0] == 0
            )

        return shows

    return at


def unwarped(pixel):
    """Section 3 of MolmoBot: where a pixel of the 308 x 232 head picture comes from, in half heights of 288."""
    offset = pixel - (154, 116)
    squared = np.square(offset / (288 / np.tan(np.radians(60)))).sum()
    return offset * (1 + 0.051 * squared + 0.144 * squared**2 + 0.015 * squared**3 - 0.018 * squared**4) / 288


@pytest.mark.parametrize(("preset", "least"), [("rby1/door", 10), ("rby1/open", 8)])
def test_the_prompt_points_at_the_handle_in_the_warped_head_picture(make_simulator, draw, handle_seen, preset, least):
    full_size = ("CameraConfig.width = 1024", "CameraConfig.height = 576")
    simulator, hits = make_simulator(preset, "LanguageConfig.point_prompts = True", *full_size), []
    for item in draw(simulator, 12):
        if tag := re.fullmatch(
            r'.+ <points coords="1 1 (\d{3}) (\d{3})">\w+ handle</points>', simulator.describe(item)[0]
        ):
            pixel, scene = np.array(tag.groups(), float) / 1000 * (308, 232), item.scene
            shows = handle_seen(scene, scene.setup.joints, scene.props[0].pose)
            hits.append(any(shows(HEAD, *unwarped(pixel + off)) for off in itertools.product((-1, 0, 1), repeat=2)))
    assert len(hits) >= least
    assert hits.count(False) <= 1  # A hand may be in the way.


def test_stored_points_lie_on_the_handle_and_not_on_the_door(door_dataset, stored_scene, handle_seen):
    hits = []
    for number, episode in enumerate(door_dataset):
        scene, steps = stored_scene(door_dataset, number), episode.steps
        for step in steps["touching"].any(1).argmax() + np.array([-15, 20]):
            shows = handle_seen(scene, steps["joints"][step], steps["prop_poses"][step, 0])
            for camera, (points,) in enumerate(door_dataset.points(number, step).values()):
                hits += [
                    shows(camera, *(point - 0.5) * (2 * 64 / 48, 2)) for point in points if np.isfinite(point).all()
                ]
    assert len(hits) >= 30
    assert np.mean(hits) >= 0.95  # MuJoCo's robot has no facets, and so hides a little more.
