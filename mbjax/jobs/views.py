"""What an episode's cameras give beyond color. It follows from the stored scene and states, so it takes no disk."""

from typing import NamedTuple

import numpy as np
from etils import epath
from jaxtyping import Float, Int, UInt8

from mbjax.core.arrays import take
from mbjax.data.dataset import Dataset
from mbjax.jobs.simulators import drawing_simulator
from mbjax.sim import poses
from mbjax.sim.episodes import observed
from mbjax.sim.render.renderer import as_bytes
from mbjax.sim.scenes.storage import SceneReader

GL_FROM_CV = np.diag([1, -1, -1])


class CameraView(NamedTuple):
    """The matrices are OpenCV's: x right, y down, looking along z, with the top left pixel's center at (0, 0)."""

    color: UInt8[np.ndarray, "step height width 3"]
    depth_m: Float[np.ndarray, "step height width"]
    props: Int[np.ndarray, "step height width"]  # The slot of the prop at each pixel, or -1.
    points: Float[np.ndarray, "step object point 2"]
    intrinsics: Float[np.ndarray, "3 3"]
    world_from_camera: Float[np.ndarray, "step 4 4"]


class Views:
    """Draws a data set's episodes as they were seen, whether or not it holds images."""

    def __init__(self, dataset: Dataset | epath.PathLike) -> None:
        self.dataset = dataset if isinstance(dataset, Dataset) else Dataset(dataset)
        self._simulator, self._read = drawing_simulator(self.dataset), SceneReader(self.dataset.asset)

    def __call__(self, episode: int, steps: slice | list[int] = np.s_[:]) -> dict[str, CameraView]:
        stored, filmer = self.dataset[episode], self._simulator.filmer
        scene = self._read(stored.scene)
        frames = filmer.frames(filmer.build_set(scene), take(observed(scene, stored.steps), steps))
        shots, slots = as_bytes(frames.color), frames.segmentation - filmer.first_subject
        among = (slots >= 0) & (slots < len(scene.handles) + len(scene.props))
        slots = np.where(among, slots % len(scene.props), -1)
        points, views = np.stack(list(map(self._simulator.points, shots))), {}
        for i, camera in enumerate(self.dataset.embodiment.cameras):
            pose = stored.steps["camera_poses"][steps, i]
            intrinsics = scene.setup.cameras.matrices(camera.width, camera.height)[i]
            matrices = np.tile(np.eye(4), (len(pose), 1, 1))
            matrices[:, :3, :3], matrices[:, :3, 3] = poses.axes(pose) @ GL_FROM_CV, pose[:, :3]
            views[camera.name] = CameraView(
                shots[:, i, ..., :3], frames.depth_m[:, i], slots[:, i], points[:, i], intrinsics, matrices
            )
        return views
