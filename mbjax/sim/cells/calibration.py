"""A cell's cameras, drawn about their calibration."""

import numpy as np

from mbjax.core.arrays import take
from mbjax.core.embodiment import Camera
from mbjax.core.numeric import floats
from mbjax.sim import poses
from mbjax.sim.cells.site import Site
from mbjax.sim.scenes.arrangement import Draw, Rejected
from mbjax.sim.scenes.cameras import CameraConfig, jitter_pose
from mbjax.sim.scenes.scene import WORLD, Cameras
from mbjax.sim.scenes.visibility import LENS_ROOM_M, Sightlines

SEEN_SHARE = 0.5  # Of an object's sample points.


class Calibration:
    def __init__(self, site: Site, config: CameraConfig) -> None:
        self.cell, self.config, measured = site.config, config, site.config.cameras or ()
        self.streams = tuple(
            Camera(name=item.name, width=config.width, height=config.height, real_size=item.size) for item in measured
        )
        links, frames = map(np.array, zip(*(site.frame(item.on) for item in measured), strict=True))
        places = poses.compose(frames, np.array([item.frame_from_camera for item in measured]))
        self.exact = _cameras(links, places, np.array([item.shares for item in measured]))

    def draw(self, draw: Draw) -> Cameras:
        rng, cell, noise, exact = draw.stream("cameras"), self.cell, self.config.noise, self.exact
        spread = (cell.camera_shift_m,) * 3, (cell.camera_turn_deg,) * 3
        places = [jitter_pose(rng, pose, *spread, noise) for pose in exact.pose]
        zoom = np.exp(noise * cell.camera_zoom * rng.uniform(-1, 1, (len(places), 1)))
        return _cameras(exact.link, np.array(places), exact.intrinsics * zoom ** np.array([1, 1, 0, 0]))

    def require_view(self, cameras: Cameras, sightlines: Sightlines) -> None:
        """Rejects a scene with a named object that none of the fixed cameras sees."""
        if not self.config.min_share or WORLD not in cameras.link:
            return
        seen, (_, places, _, intrinsics) = [], take(cameras, cameras.link == WORLD)
        assert intrinsics is not None
        for pose, (*focal, right, down) in zip(places, intrinsics, strict=True):
            local = (sightlines.subjects - pose[:3]) @ poses.axes(pose) * (1, -1, -1)
            depth_m = local[..., 2:]
            framed = (np.abs(local[..., :2] * focal + depth_m * (right, down)) < depth_m / 2).all(-1)
            # A scanned room holds the camera itself, so the rays start a little in front of it.
            seen.append((framed & sightlines.clear_from(poses.apply(pose, (0, 0, -LENS_ROOM_M)))).mean(1))
        if np.max(seen, axis=0)[:-1].min() < SEEN_SHARE:
            raise Rejected("not_in_view")


def _cameras(links: np.ndarray, places: poses.Pose, intrinsics: np.ndarray) -> Cameras:
    fov_y_rad = 2 * np.arctan(0.5 / intrinsics[:, 1])
    return Cameras(links.astype(np.int32), floats(places), floats(fov_y_rad), floats(intrinsics))
