"""Draws a robot in its scene through the scene's cameras. Pixels are a function of scene and configuration."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Bool, Float, Int, UInt8

from mbjax.core.arrays import AnyArray, pad_rows, take
from mbjax.core.threads import map_ahead, usable_cores
from mbjax.sim import poses
from mbjax.sim.assets.things import Thing
from mbjax.sim.render.renderer import Frames, Renderer, Shots, as_bytes
from mbjax.sim.render.stage import Stage, build_stage
from mbjax.sim.robots.kinematics import camera_poses, link_poses
from mbjax.sim.robots.robot import Robot
from mbjax.sim.scenes.scene import MAX_PROPS, WORLD, Cameras, Configuration, Scene

Result = TypeVar("Result")
Shot = UInt8[np.ndarray, "camera height width 4"]  # The bytes of `Frames.color`.

SHOTS_PER_JOB = 8  # At the least, so that threads seldom wait for one another.


class FilmSet(NamedTuple):
    """A scene on the device. Its things are the robot's links, any handles, the props, the fixtures and the decor."""

    stage: Stage
    shown: Bool[AnyArray, "camera patch"]
    base_pose: Float[AnyArray, "7"]
    cameras: Cameras
    follows: Int[AnyArray, " thing"]  # The link, or after those the prop, that each thing moves with. Else -1.


class Filmer:
    def __init__(self, robot: Robot, renderer: Renderer) -> None:
        self.robot, self.renderer, self.first_subject = robot, renderer, len(robot.looks)
        self._frames = renderer.compile(self.draw)
        self._colors = renderer.compile(lambda *inputs: self.draw(*inputs).color)
        self._survey = renderer.compile(lambda on, now: renderer.survey(on.stage, self._shots(on, now), on.shown))

    def build_set(self, scene: Scene) -> FilmSet:
        """A fixed camera is spared the furniture that other furniture hides from it, which is most of a house."""
        setup, links = (
            scene.setup,
            [Thing(asset, poses.upright(), scene.robot_material) for asset in self.robot.looks.values()],
        )
        stage = build_stage([*links, *scene.handles, *scene.props, *scene.fixtures, *scene.decor], scene.lighting)
        slots = [
            self.robot.model.nbody - 1 + slot for group in (scene.handles, scene.props) for slot in range(len(group))
        ]
        follows = pad_rows(np.array([*self.robot.looks, *slots, -1], np.int32), len(stage.poses) + 1, "edge")[:-1]
        moves, fixed = follows[stage.owner] >= 0, setup.cameras.link[:, None] == WORLD
        on = jax.device_put(FilmSet(stage, fixed & ~moves, setup.base_pose, setup.cameras, follows))
        if not fixed.any():
            return on._replace(shown=jnp.ones_like(on.shown))
        anyhow = Configuration(setup.joints[None], np.tile(np.float32(poses.upright()), (1, MAX_PROPS, 1)))
        seen = [
            np.bincount(patches.ravel(), minlength=len(moves)) > 0
            for patches in np.asarray(self._survey(on, anyhow))[0]
        ]
        return on._replace(shown=jax.device_put(np.array(seen) | moves | ~fixed))

    def draw(self, on: FilmSet, configurations: Configuration) -> Frames:
        """A pure function. The configurations have `MAX_PROPS` props."""
        return self.renderer.draw(on.stage, self._shots(on, configurations), on.shown)

    def frames(self, on: FilmSet, configurations: Configuration) -> Frames:
        """Color, depth and segmentation, for any number of configurations."""
        parts = [
            take(jax.device_get(self._frames(on, part)), slice(count)) for part, count in self._cut(configurations)
        ]
        return jax.tree.map(lambda *leaves: np.concatenate(leaves), *parts)

    def film(
        self, takes: Iterable[tuple[FilmSet, Configuration]], develop: Callable[[Shot], Result]
    ) -> Iterator[Result]:
        """Draws each set in each of its configurations, and yields what `develop` makes of it. Both use every core."""
        size = max(self.renderer.tuning.shots, SHOTS_PER_JOB)
        jobs = ((on, take(all_, slice(i, i + size))) for on, all_ in takes for i in range(0, len(all_.joints), size))

        def run(job: tuple[FilmSet, Configuration]) -> list[Result]:
            batches = (as_bytes(self._colors(job[0], part))[:count] for part, count in self._cut(job[1]))
            return [develop(shot) for batch in batches for shot in batch]

        # The first job runs alone, or every thread would compile it.
        yield from run(next(jobs))
        for results in map_ahead(run, jobs, usable_cores(), 2 * usable_cores()):
            yield from results

    def _cut(self, configurations: Configuration) -> Iterator[tuple[Configuration, int]]:
        """Into parts of the compiled sizes, each with the number of its rows that are wanted."""
        joints, prop_poses = configurations
        size = self.renderer.tuning.shots if len(joints) > 1 else 1
        padded = Configuration(joints, pad_rows(prop_poses.swapaxes(0, 1), MAX_PROPS, "edge").swapaxes(0, 1))
        for start in range(0, len(joints), size):
            rows = np.minimum(np.arange(start, start + size), len(joints) - 1)
            yield Configuration(padded.joints[rows], padded.prop_poses[rows]), len(joints) - start

    def _shots(self, on: FilmSet, configurations: Configuration) -> Shots:
        def shot(now: Configuration) -> Shots:
            world_from_links = poses.to_se3(on.base_pose) @ link_poses(self.robot, now.joints)
            movers = jnp.vstack([poses.from_se3(world_from_links), now.prop_poses])
            things = jnp.where(on.follows[:, None] >= 0, movers[on.follows], on.stage.poses)
            return Shots(things, poses.from_se3(camera_poses(world_from_links, on.cameras)), on.cameras.fov_y_rad)

        return jax.vmap(shot)(configurations)
