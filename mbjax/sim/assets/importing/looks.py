"""Turns a model into a small one-sided mesh with at most one image, and names its color."""

from typing import NamedTuple

import fast_simplification
import numpy as np
import trimesh
import xatlas  # ty: ignore[import-not-found]  # A compiled module without stubs.
from jaxtyping import Float, Int
from PIL import Image, ImageDraw
from scipy import ndimage, sparse, spatial

from mbjax.sim.assets.asset import WHITE, Texture
from mbjax.sim.assets.importing.model import Model, Samples, areas_and_normals
from mbjax.sim.assets.item import PAINTS
from mbjax.sim.assets.meshes import Look, Mesh

MAX_TRIANGLES = 1500
IMAGE_SIDE, GUTTER = 512, 4
# The simplifier and the unwrapper have fixed tolerances, which are far too coarse for a small thing in meters.
WORKING_SIZE, FINE_CELL = 100, 0.001
CREASE_RAD = 0.7
OPEN_SHARE = 0.02  # A shell with a shorter border than this, for its size, is closed but for flaws.
SEARCH_SAMPLES = 30_000
DOMINANT_SHARE = 0.6
# Luma counts for less than chroma, since scans are shaded.
YCC_FROM_RGB = np.array([[0.15, 0.29, 0.06], [-0.17, -0.33, 0.5], [0.5, -0.42, -0.08]])

Vertices = Float[np.ndarray, "_vertex 3"]
Faces = Int[np.ndarray, "_face 3"]


class Budget(NamedTuple):
    triangles: int
    image_side: int
    blend_side: int  # Blends between corners' colors need fewer pixels than a picture.
    search_samples: int
    seen_from_inside: bool = False


OBJECT = Budget(MAX_TRIANGLES, IMAGE_SIDE, 128, SEARCH_SAMPLES)


def simplify_looks(model: Model, budget: Budget = OBJECT) -> tuple[Mesh, Texture]:
    scale = WORKING_SIZE / np.ptp(model.corners, axis=(0, 1)).max()
    model = model.scaled(scale)
    vertices, faces, source, (inverted, two_sided) = _reduce(model, budget)
    corners = vertices[faces] / scale
    uv, color, image = np.zeros((len(faces), 3, 2)), np.ones((len(faces), 3)), WHITE
    is_plain = not model.images and not np.ptp(model.color, axis=1).any()
    if is_plain and source is not None:
        color = model.color[source, 0]
    elif is_plain and not np.ptp(model.color, axis=0).any():
        color = color * model.color[0, 0]
    else:
        uv, image = _bake(model, vertices, faces, source, budget)

    # The renderer draws one side of a face, so an open or inside-out shell needs its other side.
    rows = np.concatenate([np.flatnonzero(~inverted), np.flatnonzero(inverted | two_sided)])
    order = np.where(np.arange(len(rows))[:, None] < np.count_nonzero(~inverted), [0, 1, 2], [2, 1, 0])
    corner = rows[:, None], order
    look = np.full(len(rows), Look.PLAIN if image is WHITE else Look.IMAGE, np.uint8)
    return Mesh(corners[corner], smooth_normals(vertices, faces[corner]), uv[corner], color[rows], look), image


def main_colors(model: Model) -> tuple[str, ...]:
    """The paint that most of the surface is nearest to, if there is one."""
    gaps = model.colors_at(model.sample(2000))[:, None] - np.array(list(PAINTS.values()))
    votes = np.bincount(np.linalg.norm(gaps @ YCC_FROM_RGB.T, axis=-1).argmin(1))
    return (list(PAINTS)[votes.argmax()],) if votes.max() > DOMINANT_SHARE * votes.sum() else ()


def _reduce(model: Model, budget: Budget) -> tuple[Vertices, Faces, np.ndarray | None, tuple[np.ndarray, np.ndarray]]:
    """A mesh within the budget, the model's triangle for each face if they are still the same, and `_sides`."""
    cell, target = FINE_CELL, budget.triangles
    welded = weld(model.corners, cell)
    while True:
        vertices, faces, source = welded
        if len(faces) > target:
            vertices, faces = fast_simplification.simplify(vertices, faces, target_count=target)
            faces, source = faces[areas_and_normals(vertices[faces])[0] > 0], None
        inverted, is_open = _sides(vertices, faces)
        sides = inverted & (not budget.seen_from_inside), is_open | budget.seen_from_inside
        drawn = len(faces) + np.count_nonzero(sides[1])
        if drawn <= budget.triangles:
            return vertices, faces, source, sides
        if len(faces) <= target:
            target = int(0.98 * len(faces) * budget.triangles / drawn)
        else:  # Many loose pieces keep edges from collapsing. Join those that lie close.
            cell = max(1.5 * cell, WORKING_SIZE / 200)
            welded = *weld(model.corners, cell)[:2], None


def weld(corners: Float[np.ndarray, "_triangle 3 3"], cell: float) -> tuple[Vertices, Faces, np.ndarray]:
    """Joins the corners in each cell of a grid. Also returns which triangles are left."""
    points = corners.reshape(-1, 3)
    cells = ((points - points.min(0)) / cell).round().astype(np.int64)
    _, first, number = np.unique(cells @ [1, 2**20, 2**40], return_index=True, return_inverse=True)
    faces = number.reshape(-1, 3)
    kept = np.sort(trimesh.grouping.unique_rows(np.sort(faces, axis=1))[0])
    kept = kept[areas_and_normals(points[first][faces[kept]])[0] > 0]
    return points[first], faces[kept], kept


def _sides(vertices: Vertices, faces: Faces) -> tuple[np.ndarray, np.ndarray]:
    """For each face, whether its shell is closed and inside out, and whether it is open or of mixed winding."""
    starts, ends = faces.ravel(), np.roll(faces, -1, axis=1).ravel()
    edges = sparse.csr_array((np.ones(len(starts)), (starts, ends)), shape=(len(vertices),) * 2)
    shell = sparse.csgraph.connected_components(edges, directed=False)[1][faces[:, 0]]
    unmatched = (edges - edges.T)[starts, ends] != 0
    border = (unmatched * np.linalg.norm(vertices[starts] - vertices[ends], axis=1)).reshape(-1, 3).sum(1)
    areas, normals = areas_and_normals(vertices[faces])
    is_open = np.bincount(shell, border) > OPEN_SHARE * np.sqrt(np.bincount(shell, areas))
    volume = np.bincount(shell, areas * (normals * (vertices[faces[:, 0]] - vertices.mean(0))).sum(1))
    return (~is_open & (volume < 0))[shell], is_open[shell]


def smooth_normals(vertices: Vertices, faces: Faces) -> Float[np.ndarray, "triangle 3 3"]:
    """Each corner blends the faces at its vertex that meet its own at less than a crease."""
    areas, normals = areas_and_normals(vertices[faces])
    face = np.arange(faces.size) // 3
    at_vertex = sparse.csr_array((np.ones(faces.size), (faces.ravel(), face)))
    corner, other = at_vertex[faces.ravel()].nonzero()
    weights = areas[other] * ((normals[face[corner]] * normals[other]).sum(1) > np.cos(CREASE_RAD))
    blend = sparse.csr_array((weights, (corner, other))) @ normals
    return (blend / np.linalg.norm(blend, axis=1, keepdims=True)).reshape(-1, 3, 3)


def _bake(
    model: Model, vertices: Vertices, faces: Faces, source: np.ndarray | None, budget: Budget
) -> tuple[Float[np.ndarray, "triangle 3 2"], Texture]:
    """Unwraps the mesh, and paints each pixel as the nearest point of the model. That serves any mix of materials."""
    side = budget.image_side if model.images else budget.blend_side
    atlas, packing = xatlas.Atlas(), xatlas.PackOptions()
    packing.resolution, packing.padding = side, GUTTER * side // budget.image_side
    atlas.add_mesh(vertices.astype(np.float32), faces.astype(np.uint32))
    atlas.generate(pack_options=packing)
    _, unwrapped, places = atlas[0]
    uv = places[unwrapped].astype(float)

    owners = Image.new("I", (side, side), -1)
    draw = ImageDraw.Draw(owners)
    for number, outline in enumerate((uv * side).reshape(-1, 6).tolist()):
        draw.polygon(outline, fill=number)
    owner = np.asarray(owners)
    rows, columns = np.nonzero(owner >= 0)
    face = owner[rows, columns]
    centers = np.column_stack([columns + 0.5, rows + 0.5]) / side
    texels = Samples(face, _weights(uv, face, centers))
    if source is None:
        points = texels.of(vertices[faces])
        nearest = nearest_triangles(model, points, areas_and_normals(vertices[faces])[1][face], budget.search_samples)
        texels = Samples(nearest, _weights(model.corners, nearest, points))
    else:
        texels = texels._replace(triangle=source[face])

    pixels = np.zeros((side, side, 3), np.uint8)
    pixels[rows, columns] = (255 * model.colors_at(texels)).round()
    # The gaps take the color next to them, so that none bleeds into a distant view.
    filled = ndimage.distance_transform_edt(owner < 0, return_distances=False, return_indices=True)
    return uv, Texture(pixels[tuple(filled)])


def nearest_triangles(
    model: Model,
    points: Float[np.ndarray, "point 3"],
    normals: Float[np.ndarray, "point 3"],
    count: int = SEARCH_SAMPLES,
) -> Int[np.ndarray, " point"]:
    """Each point is moved out along its normal first, so that the two sides of a thin wall are not confused."""
    samples, (areas, own_normals) = model.sample(count), areas_and_normals(model.corners)
    lift = np.sqrt(areas.sum() / count)
    tree = spatial.KDTree(samples.of(model.corners) + lift * own_normals[samples.triangle], balanced_tree=False)
    return samples.triangle[tree.query(points + lift * normals, eps=0.3)[1]]


def _weights(
    corners: Float[np.ndarray, "triangle 3 n"],
    triangle: Int[np.ndarray, " point"],
    points: Float[np.ndarray, "point n"],
) -> Float[np.ndarray, "point 3"]:
    """Barycentric coordinates of each point in the plane of its triangle, held close to the triangle."""
    used, place = np.unique(triangle, return_inverse=True)
    inverse = np.linalg.pinv(corners[used, 1:] - corners[used, :1])
    along = np.einsum("pn,pnc->pc", points - corners[triangle, 0], inverse[place])
    weights = np.column_stack([1 - along.sum(1), along]).clip(0)
    return weights / weights.sum(1, keepdims=True)
