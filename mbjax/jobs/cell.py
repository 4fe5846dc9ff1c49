"""Pictures of a user's cell, by which to check its description."""

import io
import logging
import pathlib
from collections.abc import Mapping, Sequence

import numpy as np
from etils import epath
from jaxtyping import Float
from PIL import Image

from mbjax.core.arrays import take
from mbjax.core.config import checked, record, suggest
from mbjax.core.errors import InputError
from mbjax.core.folders import claim_folder, local_path, write_whole
from mbjax.core.numeric import floats
from mbjax.core.progress import Progress, silent
from mbjax.jobs.filming import Studio
from mbjax.jobs.generate import DataConfig
from mbjax.sim.cells import previews
from mbjax.sim.cells.cell import Cell
from mbjax.sim.robots.robot import Robot
from mbjax.sim.scenes.arrangement import Split
from mbjax.sim.simulator import Simulator

SCENES = 4
LIMIT_SLACK_RAD = 0.05


@record
class CellPreview:
    files: tuple[str, ...]


@checked
def preview_cell(
    config: DataConfig,
    out: epath.PathLike,
    *,
    photos: Mapping[str, epath.PathLike] | None = None,
    joints: Sequence[float] | None = None,
    progress: Progress = silent,
) -> CellPreview:
    """Draws each calibrated camera's view, over its photograph if it has one, and a few random scenes.

    `joints` is the robot's state when the photographs were taken, with or without the gripper's value.
    """
    if not config.sim.cell:
        raise InputError("This config describes no cell. Set the fields of CellConfig in it.")
    simulator, cameras = Simulator(config.sim), {camera.name: camera for camera in config.sim.cell.cameras or ()}
    for name in photos or ():
        if name not in cameras:
            hint = suggest(name, cameras) if cameras else "List it in CellConfig.cameras."
            raise InputError(f"The cell has no calibrated camera {name!r}. {hint}")
    taken = {
        name: previews.read_photo(pathlib.Path(local_path(path)), cameras[name])
        for name, path in (photos or {}).items()
    }
    cell, angles, files = simulator.sampler.source, _joints(simulator.robot, joints), []
    assert isinstance(cell, Cell)
    if taken and joints is None:
        logging.getLogger(__name__).warning("No joints were given, so the arm is drawn at home.")

    # No setting is recorded, since each try at a calibration replaces the last.
    with claim_folder(out, {"job": "cell"}, "*.png") as folder:

        def save(name: str, picture: np.ndarray) -> None:
            Image.fromarray(picture).save(png := io.BytesIO(), "PNG")
            write_whole(folder / name, png.getvalue())
            files.append(str(folder / name))

        for stale in folder.glob("*.overlay.png"):
            stale.unlink()
        for number, (name, camera) in enumerate(cameras.items()):
            progress("cell", number, len(cameras) + 1)
            assert simulator.calibration
            exact = take(simulator.calibration.exact, number)
            render, outlines = previews.draw_cell(cell, exact, angles, *previews.preview_size(camera))
            save(f"{name}.render.png", render)
            if name in taken:
                save(f"{name}.overlay.png", previews.lay_over(taken[name], render, outlines))
        save("scenes.png", _scenes(simulator))
        progress("cell", len(cameras) + 1, len(cameras) + 1)
    return CellPreview(files=tuple(files))


def _joints(robot: Robot, given: Sequence[float] | None) -> Float[np.ndarray, " joint"]:
    state, dimensions = np.array(robot.state(robot.vector(robot.home))), robot.states.dimensions
    if given is not None:
        if len(given) not in (len(state) - 1, len(state)):
            names = ", ".join(item.name for item in dimensions[:-1])
            raise InputError(
                f"Give a value for each of {names}, and the gripper's if you like, not {len(given)} values."
            )
        for value, item in zip(given, dimensions, strict=False):
            if not item.low - LIMIT_SLACK_RAD <= value <= item.high + LIMIT_SLACK_RAD:
                raise InputError(f"{item.name} is {value:g}, outside {item.low:g} to {item.high:g} {item.unit}.")
        state[: len(given)] = given
    return np.asarray(robot.states.to_joints(state))


def _scenes(simulator: Simulator) -> np.ndarray:
    """A column for each scene, and a row for each camera."""
    studio, columns = Studio(simulator.config), []
    for number in range(SCENES):
        scene = simulator.sampler.draw(Split.TRAIN, 0, number).scene
        start = {"joints": scene.setup.joints[None], "prop_poses": floats([[prop.pose for prop in scene.props]])}
        columns += [np.concatenate(shot) for shot in studio.film(scene, start)]
    return np.hstack(columns)
