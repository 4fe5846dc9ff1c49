"""Between the simulator's types and the named arrays in which episodes are stored."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import jax
import numpy as np

from mbjax.core.arrays import from_named, pad_rows, to_named
from mbjax.core.episode import Episode
from mbjax.sim.rollout import Steps
from mbjax.sim.scenes.scene import Configuration, Scene
from mbjax.sim.simulator import Simulator

Result = TypeVar("Result")


def to_episode(instruction: str, scene: Scene, steps: Steps) -> Episode:
    """`scene` has no padding, and the steps lose theirs, so what is stored does not depend on the capacity."""
    arrays = {name.removeprefix("configuration/"): rows for name, rows in to_named(steps).items()}
    arrays["prop_poses"] = arrays["prop_poses"][:, : len(scene.mass_kg)]
    return Episode(instruction=instruction, steps=jax.tree.map(np.copy, arrays), scene=to_named(scene))


def scene_of(episode: Episode) -> Scene:
    return from_named(Scene, episode.scene)


def film_episodes(
    simulator: Simulator, episodes: Sequence[Episode], develop: Callable[[np.ndarray], Result]
) -> Iterator[Result]:
    """Draws every step of every episode in turn. See `Renderer.film`."""

    def prop_poses(episode: Episode) -> np.ndarray:
        return pad_rows(episode.steps["prop_poses"].swapaxes(0, 1), simulator.capacity.props, "edge").swapaxes(0, 1)

    joints = np.concatenate([episode.steps["joints"] for episode in episodes])
    configurations = Configuration(joints, np.concatenate(list(map(prop_poses, episodes))))
    scene_of_shot = np.repeat(np.arange(len(episodes)), list(map(len, episodes)))
    return simulator.renderer.film(
        simulator.batch(list(map(scene_of, episodes))), scene_of_shot, configurations, develop
    )
