"""What an episode's cameras give beyond color. It follows from the stored scene and states, so it takes no disk."""

import dataclasses
from typing import NamedTuple

import numpy as np
from etils import epath
from jaxtyping import Float, Int, UInt8

from mbjax.core.arrays import take
from mbjax.core.episode import Episode
from mbjax.data.dataset import Dataset
from mbjax.jobs.simulators import drawing_simulator
from mbjax.sim import poses
from mbjax.sim.episodes import observed
from mbjax.sim.render.renderer import as_bytes
from mbjax.sim.scenes.scene import Scene
from mbjax.sim.scenes.storage import SceneReader
from mbjax.sim.simulator import Simulator

GL_FROM_CV = np.diag([1, -1, -1])


class CameraView(NamedTuple):
    """The matrices are OpenCV's: x right, y down, looking along z, with the top left pixel's center at (0, 0)."""

    color: UInt8[np.ndarray, "step height width 3"]
    depth_m: Float[np.ndarray, "step height width"]
    props: Int[np.ndarray, "step height width"]  # The slot of the prop at each pixel, or -1.
    points: Float[np.ndarray, "step object point 2"]
    intrinsics: Float[np.ndarray, "3 3"]
    world_from_camera: Float[np.ndarray, "step 4 4"]
    things: Int[np.ndarray, "step height width"]  # The place in `things_of` of what each pixel shows, or -1.


class Views:
    """Draws a data set's episodes as they were seen, whether or not it holds images. `size` is a width and a height."""

    def __init__(self, dataset: Dataset | epath.PathLike, size: tuple[int, int] | None = None) -> None:
        self.dataset = dataset if isinstance(dataset, Dataset) else Dataset(dataset)
        self.simulator, self.read_scene = drawing_simulator(self.dataset), SceneReader(self.dataset.asset)
        self.embodiment = self.dataset.embodiment
        if size:
            config, sides = self.simulator.config, {"width": size[0], "height": size[1]}
            self.simulator = Simulator(
                dataclasses.replace(config, cameras=dataclasses.replace(config.cameras, **sides))
            )
            cameras = tuple(dataclasses.replace(camera, **sides) for camera in self.embodiment.cameras)
            self.embodiment = dataclasses.replace(self.embodiment, cameras=cameras)
        self._filmer = self.simulator.filmer  # Now, so that threads share it.

    def __call__(self, episode: int, steps: slice | list[int] = np.s_[:]) -> dict[str, CameraView]:
        stored = self.dataset[episode]
        return self.draw(stored, self.read_scene(stored.scene), steps)

    def draw(self, episode: Episode, scene: Scene, steps: slice | list[int]) -> dict[str, CameraView]:
        """For an episode that has been read already."""
        filmer = self._filmer
        frames = filmer.frames(filmer.build_set(scene), take(observed(scene, episode.steps), steps))
        shots, slots = as_bytes(frames.color), frames.segmentation - filmer.first_subject
        among = (slots >= 0) & (slots < len(scene.handles) + len(scene.props))
        slots = np.where(among, slots % len(scene.props), -1)
        points, views = np.stack(list(map(self.simulator.points, shots))), {}
        for i, camera in enumerate(self.embodiment.cameras):
            pose = episode.steps["camera_poses"][steps, i]
            matrices = np.tile(np.eye(4), (len(pose), 1, 1))
            matrices[:, :3, :3], matrices[:, :3, 3] = poses.axes(pose) @ GL_FROM_CV, pose[:, :3]
            views[camera.name] = CameraView(
                color=shots[:, i, ..., :3],
                depth_m=frames.depth_m[:, i],
                props=slots[:, i],
                points=points[:, i],
                intrinsics=scene.setup.cameras.matrices(camera.width, camera.height)[i],
                world_from_camera=matrices,
                things=frames.segmentation[:, i],
            )
        return views
