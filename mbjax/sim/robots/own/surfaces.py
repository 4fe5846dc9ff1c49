"""The surfaces of a user's model: as triangles, as a few spheres, and as a small mesh to draw."""

from collections.abc import Iterable

import fast_simplification
import mujoco
import numpy as np
from jaxtyping import Float

from mbjax.core.errors import InputError
from mbjax.sim import poses
from mbjax.sim.assets.importing import looks, mjcf
from mbjax.sim.assets.importing.model import Model, Samples, areas_and_normals
from mbjax.sim.assets.importing.solids import Points
from mbjax.sim.assets.meshes import Mesh

PART_SIZE_M = 3.0
SAMPLES, MAX_SPHERES = 4000, 12
SHADES = 32  # The reference simulator needs a mesh for each color.
COVERED_PERCENT = 95  # So that a cable or a plug does not swell a whole sphere.


def surface(model: mujoco.MjModel, data: mujoco.MjData, bodies: Iterable[int], frame: poses.Pose) -> Model | None:
    """What the bodies show, or what they collide with if they show nothing, in `frame`."""
    images, parts = [mjcf.texture_image(model, texture) for texture in range(model.ntex)], []
    for body in bodies:
        geoms = np.flatnonzero((model.geom_bodyid == body) & (model.geom_type >= mujoco.mjtGeom.mjGEOM_SPHERE.value))
        shown = [
            geom for geom in geoms if model.geom_group[geom] < mjcf.SHOWN_GROUPS and mjcf.geom_rgba(model, geom)[3]
        ]
        for geom in shown or geoms:
            if (size_m := 2 * model.geom_rbound[geom]) > PART_SIZE_M:
                raise InputError(
                    f"A shape of {model.body(body).name!r} is {size_m:.0f} m across. "
                    "A mesh in millimeters needs a scale of 0.001."
                )
            pose = poses.compose(poses.invert(frame), poses.from_matrix(data.geom_xpos[geom], data.geom_xmat[geom]))
            parts.append(mjcf.geom_part(model, geom, pose, images))
    return Model.of(parts) if parts else None


def points_on(shape: Model) -> Points:
    return shape.sample(SAMPLES).of(shape.corners)


def fit_spheres(points: Points) -> tuple[Points, Float[np.ndarray, " _point"]]:
    """Centers and radii, one for each slice across the longest axis."""
    local = (points - points.mean(0)) @ np.linalg.svd(points - points.mean(0), full_matrices=False)[2].T
    thickness_m = np.median(np.linalg.norm(local[:, 1:], axis=1))
    count = int(np.clip(np.ptp(local[:, 0]) / thickness_m, 1, MAX_SPHERES))
    number = np.digitize(local[:, 0], np.linspace(local[:, 0].min(), local[:, 0].max(), count + 1)[1:-1])
    slices = [points[number == i] for i in np.unique(number)]
    centers = np.array([(own.min(0) + own.max(0)) / 2 for own in slices])
    distances = (np.linalg.norm(own - center, axis=1) for own, center in zip(slices, centers, strict=True))
    return centers, np.array([np.percentile(own, COVERED_PERCENT) for own in distances]).clip(0.005)


def small_mesh(shape: Model, triangles: int) -> Mesh:
    """Each face has one color, which a scene's material tints. Inside the arm, no face is seen from behind."""
    scale, cell = looks.WORKING_SIZE / np.ptp(shape.corners, axis=(0, 1)).max(), looks.FINE_CELL
    shape = shape.scaled(scale)
    vertices, faces, source = looks.weld(shape.corners, cell)
    while len(faces) > triangles:
        vertices, faces, _ = looks.weld(shape.corners, cell)
        if len(faces) > triangles:
            vertices, faces = fast_simplification.simplify(vertices, faces, target_count=triangles)
        faces, cell = faces[areas_and_normals(vertices[faces])[0] > 0], max(1.5 * cell, looks.WORKING_SIZE / 200)
        source = looks.nearest_triangles(shape, vertices[faces].mean(1), areas_and_normals(vertices[faces])[1])
    corners = vertices[faces] / scale
    mesh = Mesh.of(corners, looks.smooth_normals(vertices, faces), corners[..., :2])
    colors = shape.colors_at(Samples(source, np.full((len(source), 3), 1 / 3)))
    return mesh._replace(color=(colors * SHADES).round() / SHADES)
