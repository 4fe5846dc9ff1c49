"""Reads OBJ, STL and glTF files."""

import io
import pathlib
import re
from typing import Any

import numpy as np
import trimesh
from trimesh.resolvers import FilePathResolver
from trimesh.visual.material import PBRMaterial

from mbjax.core.errors import InputError
from mbjax.sim.assets.importing.model import UNPAINTED, Model, Part, check_count

GLTF_SUFFIXES = (".glb", ".gltf")
SUFFIXES = (".obj", ".stl", *GLTF_SUFFIXES)
GAMMA = 2.2


class _Neighbors(FilePathResolver):
    """Finds the files that a model names, and lists them whether they are there or not."""

    def __init__(self, path: pathlib.Path, named: list[pathlib.Path]) -> None:
        super().__init__(str(path))
        self.folder, self.named = path.parent, named

    def get(self, name: str) -> bytes:
        # Exporters write backslashes, and whole paths from their own machines.
        written = pathlib.PureWindowsPath(name.strip())
        path = self.folder / written.as_posix()
        self.named.append(path if path.is_file() else self.folder / written.name)
        return self.named[-1].read_bytes()


def read_mesh_file(path: pathlib.Path, named: list[pathlib.Path]) -> Model:
    """Adds the files that it names to `named`, even if it then fails."""
    suffix = path.suffix.lower()
    with _obj_text(path) if suffix == ".obj" else path.open("rb") as file:
        scene = trimesh.load_scene(file, suffix[1:], _Neighbors(path, named), process=False)
    nodes = [scene.graph[node] for node in sorted(scene.graph.nodes_geometry, key=str)]
    placed = [(matrix, scene.geometry[name]) for matrix, name in nodes]
    placed = [(matrix, mesh) for matrix, mesh in placed if isinstance(mesh, trimesh.Trimesh) and len(mesh.faces)]
    check_count(sum(len(mesh.faces) for _, mesh in placed))
    if suffix in GLTF_SUFFIXES and placed and not any(mesh.vertices.any() for _, mesh in placed):
        raise InputError("Its vertices are compressed or missing. Export it again without Draco compression.")
    return Model.of([_part(mesh, matrix, is_linear=suffix in GLTF_SUFFIXES) for matrix, mesh in placed])


def _obj_text(path: pathlib.Path) -> io.StringIO:
    """Trimesh skips lines that are indented or split by tabs, which OBJ allows."""
    text = path.read_text("utf-8-sig", "surrogateescape").replace("\t", " ")
    return io.StringIO(re.sub(r"\n +", "\n", text))


def _part(mesh: Any, matrix: np.ndarray, is_linear: bool) -> Part:
    faces = mesh.faces[:, :: 1 if np.linalg.det(matrix) > 0 else -1]  # A mirror turns faces inside out.
    corners = trimesh.transform_points(mesh.vertices, matrix)[faces]
    visual, uv, image = mesh.visual, 0, None
    if visual.kind == "vertex":
        color = _fractions(visual.vertex_colors)[faces]
    elif visual.kind == "face":
        color = _fractions(visual.face_colors)[:, None]
    elif visual.kind != "texture":
        return Part(corners)
    else:
        material = visual.material
        if isinstance(material, PBRMaterial):
            image = material.baseColorTexture
            color = np.ones(3) if material.baseColorFactor is None else _fractions(material.baseColorFactor)
        else:
            # Trimesh gives a mesh whose material is missing a placeholder, which has no format.
            image = material.image if getattr(material.image, "format", None) else None
            given = _fractions(material.diffuse) if "kd" in material.kwargs else np.array(UNPAINTED)
            color = given if image is None else np.ones(3)
        if "color" in visual.vertex_attributes:
            color = color * _fractions(visual.vertex_attributes["color"])[faces]
        if image is not None and visual.uv is not None:
            uv = visual.uv[faces][..., :2] * [1, -1] + [0, 1]
    return Part(corners, color ** (1 / GAMMA) if is_linear else color, uv, image)


def _fractions(colors: np.ndarray) -> np.ndarray:
    return colors[..., :3].clip(0) / (1 if colors.dtype.kind == "f" else np.iinfo(colors.dtype).max)
