"""Draws a robot in its scene through the scene's cameras. Pixels are a function of scene and configuration."""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Float, Int, UInt8

from mbjax.core.arrays import pad_rows, take
from mbjax.core.numeric import AnyArray
from mbjax.core.threads import map_ahead, usable_cores
from mbjax.sim import poses
from mbjax.sim.assets.things import Thing
from mbjax.sim.render.plates import Plate
from mbjax.sim.render.renderer import Backdrop, Frames, Renderer, Shots, as_bytes
from mbjax.sim.render.stage import Stage, build_stage
from mbjax.sim.robots.kinematics import camera_poses, link_poses
from mbjax.sim.robots.robot import Robot
from mbjax.sim.scenes.scene import MAX_PROPS, WORLD, Cameras, Configuration, Scene

Result = TypeVar("Result")
Shot = UInt8[np.ndarray, "camera height width 4"]  # The bytes of `Frames.color`.

SHOTS_PER_JOB = 8  # At the least, so that threads seldom wait for one another.
STILL = 2e-5  # In meters or radians. A camera that turns by this moves its picture by under a hundredth of a pixel.


class Rig(NamedTuple):
    base_pose: Float[AnyArray, "7"]
    cameras: Cameras
    follows: Int[AnyArray, " thing"]  # The link, or after those the prop, that each thing moves with. Else -1.


class FilmSet(NamedTuple):
    """A scene on the device. Its things are the robot's links, any handles, the props, the fixtures and the decor."""

    stage: Stage
    rig: Rig
    backdrop: Backdrop
    plate: Plate | None = None


class Job(NamedTuple):
    on: FilmSet
    configurations: Configuration
    repeats: Int[np.ndarray, " shot"]


class Filmer:
    def __init__(self, robot: Robot, renderer: Renderer) -> None:
        self.robot, self.renderer, self.first_subject = robot, renderer, len(robot.looks)
        self._frames, self._prepare = renderer.compile(self.draw), renderer.compile(self._backdrop)
        self._colors = renderer.compile(lambda on, now: self.draw(on, now, on.plate).color)

    def build_set(self, scene: Scene) -> FilmSet:
        stage = build_stage(things_of(self.robot, scene), scene.lighting)
        follows = pad_rows(followed(self.robot, scene), len(stage.poses), "edge")
        stage, rig = jax.device_put((stage, Rig(scene.setup.base_pose, scene.setup.cameras, follows)))
        on, fixed = FilmSet(stage, rig, *self._prepare(stage, rig)), scene.setup.cameras.link == WORLD
        if on.plate is None or not fixed.any():
            return on._replace(plate=None)
        moves, shown = map(np.asarray, on.backdrop[:2])
        empty = on.backdrop._replace(moves=np.zeros_like(moves), shown=shown & ~moves & fixed[:, None])
        ((anyhow, _),) = self._cut(Configuration(scene.setup.joints[None], scene.props[0].pose[None, None]))
        color = self._colors(on._replace(backdrop=empty), anyhow)[0]
        return on._replace(plate=on.plate._replace(valid=jax.device_put(fixed), color=color))

    def draw(self, on: FilmSet, configurations: Configuration, plate: Plate | None = None) -> Frames:
        """A pure function. The configurations have `MAX_PROPS` props."""
        return self.renderer.draw(on.stage, self._shots(on.stage, on.rig, configurations), on.backdrop, plate)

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

        def cut_up(on: FilmSet, configurations: Configuration) -> Iterator[Job]:
            rows, repeats = _changes(configurations)
            for start in range(0, len(rows), size):
                yield Job(on, take(configurations, rows[start : start + size]), repeats[start : start + size])

        def run(job: Job) -> list[Result]:
            batches = (as_bytes(self._colors(job.on, part))[:count] for part, count in self._cut(job.configurations))
            results = map(develop, itertools.chain.from_iterable(batches))
            return [result for result, repeats in zip(results, job.repeats, strict=True) for _ in range(repeats)]

        jobs = itertools.chain.from_iterable(itertools.starmap(cut_up, takes))
        # The first job runs alone, or every thread would compile it.
        yield from run(next(jobs))
        threads = usable_cores() + 1  # The spare one fills the gaps in which another waits for the interpreter.
        for results in map_ahead(run, jobs, threads, 3 * threads):
            yield from results

    def _cut(self, configurations: Configuration) -> Iterator[tuple[Configuration, int]]:
        """Into parts of the compiled sizes, each with the number of its rows that are wanted."""
        joints, prop_poses = configurations
        size = self.renderer.tuning.shots if len(joints) > 1 else 1
        padded = Configuration(joints, pad_rows(prop_poses.swapaxes(0, 1), MAX_PROPS, "edge").swapaxes(0, 1))
        for start in range(0, len(joints), size):
            rows = np.minimum(np.arange(start, start + size), len(joints) - 1)
            yield Configuration(padded.joints[rows], padded.prop_poses[rows]), len(joints) - start

    def _backdrop(self, stage: Stage, rig: Rig) -> tuple[Backdrop, Plate]:
        anyhow = Configuration(jnp.zeros((1, self.robot.model.njnt)), stage.poses[None, :MAX_PROPS])
        shot = self._shots(stage, rig, anyhow)
        return self.renderer.prepare(stage, shot, rig.follows[stage.owner] >= 0, rig.cameras.link == WORLD)

    def _shots(self, stage: Stage, rig: Rig, configurations: Configuration) -> Shots:
        return jax.vmap(functools.partial(pose_shot, self.robot, stage.poses, rig))(configurations)


def things_of(robot: Robot, scene: Scene) -> list[Thing]:
    links = [Thing(asset, poses.upright(), scene.robot_material) for asset in robot.looks.values()]
    return [*links, *scene.handles, *scene.props, *scene.fixtures, *scene.decor]


def followed(robot: Robot, scene: Scene) -> Int[np.ndarray, " thing"]:
    """`Rig.follows`, up to the first thing that never moves."""
    slots = robot.model.nbody - 1 + np.r_[: len(scene.handles), : len(scene.props)]
    return np.array([*robot.looks, *slots, -1], np.int32)


def pose_shot(robot: Robot, resting: Float[AnyArray, "thing 7"], rig: Rig, now: Configuration) -> Shots:
    """One shot, without the leading axis."""
    world_from_links = poses.to_se3(rig.base_pose) @ link_poses(robot, now.joints)
    movers = jnp.vstack([poses.from_se3(world_from_links), now.prop_poses])
    things = jnp.where(rig.follows[:, None] >= 0, movers[rig.follows], resting)
    cameras = poses.from_se3(camera_poses(world_from_links, rig.cameras))
    return Shots(things, cameras, rig.cameras.fov_y_rad, rig.cameras.intrinsics)


def _changes(configurations: Configuration) -> tuple[Int[np.ndarray, " shot"], Int[np.ndarray, " shot"]]:
    """The rows in which something has moved since the last such row, and for how many rows each stands."""
    values, rows = np.hstack([field.reshape(len(field), -1) for field in configurations]), [0]
    for row in range(1, len(values)):
        if not np.abs(values[row] - values[rows[-1]]).max() < STILL:
            rows.append(row)
    return np.array(rows), np.diff(rows, append=len(values))
