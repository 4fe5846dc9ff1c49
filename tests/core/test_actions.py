import dataclasses

import numpy as np
import pytest

from mbjax import InputError
from mbjax.core.actions import decode_actions, encode_actions
from mbjax.core.fisheye import Fisheye

STATE = np.array([0.1, -0.5, 0.2, -2.0, 0.0, 3.0, 0.3, 0.4], np.float32)


@pytest.mark.parametrize("mode", ["absolute", "chunk_relative"])
def test_a_chunk_that_crosses_180_degrees_round_trips(embodiment, mode):
    chunk = np.tile(STATE, (16, 1))
    chunk[:, 5] = np.linspace(3.0, 3.4, 16)  # Joint 6 turns well past pi, and must not wrap.
    chunk[:, 7] = [0] * 8 + [255] * 8
    encoded = encode_actions(embodiment, mode, chunk, STATE[None])
    np.testing.assert_allclose(decode_actions(embodiment, mode, encoded, STATE), chunk, atol=1e-6)


def test_relative_actions_move_the_arm_and_leave_the_gripper_absolute(embodiment):
    encoded = encode_actions(embodiment, "chunk_relative", np.array([[*STATE[:7] + 0.25, 255]]), STATE[None])
    np.testing.assert_allclose(encoded, [[0.25] * 7 + [255]], atol=1e-6)


def test_commands_keep_within_limits_and_grippers_snap(embodiment):
    chunk = np.array([[9, *STATE[1:7], 127], [-9, *STATE[1:7], 129]], np.float32)
    commands = decode_actions(embodiment, "absolute", chunk, STATE)
    np.testing.assert_allclose(commands[:, [0, 7]], [[2.7437, 0], [-2.7437, 255]])


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_broken_prediction_is_not_made_into_a_command(embodiment, bad):
    assert np.isnan(decode_actions(embodiment, "absolute", np.full((1, 8), bad), STATE)).all()


def test_lenses_are_compared_by_their_values(embodiment):
    def behind(lens):
        return dataclasses.replace(embodiment, cameras=(dataclasses.replace(embodiment.cameras[0], lens=lens),))

    behind(Fisheye()).require_same(behind(Fisheye(fov_y_deg=120.0)), "a", "b")
    for other in (Fisheye(fov_y_deg=139.0), None):
        with pytest.raises(InputError, match=r"lenses\.outside"):
            behind(Fisheye()).require_same(behind(other), "a", "b")


def test_a_mismatch_of_embodiments_names_both_sides(embodiment):
    degrees = dataclasses.replace(embodiment.action[2], unit="deg")
    other = dataclasses.replace(embodiment, action=(*embodiment.action[:2], degrees, *embodiment.action[3:]))
    with pytest.raises(InputError, match=r"action.2.unit is 'rad' in the data but 'deg' in the robot"):
        embodiment.require_same(other, "the data", "the robot")
    embodiment.require_same(dataclasses.replace(embodiment, cameras=embodiment.cameras[::-1]), "a", "b")
