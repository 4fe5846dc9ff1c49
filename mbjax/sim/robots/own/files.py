"""Reads an MJCF or URDF file, and the files that it names."""

import pathlib
from collections.abc import Iterator
from xml.etree import ElementTree

import mujoco

from mbjax.core.arrays import digest_of
from mbjax.core.errors import InputError
from mbjax.sim.assets.importing.mjcf import SHOWN_GROUPS, named_files

MESH_SUFFIXES = (".stl", ".obj", ".msh")
DIGEST_CHARACTERS = 12
# Keep every link and its looks, and put up with the missing or rough inertias that URDF allows.
URDF_COMPILER = {
    "discardvisual": "false",
    "fusestatic": "false",
    "strippath": "false",
    "balanceinertia": "true",
    "boundmass": "1e-3",
    "boundinertia": "1e-7",
}


def read_model(path: pathlib.Path) -> mujoco.MjModel:
    root = _parse(path)
    urdf = _standalone_urdf(root, path) if root.tag == "robot" else None
    try:
        spec = mujoco.MjSpec.from_string(urdf) if urdf else mujoco.MjSpec.from_file(str(path))
        spec.compiler.fusestatic = spec.compiler.discardvisual = False
        for geom in spec.geoms:
            if urdf and geom.contype:
                geom.group = SHOWN_GROUPS
        return spec.compile()
    except ValueError as error:
        raise InputError(f"MuJoCo cannot read it: {' '.join(str(error).split())}") from None


def model_digest(path: pathlib.Path) -> str:
    """The same wherever the files lie."""
    return digest_of(file.read_bytes() for file in _files(path, set()))[:DIGEST_CHARACTERS]


def _files(path: pathlib.Path, seen: set[pathlib.Path]) -> Iterator[pathlib.Path]:
    """Those that are missing are left for the compiler to name."""
    seen.add(path)
    root = _parse(path)
    yield path
    if root.tag == "robot":
        assets = [_find_mesh(mesh.get("filename", ""), path) for mesh in _readable_meshes(root)]
    else:
        assets = named_files(path)
    yield from filter(pathlib.Path.is_file, assets)
    for element in (*root.iter("include"), *root.iter("model")):
        if (part := (path.parent / element.get("file", "")).resolve()).is_file() and part not in seen:
            yield from _files(part, seen)


def _parse(path: pathlib.Path) -> ElementTree.Element:
    try:
        root = ElementTree.parse(path).getroot()
    except OSError as error:
        raise InputError(f"Cannot open it: {error.strerror}.") from None
    except ElementTree.ParseError as error:
        raise InputError(f"{path.name} is not XML: {error}.") from None
    if root.tag not in ("mujoco", "mujocoinclude", "robot"):
        raise InputError(f"{path.name} is neither MJCF nor URDF: it starts with <{root.tag}>.")
    if any("xacro" in element.tag for element in root.iter()):
        raise InputError(f"{path.name} has xacro macros. Expand them with `xacro` first.")
    return root


def _standalone_urdf(root: ElementTree.Element, path: pathlib.Path) -> str:
    for mesh in _readable_meshes(root):
        mesh.set("filename", str(_find_mesh(mesh.get("filename", ""), path)))
    for own_settings in root.findall("mujoco"):
        root.remove(own_settings)
    ElementTree.SubElement(ElementTree.SubElement(root, "mujoco"), "compiler", URDF_COMPILER)
    return ElementTree.tostring(root, "unicode")


def _readable_meshes(root: ElementTree.Element) -> list[ElementTree.Element]:
    """Removes what is in other formats, such as COLLADA, from each link that has another shape to show."""
    for link in root.findall("link"):
        shapes = [*link.findall("visual"), *link.findall("collision")]
        names = {shape: mesh.get("filename", "") for shape in shapes for mesh in shape.iter("mesh")}
        unreadable = [shape for shape, name in names.items() if not name.lower().endswith(MESH_SUFFIXES)]
        if unreadable and len(unreadable) == len(shapes):
            raise InputError(f"The mesh {names[unreadable[0]]!r} is neither STL nor OBJ. Convert it.")
        for shape in unreadable:
            link.remove(shape)
    return root.findall("link/*/geometry/mesh")


def _find_mesh(name: str, urdf: pathlib.Path) -> pathlib.Path:
    """A package is looked for in the file's folder and those above, by its name or as that folder itself."""
    if name.startswith("package://"):
        package, _, inner = name.removeprefix("package://").partition("/")
        places = [folder / own / inner for folder in urdf.parents[:3] for own in (package, "")]
    else:
        places = [urdf.parent / name.removeprefix("file://")]
    for place in filter(pathlib.Path.is_file, places):
        return place
    raise InputError(f"The mesh {name!r} is missing. Put it at {places[0]}.")
