"""The makers' own models of the robots."""

import functools
import os
import pathlib

import mujoco

from mbjax.core.errors import InputError

HELP = (
    "The reference simulator needs the makers' robot models. Set MBJAX_ROBOTS to a clone of MuJoCo Menagerie, "
    'or install mbjax with `pip install ".[reference]"`.'
)
# The maker's body for each of our links that can carry a camera.
LINKS = {"hand": "hand/base"}
DRIVER = "hand/right_driver_joint"


def model_path(name: str, model: str) -> pathlib.Path:
    if folder := os.environ.get("MBJAX_ROBOTS"):
        if not (path := pathlib.Path(folder, name, f"{model}.xml")).is_file():
            raise InputError(f"MBJAX_ROBOTS has no {path}. {HELP}")
        return path
    try:
        import mujoco_menagerie
    except ImportError:
        raise InputError(HELP) from None
    try:
        return mujoco_menagerie.get(name).xml(model)
    except mujoco_menagerie.MenagerieError as error:
        raise InputError(f"Cannot get {name} from MuJoCo Menagerie: {error}. {HELP}") from None


@functools.cache
def _fr3() -> mujoco.MjSpec:
    arm = mujoco.MjSpec.from_file(str(model_path("franka_fr3", "fr3")))
    hand = mujoco.MjSpec.from_file(str(model_path("robotiq_2f85", "2f85")))
    arm.delete(arm.keys[0])
    arm.option.cone, arm.option.impratio = hand.option.cone, hand.option.impratio
    hand.option.integrator = arm.option.integrator
    arm.attach(hand, prefix="hand/", site=arm.site("attachment_site"))
    return arm


def fr3() -> mujoco.MjSpec:
    """The arm with the 2F-85 on its flange, under the contact settings of the gripper's model."""
    return _fr3().copy()
