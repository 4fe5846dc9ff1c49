"""Pixels as a function of a stage and of where its things and cameras are."""

import functools
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pydantic
from jaxtyping import Array, Bool, Float, Int, UInt8, UInt32

from mbjax.core.arrays import take, to_host
from mbjax.core.config import Positive, record
from mbjax.core.memory import reuse_freed_memory
from mbjax.core.numeric import AnyArray
from mbjax.sim.poses import to_se3
from mbjax.sim.render.plates import Plate, blank_plate
from mbjax.sim.render.raster import Fragments, Source, Tiling, rasterize
from mbjax.sim.render.shading import Shadows, shade, surface_attributes, thing_seen
from mbjax.sim.render.stage import PATCH, Stage
from mbjax.sim.render.surfaces import Surfaces, patches_in_view, pose_surfaces
from mbjax.sim.render.triangles import Triangles, set_up
from mbjax.sim.render.tuning import Tuning, tune_for
from mbjax.sim.render.views import View, camera_view, light_view

NOTHING = -1  # In a segmentation.


@record
class RenderConfig:
    shadow_lights: pydantic.NonNegativeInt = 1  # The first so many lights cast shadows.
    shadow_side: Annotated[int, pydantic.Field(ge=16, le=4096)] = 512  # Of each shadow map, in texels.
    shadow_radius_m: Positive = 0.9  # Around the workspace.


class Shots(NamedTuple):
    """Poses are in the world's frame. A camera has MuJoCo's axes: x right, y up, looking along -z."""

    things: Float[AnyArray, "shot thing 7"]
    cameras: Float[AnyArray, "shot camera 7"]
    fov_y_rad: Float[AnyArray, "shot camera"]
    intrinsics: Float[AnyArray, "shot camera 4"] | None = None  # As `Cameras` has them.


class Backdrop(NamedTuple):
    """What is the same in every shot of a stage."""

    moves: Bool[AnyArray, " patch"]
    shown: Bool[AnyArray, "camera patch"]  # What each camera may see.
    shadow_maps: Float[AnyArray, "1 caster side side"]  # Of all that does not move.

    @classmethod
    def none(cls, stage: Stage) -> "Backdrop":
        """For a stage that is drawn only once."""
        everything = np.ones(len(stage.owner), bool)
        return cls(everything, everything[None], np.zeros((1, 1, 1, 1), np.float32))


class Frames(NamedTuple):
    # The bytes red, green, blue, and the segmentation plus 1, which stops at 255.
    color: UInt32[AnyArray, "shot camera height width"]
    depth_m: Float[AnyArray, "shot camera height width"]  # Along the camera's axis. Infinite where empty.
    segmentation: Int[AnyArray, "shot camera height width"]  # The number of the thing.


class Pass(NamedTuple):
    """One run of the rasterizer."""

    views: View
    shown: Bool[AnyArray, "#view patch"]
    width: int
    height: int
    tiling: Tiling
    attributes: Callable[[Triangles, Surfaces], Any]
    paint: Callable[[View, Int[Array, " view"], Fragments], Any]
    # To draw only the tiles with these patches, and these tiles.
    changes: tuple[Bool[AnyArray, " patch"], Bool[Array, "shot view tile"]] | None = None


def as_bytes(color: UInt32[AnyArray, "*pixel"]) -> UInt8[np.ndarray, "*pixel 4"]:
    return to_host(color)[..., None].view(np.uint8)


class Renderer:
    """`draw` and `prepare` are pure functions, to be called under `compile`."""

    def __init__(self, config: RenderConfig, width: int, height: int, tuning: Tuning | None = None) -> None:
        self.config, self.width, self.height = config, width, height
        self.tuning = tuning or tune_for(jax.default_backend(), width, height, config.shadow_side)
        reuse_freed_memory()

    def compile(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return jax.jit(function, compiler_options=self.tuning.compiler_options)

    def draw(self, stage: Stage, shots: Shots, backdrop: Backdrop, plate: Plate | None = None) -> Frames:
        """With a `plate`, only the color is whole."""
        lights, maps = self._shadow_maps(stage, shots, backdrop.moves)
        shadows = Shadows(lights, jnp.maximum(maps, backdrop.shadow_maps))

        def paint(views: View, shot: Int[Array, " view"], seen: Fragments) -> tuple[Array, ...]:
            label, color = thing_seen(seen) - NOTHING, shade(stage, shadows, views, shot, seen)
            return color | jnp.minimum(label, 255).astype(jnp.uint32) << 24, seen.nearness, label

        job = Pass(
            self._cameras(shots), backdrop.shown, self.width, self.height, self.tuning.tiling, surface_attributes, paint
        )
        job = job._replace(changes=(backdrop.moves, plate.stale(maps))) if plate else job
        color, nearness, label = self._look(stage, shots, job)
        return Frames(jnp.where(color == 0, plate.color, color) if plate else color, 1 / nearness, label + NOTHING)

    def prepare(
        self, stage: Stage, shot: Shots, moves: Bool[AnyArray, " patch"], fixed: Bool[AnyArray, " camera"]
    ) -> tuple[Backdrop, Plate]:
        """Draws once what never moves. A `fixed` camera is then spared all that other furniture hides from it."""
        cameras, tiling = self._cameras(shot), self.tuning.tiling
        job = Pass(
            cameras,
            fixed[:, None] & ~moves,
            self.width,
            self.height,
            tiling,
            lambda _, surfaces: surfaces.patch.astype(jnp.float32),
            lambda *seen: (seen[-1].values.astype(jnp.int32), seen[-1].nearness),
        )
        (seen, nearness), (lights, maps) = take(self._look(stage, shot, job), 0), self._shadow_maps(stage, shot, ~moves)
        shown = jax.vmap(lambda patches: jnp.asarray(moves).at[patches.ravel()].set(True))(seen) | ~fixed[:, None]
        plate = blank_plate(take(cameras, 0), nearness, lights, self.config.shadow_side, tiling.side)
        return Backdrop(moves, shown, maps), plate

    def _shadow_maps(self, stage: Stage, shots: Shots, casting: Bool[AnyArray, " patch"]) -> tuple[View, Array]:
        config, lighting, side = self.config, stage.lighting, self.config.shadow_side
        casters = lighting.position[: config.shadow_lights]
        lights = jax.vmap(lambda light: light_view(light, lighting.focus, config.shadow_radius_m, side))(casters)
        if not len(casters):
            return lights, jnp.zeros((len(shots.things), 0, side, side))
        views = jax.tree.map(lambda leaf: jnp.broadcast_to(leaf, (len(shots.things), *leaf.shape)), lights)
        job = Pass(
            views, casting[None], side, side, self.tuning.shadow_tiling, lambda *_: (), lambda *seen: seen[-1].nearness
        )
        return lights, self._look(stage, shots, job)

    def _cameras(self, shots: Shots) -> View:
        view = jax.vmap(jax.vmap(functools.partial(camera_view, width=self.width, height=self.height)))
        return view(to_se3(shots.cameras), shots.fov_y_rad, shots.intrinsics)

    def _look(self, stage: Stage, shots: Shots, job: Pass) -> Any:
        """Rasterizes each shot through each of its views."""
        world_from_things, size = to_se3(shots.things).as_matrix(), self.tuning.chunk
        shape, count = job.views.clip_from_world.shape[:2], len(stage.owner)
        shown = jnp.broadcast_to(job.shown, (shape[1], count))
        new, stale = jax.tree.map(jnp.asarray, job.changes or (np.ones(count, bool), np.zeros((*shape, 1), bool)))

        def look(numbers: Int[Array, " view"]) -> Any:
            shot, number = jnp.divmod(numbers, shape[1])
            own, placed = take(job.views, (shot, number)), world_from_things[shot]
            cull = functools.partial(patches_in_view, stage, width=job.width, height=job.height)
            patches = jax.vmap(cull)(placed, own.clip_from_world, shown[number])

            def make(chunk: Int[Array, ""]) -> tuple[Triangles, Any, Array]:
                chosen = jax.lax.dynamic_slice_in_dim(patches, chunk * size, size, axis=1)
                surfaces = jax.vmap(functools.partial(pose_surfaces, stage))(placed, chosen)
                corners = tuple(corner.moved(own.clip_from_world[:, None]) for corner in surfaces.corners)
                # Without the barrier, the corners would be projected again for each attribute.
                triangles = set_up(jax.lax.optimization_barrier(corners), surfaces.real)
                return triangles, job.attributes(triangles, surfaces), new[chosen].repeat(PATCH, axis=1)

            chunks = jnp.maximum((patches[:, ::size] >= 0).sum(1).max(), 1)
            source = Source(make, stale[shot, number], chunks, count // size)
            return rasterize(source, functools.partial(job.paint, own, shot), job.width, job.height, job.tiling)

        images = jax.lax.map(look, jnp.arange(shape[0] * shape[1]).reshape(-1, min(self.tuning.views, shape[0])))
        return jax.tree.map(lambda leaf: leaf.reshape(*shape, job.height, job.width), images)
