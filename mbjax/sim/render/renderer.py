"""Pixels as a function of a stage and of where its things and cameras are."""

import functools
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pydantic
from jaxtyping import Array, Bool, Float, Int, UInt8, UInt32

from mbjax.core.arrays import AnyArray, to_host
from mbjax.core.config import Positive, record
from mbjax.core.memory import reuse_freed_memory
from mbjax.sim.poses import to_se3
from mbjax.sim.render.raster import Fragments, Source, Tiling, rasterize
from mbjax.sim.render.shading import Shadows, shade, surface_attributes, thing_seen
from mbjax.sim.render.stage import Stage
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


def as_bytes(color: UInt32[AnyArray, "*pixel"]) -> UInt8[np.ndarray, "*pixel 4"]:
    return to_host(color)[..., None].view(np.uint8)


class Renderer:
    """`draw` and `prepare` are pure functions, to be called under `compile`."""

    def __init__(self, config: RenderConfig, width: int, height: int, tuning: Tuning | None = None) -> None:
        self.config, self.width, self.height = config, width, height
        self.tuning = tuning or tune_for(jax.default_backend(), width, height)
        reuse_freed_memory()

    def compile(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return jax.jit(function, compiler_options=self.tuning.compiler_options)

    def draw(self, stage: Stage, shots: Shots, backdrop: Backdrop) -> Frames:
        lights, maps = self._shadow_maps(stage, shots, backdrop.moves)
        shadows = Shadows(lights, jnp.maximum(maps, backdrop.shadow_maps))

        def paint(views: View, shot: Int[Array, " view"], seen: Fragments) -> tuple[Array, ...]:
            label = thing_seen(seen) - NOTHING
            return (
                shade(stage, shadows, views, shot, seen) | jnp.minimum(label, 255).astype(jnp.uint32) << 24,
                seen.nearness,
                label,
            )

        size = self.width, self.height, self.tuning.tiling
        color, nearness, label = self._look(
            stage, shots, self._cameras(shots), backdrop.shown, surface_attributes, paint, *size
        )
        return Frames(color, 1 / nearness, label + NOTHING)

    def prepare(
        self, stage: Stage, shot: Shots, moves: Bool[AnyArray, " patch"], fixed: Bool[AnyArray, " camera"]
    ) -> Backdrop:
        """Draws once what never moves. A `fixed` camera is then spared all that other furniture hides from it."""
        seen = self._look(
            stage,
            shot,
            self._cameras(shot),
            fixed[:, None] & ~moves,
            lambda _, surfaces: surfaces.patch.astype(jnp.float32),
            lambda *seen: seen[-1].values.astype(jnp.int32),
            self.width,
            self.height,
            self.tuning.tiling,
        )[0]
        shown = jax.vmap(lambda patches: jnp.asarray(moves).at[patches.ravel()].set(True))(seen) | ~fixed[:, None]
        return Backdrop(moves, shown, self._shadow_maps(stage, shot, ~moves)[1])

    def _shadow_maps(self, stage: Stage, shots: Shots, casting: Bool[AnyArray, " patch"]) -> tuple[View, Array]:
        config, lighting, side = self.config, stage.lighting, self.config.shadow_side
        casters = lighting.position[: config.shadow_lights]
        lights = jax.vmap(lambda light: light_view(light, lighting.focus, config.shadow_radius_m, side))(casters)
        if not len(casters):
            return lights, jnp.zeros((len(shots.things), 0, side, side))
        views = jax.tree.map(lambda leaf: jnp.broadcast_to(leaf, (len(shots.things), *leaf.shape)), lights)
        shown, size = jnp.tile(casting, (len(casters), 1)), (side, side, self.tuning.shadow_tiling)
        return lights, self._look(stage, shots, views, shown, lambda *_: (), lambda *seen: seen[-1].nearness, *size)

    def _cameras(self, shots: Shots) -> View:
        view = jax.vmap(jax.vmap(functools.partial(camera_view, height=self.height)))
        return view(to_se3(shots.cameras), shots.fov_y_rad)

    def _look(
        self,
        stage: Stage,
        shots: Shots,
        views: View,
        shown: Bool[AnyArray, "view patch"],
        attributes: Callable[[Triangles, Surfaces], Any],
        paint: Callable[[View, Int[Array, " view"], Fragments], Any],
        width: int,
        height: int,
        tiling: Tiling,
    ) -> Any:
        """Rasterizes each shot through each of its views."""
        world_from_things, size = to_se3(shots.things).as_matrix(), self.tuning.chunk
        shape = views.clip_from_world.shape[:2]

        def look(numbers: Int[Array, " view"]) -> Any:
            shot, number = jnp.divmod(numbers, shape[1])
            own, placed = jax.tree.map(lambda leaf: leaf[shot, number], views), world_from_things[shot]
            cull = functools.partial(patches_in_view, stage, width=width, height=height)
            patches = jax.vmap(cull)(
                placed, own.clip_from_world, jnp.broadcast_to(shown, (shape[1], len(stage.owner)))[number]
            )

            def make(chunk: Int[Array, ""]) -> tuple[Triangles, Any]:
                chosen = jax.lax.dynamic_slice_in_dim(patches, chunk * size, size, axis=1)
                surfaces = jax.vmap(functools.partial(pose_surfaces, stage))(placed, chosen)
                corners = tuple(corner.moved(own.clip_from_world[:, None]) for corner in surfaces.corners)
                triangles = set_up(corners, surfaces.real)
                return triangles, attributes(triangles, surfaces)

            chunks = jnp.maximum((patches[:, ::size] >= 0).sum(1).max(), 1)
            source = Source(make, chunks, patches.shape[1] // size)
            return rasterize(source, functools.partial(paint, own, shot), width, height, tiling)

        images = jax.lax.map(look, jnp.arange(shape[0] * shape[1]).reshape(-1, min(self.tuning.views, shape[0])))
        return jax.tree.map(lambda leaf: leaf.reshape(*shape, height, width), images)
