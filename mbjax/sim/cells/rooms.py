"""A user's room, from an MJCF or a mesh file: its looks, and boxes for what the arm could touch."""

import pathlib

import numpy as np
from jaxtyping import Bool, Float
from PIL import Image

from mbjax.core.errors import InputError
from mbjax.sim import poses
from mbjax.sim.assets import colliders
from mbjax.sim.assets.asset import WHITE, Asset, Texture
from mbjax.sim.assets.colliders import Colliders
from mbjax.sim.assets.importing import convert, looks, mjcf
from mbjax.sim.assets.importing.model import NO_IMAGE, Model, areas_and_normals
from mbjax.sim.assets.importing.solids import Points
from mbjax.sim.assets.meshes import Look, Mesh
from mbjax.sim.assets.things import Thing
from mbjax.sim.cells import furniture
from mbjax.sim.cells.site import Site

LENGTH_M = (0.2, 60)  # Of its longest side.
EXACT_TRIANGLES, EXACT_IMAGES, EXACT_COLORS = 8000, 16, 256  # A room with more is simplified.
BUDGET = looks.Budget(triangles=16_000, image_side=1024, blend_side=1024, search_samples=600_000, seen_from_inside=True)
VOXEL_M, MAX_BOXES, MIN_HALF_M = 0.04, 72, 0.005
SAMPLES_PER_VOXEL, MAX_SAMPLES = 12, 2_000_000
# What lies so close to the floor, the table or the robot's mount is taken for them, and gets no boxes.
FLOOR_M, TABLE_M, MOUNT_M = 0.03, np.array([0.04, 0.04, 0.015]), 0.2


def read_room(site: Site) -> list[Thing]:
    config = site.config
    assert config.room
    pose = poses.upright(config.room_pos_m, np.radians(config.room_yaw_deg))
    model = _read(config.room).scaled(config.room_scale)
    if not LENGTH_M[0] <= (length_m := np.ptp(model.corners, axis=(0, 1)).max()) <= LENGTH_M[1]:
        raise InputError(
            f"The room {config.room} is {length_m:.4g} m long, and must be {LENGTH_M[0]} to {LENGTH_M[1]} m. "
            "For a file in millimeters, set CellConfig.room_scale = 0.001."
        )
    (first, image), *rest = _exact(model) if _is_light(model) else [looks.simplify_looks(model, BUDGET)]
    assets = [Asset.of([first], [_cover(_touchable(model, pose, site))], image)]
    return [Thing(asset, pose) for asset in assets + [Asset.of([mesh], image=image) for mesh, image in rest]]


def _read(path: pathlib.Path) -> Model:
    try:
        if not path.is_file():
            raise InputError("There is no such file.")
        with convert.naming_damage(path):
            return convert.read_model(path, None, [], mjcf.read_scenery)
    except InputError as error:
        raise InputError(f"Cannot use the room {path}. {error}") from None


def _is_light(model: Model) -> bool:
    if len(model.corners) > EXACT_TRIANGLES or len(model.images) > EXACT_IMAGES or np.ptp(model.color, axis=1).any():
        return False
    return len(np.unique(model.color[:, 0], axis=0)) <= EXACT_COLORS


def _exact(model: Model) -> list[tuple[Mesh, Texture]]:
    """A mesh for each image. Every face gets both of its sides, since a wall may face either way."""
    parts = []
    for number in np.unique(model.image):
        own = _part(model, model.image == number)
        vertices, faces, kept = looks.weld(own.corners, 1e-4)
        look = np.full(len(kept), Look.PLAIN if number == NO_IMAGE else Look.IMAGE, np.uint8)
        front = Mesh(own.corners[kept], looks.smooth_normals(vertices, faces), own.uv[kept], own.color[kept, 0], look)
        back = front._replace(corners=front.corners[:, ::-1], normals=-front.normals[:, ::-1], uv=front.uv[:, ::-1])
        image = WHITE
        if number != NO_IMAGE:
            image = Texture(np.array(Image.fromarray(model.images[number]).resize([looks.IMAGE_SIDE] * 2)))
        parts.append((Mesh(*map(np.concatenate, zip(front, back, strict=True))), image))
    return parts


def _part(model: Model, rows: np.ndarray) -> Model:
    return Model(model.corners[rows], model.color[rows], model.uv[rows], model.image[rows], model.images)


def _touchable(model: Model, pose: poses.Pose, site: Site) -> Points:
    """Points on its surface within the arm's span, in the room's frame."""
    reach, config = site.robot.reach, site.config
    assert reach
    shoulder = poses.apply(poses.compose(poses.invert(pose), site.base_pose), (0, 0, reach.shoulder_m))
    low, high = shoulder - reach.span_m, shoulder + reach.span_m
    near = _part(model, ((model.corners.max(1) > low) & (model.corners.min(1) < high)).all(1))
    if not len(near.corners):
        return np.zeros((0, 3))
    wanted = SAMPLES_PER_VOXEL * areas_and_normals(near.corners)[0].sum() / VOXEL_M**2
    points = near.sample(int(np.clip(wanted, 1000, MAX_SAMPLES))).of(near.corners)
    points = points[((low < points) & (points < high)).all(1)]
    world = poses.apply(pose, points)
    on_table = poses.apply(poses.invert(furniture.table_pose(config)), world)
    on_table[:, :2] = np.abs(on_table[:, :2]) - np.divide(config.table_size_m, 2)
    from_mount = world - site.base_pose[:3]
    is_mount = (np.linalg.norm(from_mount[:, :2], axis=1) < MOUNT_M) & (from_mount[:, 2] < TABLE_M[2])
    return points[(world[:, 2] > FLOOR_M) & ~(on_table < TABLE_M).all(1) & ~is_mount]


def _cover(points: Points, voxel_m: float = VOXEL_M) -> Colliders:
    """Joins the voxels that hold points into boxes, and shrinks each to its points."""
    if not len(points):
        return colliders.NONE
    cells = ((points - points.min(0)) / voxel_m).astype(int)
    left, owners, count = np.zeros(cells.max(0) + 2, bool), np.zeros(cells.max(0) + 2, int), 0
    left[tuple(cells.T)] = True
    while left.any():
        if count == MAX_BOXES:
            return _cover(points, 1.3 * voxel_m)
        block = _grow(left)
        left[block], owners[block], count = False, count, count + 1
    owner = owners[tuple(cells.T)]
    return colliders.join([_around(points[owner == number]) for number in range(count)])


def _grow(grid: Bool[np.ndarray, "x y z"]) -> tuple[slice, ...]:
    """A full block that starts at the first full cell. The grid's last layers are empty."""
    block = [slice(start, start + 1) for start in np.unravel_index(grid.argmax(), grid.shape)]
    for axis in (2, 1, 0):
        while grid[
            tuple(longer := [*block[:axis], slice(block[axis].start, block[axis].stop + 1), *block[axis + 1 :]])
        ].all():
            block = longer
    return tuple(block)


def _around(points: Float[np.ndarray, "point 3"]) -> Colliders:
    low, high = points.min(0), points.max(0)
    return colliders.box(np.maximum((high - low) / 2, MIN_HALF_M), (low + high) / 2)
