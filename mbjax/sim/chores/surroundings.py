"""What is in a robot's way in one kitchen, for planning on the host."""

from collections.abc import Collection

import numpy as np
import scipy.ndimage
import scipy.sparse.csgraph
from jaxtyping import Bool, Float, Int

from mbjax.core.arrays import take
from mbjax.sim.assets.colliders import Colliders, segments_hit

CELL_M, OVERHEAD_M = 0.025, 1.7
WAYPOINTS, EDGE_SAMPLES = 48, 48
NEAR_M = 0.02  # No margin is larger.

Points = Float[np.ndarray, "*batch point 3"]


class Surroundings:
    def __init__(self, colliders: Colliders, owners: Int[np.ndarray, " collider"]) -> None:
        self.colliders, self.owners = colliders, owners
        self.low, self.high = colliders.extents()

    def room_m(
        self, points: Points, radius_m: np.ndarray | float = 0.0, without: Collection[int] = ()
    ) -> Float[np.ndarray, "*batch"]:
        """Around each set of spheres, up to `NEAR_M`. It leaves out the props that are numbered in `without`."""
        flat, reach_m = points.reshape(-1, 3), np.max(radius_m) + NEAR_M
        near = (
            (self.low < flat.max(0, initial=-np.inf) + reach_m) & (self.high > flat.min(0, initial=np.inf) - reach_m)
        ).all(1) & self._but(without)
        gaps_m = take(self.colliders, near).distances(flat.astype(np.float32)).min(0, initial=np.inf)
        return (gaps_m.reshape(points.shape[:-1]) - radius_m).min(-1, initial=NEAR_M)

    def hidden(self, eyes: Points, point: Float[np.ndarray, "3"], without: Collection[int]) -> Bool[np.ndarray, " eye"]:
        own = take(self.colliders, self._but(without) & (self.high[:, 2] > point[2]))
        half, radius = own.rounded_boxes()
        return segments_hit(own.local(eyes), own.local(point[None]), (half + radius[:, None]).T[..., None]).any(0)

    def floor(self, without: Collection[int]) -> "Floor":
        kept = self._but(without) & (self.low[:, 2] < OVERHEAD_M)
        return Floor(self.low[kept, :2], self.high[kept, :2])

    def without(self, props: Collection[int]) -> "Surroundings":
        return Surroundings(*take((self.colliders, self.owners), self._but(props)))

    def _but(self, props: Collection[int]) -> Bool[np.ndarray, " collider"]:
        return (self.owners[:, None] != np.array(list(props), int)).all(1)


class Floor:
    """How far each spot is from the nearest of some rectangles, among which are the walls."""

    def __init__(self, low: Float[np.ndarray, "box 2"], high: Float[np.ndarray, "box 2"]) -> None:
        self.low, self.high = low.min(0), high.max(0)
        free = np.ones(self._cells(self.high) + 1, bool)
        for (x0, y0), (x1, y1) in zip(self._cells(low).tolist(), self._cells(high).tolist(), strict=True):
            free[x0 : x1 + 1, y0 : y1 + 1] = False
        self._room_m = CELL_M * (np.asarray(scipy.ndimage.distance_transform_edt(free)) - 1)

    def room_m(self, spots: Float[np.ndarray, "*batch 2"]) -> Float[np.ndarray, "*batch"]:
        cells = self._cells(spots.clip(self.low, self.high))
        return self._room_m[cells[..., 0], cells[..., 1]]

    def route(
        self, rng: np.random.Generator, start: np.ndarray, end: np.ndarray, radius_m: float
    ) -> Float[np.ndarray, "waypoint 2"] | None:
        """For a disc, from `start` to `end`: straight, or else the shortest through a roadmap of random spots."""
        if self.passable(start, end, radius_m):
            return np.stack([start, end])
        spots = rng.uniform(self.low, self.high, (40 * WAYPOINTS, 2))
        room_m = self.room_m(spots)  # Short routes hug the furniture.
        spots = np.vstack([start, end, spots[(room_m > radius_m + 0.05) & (room_m < radius_m + 0.4)][:WAYPOINTS]])
        lengths_m = np.linalg.norm(spots[:, None] - spots, axis=-1) + 0.1
        graph = lengths_m * self.passable(spots[:, None], spots[None], radius_m)
        _, before = scipy.sparse.csgraph.dijkstra(graph, indices=1, return_predecessors=True)
        path = [0]
        while path[-1] > 1 or len(path) == 1:
            path.append(before[path[-1]])
        return spots[path] if path[-1] == 1 else None

    def passable(self, start: np.ndarray, end: np.ndarray, radius_m: float) -> Bool[np.ndarray, "*batch"]:
        along = start + np.multiply.outer(np.linspace(0, 1, EDGE_SAMPLES), end - start)
        return np.asarray(self.room_m(along).min(0) > radius_m)

    def _cells(self, spots: np.ndarray) -> np.ndarray:
        return ((spots - self.low) / CELL_M).astype(int)
