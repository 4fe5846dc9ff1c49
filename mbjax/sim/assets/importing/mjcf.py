"""Reads an MJCF file that holds one rigid object, or scenery."""

import pathlib
from collections.abc import Iterable
from typing import Any

import mujoco
import numpy as np
from PIL import Image

from mbjax.core.errors import InputError
from mbjax.sim import poses
from mbjax.sim.assets import colliders, meshes
from mbjax.sim.assets.colliders import Colliders, Shape
from mbjax.sim.assets.importing.model import Model, Part

SUFFIXES = (".xml",)
MAX_OF_SHAPE = {Shape.BOX: 12, Shape.CAPSULE: 3, Shape.SPHERE: 3}
SHOWN_GROUPS = 3  # MuJoCo's viewer starts with the groups below this.
SEGMENTS = 24
Geom = mujoco.mjtGeom


def named_files(path: pathlib.Path) -> list[pathlib.Path]:
    """The meshes and textures that it refers to, or none if it is not MJCF."""
    try:
        spec = mujoco.MjSpec.from_file(str(path))
    except ValueError:
        return []
    kinds = ((spec.meshdir, spec.meshes), (spec.texturedir, spec.textures))
    return [path.parent / folder / asset.file for folder, assets in kinds for asset in assets if asset.file]


def read_mjcf(path: pathlib.Path) -> Model:
    spec = mujoco.MjSpec.from_file(str(path))
    model = spec.compile()
    joints = np.count_nonzero(model.jnt_type != mujoco.mjtJoint.mjJNT_FREE)
    if joints or model.nflex:
        raise InputError(f"It is not one rigid object: it has {joints} joints and {model.nflex} soft parts.")
    geoms = np.flatnonzero(~np.isin(model.geom_type, [Geom.mjGEOM_PLANE.value, Geom.mjGEOM_HFIELD.value]))
    roots = len(set(model.body_rootid[model.geom_bodyid[geoms]]))
    if roots != 1:
        raise InputError(f"It is not one rigid object: it has {roots} separate bodies. Give each a file of its own.")
    placed, shown = _placed(model, geoms), _shown(model, geoms)
    touches = (model.geom_contype | model.geom_conaffinity) != 0
    if any(model.geom_type[geom] == Geom.mjGEOM_MESH and not touches[geom] for geom in shown):
        shown = [geom for geom in shown if not touches[geom]]  # The rest only stand in for these.
    looks = _looks(model, {geom: placed[geom] for geom in shown or geoms})

    # The mass that comes from the default density is that of solid water, and no choice of the author's.
    has_mass = any(body.explicitinertial for body in spec.bodies) or any(
        geom.mass > 0 or geom.density not in (0, 1000) for geom in spec.geoms
    )
    return looks._replace(
        colliders=_colliders(model, {geom: pose for geom, pose in placed.items() if touches[geom]}),
        mass_kg=(has_mass and float(model.body_mass.sum())) or None,
    )


def read_scenery(path: pathlib.Path) -> Model:
    """All that a file shows, as it starts, but for height fields and endless planes."""
    model = mujoco.MjModel.from_xml_path(str(path))
    endless = (model.geom_type == Geom.mjGEOM_PLANE.value) & ~model.geom_size[:, :2].all(1)
    geoms = np.flatnonzero(~endless & (model.geom_type != Geom.mjGEOM_HFIELD.value))
    return _looks(model, _placed(model, _shown(model, geoms)))


def _shown(model: Any, geoms: Iterable[int]) -> list[int]:
    return [geom for geom in geoms if model.geom_group[geom] < SHOWN_GROUPS and geom_rgba(model, geom)[3] > 0]


def _placed(model: Any, geoms: Iterable[int]) -> dict[int, poses.Pose]:
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    return {geom: poses.from_matrix(data.geom_xpos[geom], data.geom_xmat[geom]) for geom in geoms}


def _looks(model: Any, placed: dict[int, poses.Pose]) -> Model:
    images = [texture_image(model, texture) for texture in range(model.ntex)]
    return Model.of([geom_part(model, geom, pose, images) for geom, pose in placed.items()])


def _colliders(model: Any, placed: dict[int, poses.Pose]) -> Colliders:
    """None, unless all can be kept."""
    parts = []
    for geom, pose in placed.items():
        shape, size = model.geom_type[geom], model.geom_size[geom]
        if shape == Geom.mjGEOM_CYLINDER:
            parts.append(colliders.prism(size[0], size[1]).moved(pose))
        elif shape in MAX_OF_SHAPE:
            parts.append(Colliders(np.array([shape]), size[None], pose[None]))
        else:
            return colliders.NONE
    own = colliders.join(parts)
    fits = all(np.count_nonzero(own.shape == shape) <= most for shape, most in MAX_OF_SHAPE.items())
    return own if fits and len(own.shape) <= colliders.MAX_PER_PROP else colliders.NONE


def geom_rgba(model: Any, geom: int) -> np.ndarray:
    """A geom's own color wins over its material's, unless it is the default."""
    material, own = model.geom_matid[geom], model.geom_rgba[geom]
    return model.mat_rgba[material] if material >= 0 and (own == (0.5, 0.5, 0.5, 1)).all() else own


def texture_image(model: Any, texture: int) -> Image.Image:
    shape = model.tex_height[texture], model.tex_width[texture], model.tex_nchannel[texture]
    pixels = model.tex_data[model.tex_adr[texture] :][: np.prod(shape)].reshape(shape)
    return Image.fromarray(pixels[..., 0] if shape[2] == 1 else pixels)


def geom_part(model: Any, geom: int, pose: poses.Pose, images: list[Image.Image]) -> Part:
    material, mesh, color = model.geom_matid[geom], model.geom_dataid[geom], geom_rgba(model, geom)[:3]
    texture = model.mat_texid[material, mujoco.mjtTextureRole.mjTEXROLE_RGB] if material >= 0 else -1
    uv = None
    if Geom(model.geom_type[geom]) in (Geom.mjGEOM_MESH, Geom.mjGEOM_SDF):
        faces = slice(model.mesh_faceadr[mesh], model.mesh_faceadr[mesh] + model.mesh_facenum[mesh])
        corners = model.mesh_vert[model.mesh_vertadr[mesh] + model.mesh_face[faces]]
        if model.mesh_texcoordadr[mesh] >= 0:
            uv = model.mesh_texcoord[model.mesh_texcoordadr[mesh] + model.mesh_facetexcoord[faces]]
    else:
        corners = _primitive(model.geom_type[geom], model.geom_size[geom]).corners
    corners = corners @ poses.axes(pose).T + pose[:3]
    if texture < 0:
        return Part(corners, color)
    if uv is None:
        return Part(corners, color * np.mean(np.asarray(images[texture].convert("RGB")), (0, 1)) / 255)
    return Part(corners, color, uv, images[texture])


def _primitive(shape: int, size: np.ndarray) -> meshes.Mesh:
    if shape == Geom.mjGEOM_PLANE:
        return meshes.panel((0, 0, 0), (size[0], 0, 0), (0, size[1], 0))
    if shape == Geom.mjGEOM_BOX:
        return meshes.box(size)
    if shape == Geom.mjGEOM_CYLINDER:
        return meshes.cylinder(size[0], size[1], SEGMENTS)
    if shape == Geom.mjGEOM_ELLIPSOID:
        return meshes.capsule(1, 0, SEGMENTS).scaled(size)
    return meshes.capsule(size[0], size[1] if shape == Geom.mjGEOM_CAPSULE else 0, SEGMENTS)
