"""From one file to one item."""

import contextlib
import dataclasses
import pathlib
from collections.abc import Callable, Generator
from typing import Annotated, Literal, NamedTuple

import numpy as np
import pydantic

from mbjax.core.config import Positive, record
from mbjax.core.errors import InputError
from mbjax.sim import poses
from mbjax.sim.assets.asset import Asset
from mbjax.sim.assets.colliders import Colliders
from mbjax.sim.assets.importing import hollows, looks, mesh_files, mjcf, names, resting, solids
from mbjax.sim.assets.importing.model import Model, areas_and_normals
from mbjax.sim.assets.item import MAX_RECEPTACLE_M, Item, Use

MAX_FILE_BYTES = 256 * 2**20
MIN_SIZE_M, USUAL_SIZE_M, MAX_SIZE_M = 0.01, 0.12, 0.8  # Of the longest side.
UNITS = {"meters": 1, "millimeters": 0.001, "centimeters": 0.01, "inches": 0.0254}
SURFACE_POINTS, ROUGH_POINTS = 60_000, 15_000
SOLID_KG_M3, HOLLOW_KG_M2 = 500, 2.5  # Between a full can and an empty carton, and between crockery and plastic.
MASS_KG, MAX_PICKUP_KG, MAX_PICKUP_M = (0.02, 20), 0.5, 0.3
MIN_RECEPTACLE_M = 0.12
FLAT_HEIGHT_M, FLAT_SHARE = 0.04, 0.6
FROM_ABOVE = -np.cos(np.radians(35))


@record
class Options:
    scale: Positive | None = None
    size_m: Annotated[float, pydantic.Field(ge=MIN_SIZE_M, le=MAX_SIZE_M)] | None = None
    up: Literal["y", "z"] | None = None
    name: Annotated[str, pydantic.StringConstraints(strip_whitespace=True, min_length=1)] | None = None
    uses: tuple[Use, ...] = ()
    mass_kg: Positive | None = None


class Conversion(NamedTuple):
    item: Item | None
    reason: str = ""  # Why there is no item.
    named: tuple[pathlib.Path, ...] = ()  # The other files that it needs.
    may_be_chance: bool = False  # The same file and options may work next time.


def convert(path: pathlib.Path, options: Options) -> Conversion:
    """`options.name` is the object's, from wherever it came."""
    named: list[pathlib.Path] = []
    try:
        with naming_damage(path):
            model = read_model(path, options.up, named, mjcf.read_mjcf)
            if options.name is None:
                raise InputError("It has no usable name. Pass --name, or name its file or folder for what it is.")
            return Conversion(_item(_to_meters(model, options), options.name, options), named=tuple(named))
    except InputError as error:
        return Conversion(None, str(error), tuple(named))


@contextlib.contextmanager
def naming_damage(path: pathlib.Path) -> Generator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # Parsers fail in any way on a damaged file.
        reason = " ".join(str(error).split())[:300] or repr(error)
        raise InputError(f"It cannot be read as {path.suffix[1:].upper()}: {reason}") from None


def read_model(
    path: pathlib.Path, up: str | None, named: list[pathlib.Path], read_mjcf: Callable[[pathlib.Path], Model]
) -> Model:
    """With z up."""
    size, suffix = path.stat().st_size, path.suffix.lower()
    if not size:
        raise InputError("It is empty.")
    if size > MAX_FILE_BYTES:
        raise InputError(f"It takes {size >> 20} MiB, and the limit is {MAX_FILE_BYTES >> 20} MiB. Simplify it first.")
    if suffix in mjcf.SUFFIXES:
        named += mjcf.named_files(path)
        model = read_mjcf(path)
    elif suffix in mesh_files.SUFFIXES:
        model = mesh_files.read_mesh_file(path, named)
    else:
        raise InputError("It is not an OBJ, STL, GLB, glTF or MJCF file.")
    y_is_up = up == "y" if up else suffix in mesh_files.GLTF_SUFFIXES
    return model.moved(poses.turned((0, 0, 0), (np.pi / 2, 0, 0))) if y_is_up else model


def _to_meters(model: Model, options: Options) -> Model:
    sides = np.ptp(model.corners, axis=(0, 1))
    longest = sides.max()
    scale = options.size_m / longest if options.size_m else options.scale or 1
    if options.size_m or MIN_SIZE_M <= longest * scale <= MAX_SIZE_M:
        return model.scaled(scale)
    likely = [unit for unit, factor in UNITS.items() if MIN_SIZE_M <= longest * factor <= MAX_SIZE_M]
    likely.sort(key=lambda unit: abs(np.log(longest * UNITS[unit] / USUAL_SIZE_M)))
    fixes = [f"If the file is in {unit}, pass --scale {UNITS[unit]}." for unit in likely]
    fixes = fixes or [f"--scale {USUAL_SIZE_M / longest:.3g} would make it {USUAL_SIZE_M} m long."]
    raise InputError(
        f"It measures {' x '.join(f'{side:.4g}' for side in sides * scale)} m, and a household object's longest side "
        f"is {MIN_SIZE_M} to {MAX_SIZE_M} m. {' '.join(fixes)} To set the longest side in meters, pass --size."
    )


def _item(model: Model, name: str, options: Options) -> Item:
    rough = model.sample(ROUGH_POINTS).of(model.corners)
    if np.linalg.svd(rough - rough.mean(0), compute_uv=False)[2] < 1e-5 * np.sqrt(ROUGH_POINTS):
        raise InputError("It is a flat sheet with no thickness.")
    model = model.moved(poses.upright(-solids.fill(rough).center))
    if not len(model.colliders.shape):
        model = model.moved(resting.lay_down(np.unique(model.corners.reshape(-1, 3), axis=0)))

    surface = model.sample(SURFACE_POINTS).of(model.corners)
    vessel, solid, ball = hollows.fit_hollow(surface), solids.fill(surface), solids.fit_ball(surface)
    if vessel is not None:
        fitted, center, mass_kg = vessel, surface.mean(0), HOLLOW_KG_M2 * areas_and_normals(model.corners)[0].sum()
    else:
        fitted, center, mass_kg = ball or solids.fit_boxes(surface, solid), solid.center, SOLID_KG_M3 * solid.volume
    colliders = model.colliders if len(model.colliders.shape) else fitted
    if len(colliders.shape) == 1:  # A ball or a capsule that is weighted off its center would roll.
        center = colliders.pose[0, :3]
    asset = _rest(model, colliders, center)

    item = Item(asset=asset, nouns=names.nouns_of(name), uses=(), mass_kg=0, colors=looks.main_colors(model))
    uses = _uses(item, options.uses, is_open=vessel is not None or _has_flat_top(surface))
    mass_kg = min(float(np.clip(mass_kg, *MASS_KG)), MAX_PICKUP_KG if "pickup" in uses else np.inf)
    return dataclasses.replace(item, uses=uses, mass_kg=options.mass_kg or model.mass_kg or round(mass_kg, 3))


def _rest(model: Model, colliders: Colliders, center: np.ndarray) -> Asset:
    """With its origin at the center of mass, at rest, and with its looks and its colliders level underneath."""
    centered = poses.upright(-center)
    pose = poses.compose(resting.settle(colliders.moved(centered)), centered)
    mesh, image = looks.simplify_looks(model)
    mesh, colliders = mesh.moved(pose), colliders.moved(pose)
    gap = colliders.bounds()[0, 2] - mesh.corners[..., 2].min()
    return Asset.of([mesh.moved(poses.upright((0, 0, gap)))], [colliders], image)


def _has_flat_top(surface: solids.Points) -> bool:
    """Low, and with a top that covers most of the rectangle around it, as a board has."""
    size = np.ptp(surface, axis=0)
    top = surface[surface[:, 2] > surface[:, 2].max() - hollows.MIN_DEPTH_M]
    cells = np.histogram2d(*top[:, :2].T, bins=16, range=np.sort(surface[:, :2], axis=0)[[0, -1]].T)[0]
    return bool(size[2] <= FLAT_HEIGHT_M and np.mean(cells > 0) > FLAT_SHARE)


def _uses(item: Item, asked: tuple[Use, ...], is_open: bool) -> tuple[Use, ...]:
    size = np.ptp(item.asset.bounds, axis=0)
    if asked:
        if "pickup" in asked and not len(item.grasps):
            raise InputError("It cannot be a pickup, since no part of it fits the hand. Scale it, or change --use.")
        return tuple(sorted(set(asked)))
    uses: list[Use] = []
    if size.max() <= MAX_PICKUP_M + 1e-6 and (poses.axes(item.grasps)[:, 2, 2] < FROM_ABOVE).any():
        uses.append("pickup")
    if is_open and (size <= np.add(MAX_RECEPTACLE_M, 1e-3)).all() and size[:2].min() >= MIN_RECEPTACLE_M - 1e-3:
        uses.append("receptacle")
    return tuple(uses) or ("decor",)
