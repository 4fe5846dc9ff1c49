"""Pixels as a function of a scene and a configuration."""

import functools
from collections.abc import Callable, Iterator
from typing import Annotated, Any, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
import pydantic
from jaxlie import SE3
from jaxtyping import Float, Int, UInt8, UInt32

from mbjax.core.arrays import AnyArray, take, to_host
from mbjax.core.config import Positive, record
from mbjax.core.memory import reuse_freed_memory
from mbjax.core.threads import map_ahead, usable_cores
from mbjax.sim.assets.bank import Bank, Patches, pack_patches
from mbjax.sim.poses import to_se3
from mbjax.sim.render.mipmaps import Mipmaps, build_mipmaps
from mbjax.sim.render.raster import Fragments, rasterize
from mbjax.sim.render.shading import Lighting, shade, surface_attributes
from mbjax.sim.render.surfaces import Surfaces, pose_surfaces
from mbjax.sim.render.triangles import Triangles, set_up
from mbjax.sim.render.tuning import Tuning, tune_for
from mbjax.sim.render.views import View, camera_view, light_view
from mbjax.sim.robots.kinematics import link_poses
from mbjax.sim.robots.robot import Robot
from mbjax.sim.scenes.scene import Capacity, Configuration, Scene

Result = TypeVar("Result")

NOTHING = -1  # In a segmentation.


@record
class RenderConfig:
    shadow_lights: pydantic.NonNegativeInt = 1  # The first so many lights cast shadows.
    shadow_side: Annotated[int, pydantic.Field(ge=16, le=4096)] = 512  # Of each shadow map, in texels.
    shadow_radius_m: Positive = 0.9  # Around the workspace.


class Frames(NamedTuple):
    color: UInt32[AnyArray, "shot camera height width"]  # The bytes red, green, blue and zero.
    depth_m: Float[AnyArray, "shot camera height width"]  # Along the camera's axis. Infinite where empty.
    segmentation: Int[AnyArray, "shot camera height width"]  # Slots of props, then of fixtures, then the robot's links.


class Renderer:
    """Draws shots, each a scene in one configuration, through all of the scene's cameras."""

    def __init__(
        self,
        robot: Robot,
        bank: Bank,
        capacity: Capacity,
        config: RenderConfig,
        width: int,
        height: int,
        tuning: Tuning | None = None,
    ) -> None:
        self.robot, self.config, self.width, self.height = robot, config, width, height
        self.tuning = tuning or tune_for(jax.default_backend(), width, height)
        reuse_freed_memory()
        links = pack_patches(robot.looks())
        links = links._replace(first=links.first + len(bank.patches.color))
        patches = jax.tree.map(lambda *parts: np.concatenate(parts), bank.patches, links)
        self._assets = jax.device_put((patches, build_mipmaps(bank.textures)))
        # Whole words of triangles for the bins, eight at a time for the vector units.
        self._patch_capacity = -(-(capacity.patches + len(links.color)) // 16) * 16
        self._draw_color = jax.jit(
            lambda *inputs: self._draw(*inputs).color, compiler_options=self.tuning.compiler_options
        )

    def draw(self, scenes: Scene, configurations: Configuration) -> Frames:
        """Color, depth and segmentation. This is a pure function, to be called under `jax.jit`."""
        return self._draw(*self._assets, scenes, configurations)

    def film(
        self,
        scenes: Scene,
        scene_of_shot: Int[np.ndarray, " shot"],
        configurations: Configuration,
        develop: Callable[[UInt8[np.ndarray, "camera height width 4"]], Result],
    ) -> Iterator[Result]:
        """Draws any number of shots in order, and yields what `develop` makes of each. Both run on every core.

        The frames that `develop` gets have red, green, blue and a byte of padding.
        """
        size, total = self.tuning.shots, len(scene_of_shot)

        def inputs_from(start: int) -> tuple[Any, ...]:
            shots = np.minimum(np.arange(start, start + size), total - 1)
            return *self._assets, take(scenes, scene_of_shot[shots]), take(configurations, shots)

        def run(start: int) -> list[Result]:
            color = to_host(self._draw_color(*inputs_from(start)))
            return [develop(frames) for frames in color[: total - start, ..., None].view(np.uint8)]

        # The first call runs alone, or every thread would compile it.
        yield from run(0)
        for results in map_ahead(run, range(size, total, size), usable_cores(), 2 * usable_cores()):
            yield from results

    def pictures(
        self, scenes: Scene, scene_of_shot: Int[np.ndarray, " shot"], configurations: Configuration
    ) -> UInt8[np.ndarray, "shot camera height width 3"]:
        return np.stack(list(self.film(scenes, scene_of_shot, configurations, lambda frames: frames[..., :3])))

    def _draw(self, patches: Patches, mipmaps: Mipmaps, scenes: Scene, configurations: Configuration) -> Frames:
        surfaces, cameras, light_views = jax.vmap(functools.partial(self._stage, patches))(scenes, configurations)
        side = self.config.shadow_side
        shadow_maps = jnp.zeros((len(scenes.ambient), 0, side, side))
        if self.config.shadow_lights:
            shadow_maps = self._look(surfaces, light_views, lambda *_: (), lambda seen: seen.nearness, side, side)
        lighting = Lighting(scenes.ambient, scenes.lights, light_views, shadow_maps)

        def attributes(triangles: Triangles, surfaces: Surfaces) -> dict:
            return surface_attributes(triangles, surfaces) | {"label": surfaces.instance + 1.0}

        def paint(seen: Fragments) -> Frames:
            label = seen.values["label"].astype(jnp.int32) + NOTHING
            return Frames(shade(mipmaps, lighting, cameras, seen), 1 / seen.nearness, label)

        return self._look(surfaces, cameras, attributes, paint, self.width, self.height)

    def _stage(self, patches: Patches, scene: Scene, configuration: Configuration) -> tuple[Surfaces, View, View]:
        base_from_links = SE3(jnp.stack([link.wxyz_xyz for link in link_poses(self.robot, configuration.joints)]))
        world_from_links = to_se3(scene.base_pose) @ base_from_links
        mounts = jnp.vstack([world_from_links.wxyz_xyz, SE3.identity().wxyz_xyz])  # `WORLD` is -1.
        world_from_cameras = SE3(mounts[scene.cameras.link]) @ to_se3(scene.cameras.pose)
        config = self.config
        return (
            pose_surfaces(patches, self._patch_capacity, scene, configuration, world_from_links),
            jax.vmap(camera_view, (0, 0, None))(world_from_cameras, scene.cameras.fov_y_rad, self.height),
            jax.vmap(lambda light: light_view(light, scene.workspace, config.shadow_radius_m, config.shadow_side))(
                scene.lights.position[: config.shadow_lights]
            ),
        )

    def _look(
        self,
        surfaces: Surfaces,
        views: View,
        attributes: Callable[[Triangles, Surfaces], Any],
        paint: Callable[[Fragments], Any],
        width: int,
        height: int,
    ) -> Any:
        """Rasterizes each shot through each of its views."""
        shots, count = views.clip_from_world.shape[:2]
        surfaces = jax.tree.map(lambda leaf: jnp.repeat(leaf, count, axis=0), surfaces)
        clip_from_world = views.clip_from_world.reshape(-1, 1, 3, 4)
        triangles = set_up(tuple(corner.moved(clip_from_world) for corner in surfaces.corners), surfaces.real)
        images = rasterize(triangles, attributes(triangles, surfaces), paint, width, height, self.tuning.tiling)
        return jax.tree.map(lambda leaf: leaf.reshape(shots, count, height, width), images)
