"""A camera's calibration, in the forms that calibration tools print."""

from typing import Annotated

import numpy as np
import pydantic
from jaxtyping import Float
from scipy.spatial.transform import Rotation

from mbjax.core.config import record
from mbjax.sim import poses

BASE = "base"
CV_FROM_GL = np.array([0, 0, 0, 0, 1.0, 0, 0])  # OpenCV's camera has y down and looks along z.
MAX_DISTANCE_M, MAX_SKEW_PX = 10, 1
ROUNDING = 0.02  # A rotation that is printed to two decimals is still taken for one.
FOV_DEG = (5, 160)
POSE_FORMS = (("pose",), ("pos_m", "quat_xyzw"), ("pos_m", "rpy_rad"), ("rvec", "tvec"))

Vector = tuple[float, float, float]
Matrix = tuple[float | tuple[float, ...], ...]  # As rows, or flat.
Pixels = Annotated[int, pydantic.Field(ge=8, le=16_384)]


@record
class CalibratedCamera:
    name: Annotated[str, pydantic.Field(pattern=r"^\w+$")]
    size: tuple[Pixels, Pixels]  # The width and the height at which it was calibrated.
    intrinsics: Matrix  # OpenCV's camera matrix, or (fx, fy, cx, cy).
    distortion: Matrix = ()  # OpenCV's (k1, k2, p1, p2, k3, k4, k5, k6), or the first 4 or 5 of them.
    on: str = BASE  # The frame that it is fixed to.
    # Its pose in that frame, with OpenCV's axes: a 4 x 4 matrix, or a position with a quaternion or fixed-axis angles.
    pose: Matrix | None = None
    pos_m: Vector | None = None
    quat_xyzw: tuple[float, float, float, float] | None = None
    rpy_rad: Vector | None = None
    # Or the inverse of that, as `solvePnP` gives it.
    rvec: Matrix | None = None
    tvec: Matrix | None = None

    def __post_init__(self) -> None:
        try:
            _ = self.matrix, self.coefficients, self.frame_from_camera
        except ValueError as error:
            raise ValueError(f"camera {self.name!r}: {error}") from None

    @property
    def matrix(self) -> Float[np.ndarray, "3 3"]:
        values = _numbers("intrinsics", self.intrinsics, 9, 4)
        if len(values) == 9 and (values[[3, 6, 7, 8]].tolist() != [0, 0, 0, 1] or abs(values[1]) > MAX_SKEW_PX):
            raise ValueError("intrinsics must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]. Is it transposed?")
        focal, center = values[[0, 4, 2, 5] if len(values) == 9 else slice(None)].reshape(2, 2)
        fov_deg = np.degrees(2 * np.arctan2(self.size, 2 * focal))
        if not ((FOV_DEG[0] < fov_deg) & (fov_deg < FOV_DEG[1])).all():
            raise ValueError(
                f"fx and fy give a view of {fov_deg[0]:.0f} by {fov_deg[1]:.0f} degrees. Give them in pixels"
            )
        if np.abs(center / self.size - 0.5).max() > 0.25:
            raise ValueError(
                f"(cx, cy) = ({center[0]:g}, {center[1]:g}) is far from the middle of a picture of size {self.size}. "
                "Give the width and the height at which it was calibrated"
            )
        return np.array([[focal[0], 0, center[0]], [0, focal[1], center[1]], [0, 0, 1]])

    @property
    def shares(self) -> Float[np.ndarray, "4"]:
        """As `Cameras.intrinsics`, which holds for a picture of any size."""
        return np.append(self.matrix.diagonal()[:2] / self.size, (self.matrix[:2, 2] + 0.5) / self.size - 0.5)

    @property
    def coefficients(self) -> Float[np.ndarray, "8"]:
        values = _numbers("distortion", self.distortion, 0, 4, 5, 8)
        return np.pad(values, (0, 8 - len(values)))

    @property
    def frame_from_camera(self) -> poses.Pose:
        """With MuJoCo's camera axes."""
        given = {name for form in POSE_FORMS for name in form if getattr(self, name) is not None}
        if given not in map(set, POSE_FORMS):
            raise ValueError(f"give its pose in one way: {'; '.join(map(' and '.join, POSE_FORMS))}")
        if self.pose is not None:
            pose = _from_matrix(_numbers("pose", self.pose, 16, 12).reshape(-1, 4))
        elif self.rvec is not None and self.tvec is not None:
            turn = Rotation.from_rotvec(_numbers("rvec", self.rvec, 3))
            pose = poses.invert(poses.from_matrix(_numbers("tvec", self.tvec, 3), turn.as_matrix()))
        elif self.quat_xyzw is not None:
            if abs(np.linalg.norm(self.quat_xyzw) - 1) > ROUNDING:
                raise ValueError("quat_xyzw must have length 1")
            pose = poses.from_matrix(np.array(self.pos_m), Rotation.from_quat(self.quat_xyzw).as_matrix())
        else:
            pose = poses.from_matrix(np.array(self.pos_m), Rotation.from_euler("xyz", self.rpy_rad).as_matrix())
        if (distance_m := np.linalg.norm(pose[:3])) > MAX_DISTANCE_M:
            raise ValueError(f"it is {distance_m:.0f} m from {self.on}. Lengths are in meters, not millimeters")
        return poses.compose(pose, CV_FROM_GL)

    @property
    def bend_share(self) -> float:
        """The most by which its lens moves a point, as a share of the picture's width."""
        pixels = np.stack(np.meshgrid(*(np.linspace(0, side - 1, 9) for side in self.size)), -1)
        return np.linalg.norm(self.distort(pixels) - pixels, axis=-1).max() / self.size[0]

    def distort(self, pixels: Float[np.ndarray, "*batch 2"]) -> Float[np.ndarray, "*batch 2"]:
        """Where the real lens shows what a pinhole with the same matrix shows at these (x, y)."""
        focal, center, (k1, k2, p1, p2, k3, *below) = self.matrix.diagonal()[:2], self.matrix[:2, 2], self.coefficients
        x, y = np.moveaxis((pixels - center) / focal, -1, 0)
        r2 = x * x + y * y
        radial = np.polynomial.polynomial.polyval(r2, (1, k1, k2, k3)) / np.polynomial.polynomial.polyval(
            r2, (1, *below)
        )
        bent = x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x), y * radial + p1 * (r2 + 2 * y * y) + 2 * p2 * x * y
        return np.stack(bent, -1) * focal + center


def _numbers(name: str, matrix: Matrix, *counts: int) -> Float[np.ndarray, " value"]:
    values = np.array([value for row in matrix for value in np.ravel(row)], float)
    if len(values) not in counts:
        raise ValueError(f"{name} has {len(values)} numbers, and needs {' or '.join(map(str, filter(None, counts)))}")
    return values


def _from_matrix(matrix: Float[np.ndarray, "row 4"]) -> poses.Pose:
    turn = matrix[:3, :3]
    if matrix[3:].tolist() not in ([], [[0, 0, 0, 1]]):
        raise ValueError("the last row of pose must be [0, 0, 0, 1]. Is it transposed?")
    if np.abs(turn @ turn.T - np.eye(3)).max() > ROUNDING or np.linalg.det(turn) < 0:
        raise ValueError("the first three columns of pose are not a rotation")
    return poses.from_matrix(matrix[:3, 3], Rotation.from_matrix(turn).as_matrix())
