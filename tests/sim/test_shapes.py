"""The plain meshes, and the toys that are made of them."""

import numpy as np
import pytest

from mbjax.sim import poses
from mbjax.sim.assets import meshes
from mbjax.sim.assets.toys import TOYS, build_toy


@pytest.mark.parametrize("name", TOYS)
def test_colliders_match_the_looks(name):
    """In every direction, the colliders reach as far as the meshes do."""
    asset = build_toy(name, 0).asset
    directions = np.random.default_rng(1).normal(size=(3, 200))
    directions /= np.linalg.norm(directions, axis=0)
    half, radius = asset.colliders.rounded_boxes()
    pose = asset.colliders.pose
    own_m = (np.abs(poses.axes(pose).swapaxes(1, 2) @ directions) * half[..., None]).sum(1) + radius[:, None]
    looks_m = (asset.mesh.corners.reshape(-1, 3) @ directions).max(0)
    np.testing.assert_allclose((own_m + pose[:, :3] @ directions).max(0), looks_m, atol=0.0025)


@pytest.mark.parametrize(
    ("mesh", "volume"),
    [(meshes.box((1, 2, 3)), 48), (meshes.cylinder(1, 2, 64), 4 * np.pi), (meshes.capsule(1, 1, 64), 10 / 3 * np.pi)],
)
def test_meshes_are_closed_and_face_outward(mesh, volume):
    assert np.linalg.det(mesh.corners + 5).sum() / 6 == pytest.approx(volume, rel=0.01)
    assert ((mesh.normals * mesh.corners).sum(-1) > 0).all()
