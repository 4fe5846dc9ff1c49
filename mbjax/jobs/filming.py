"""Draws recorded episodes again for people to watch, whatever size the policy saw."""

import dataclasses
from collections.abc import Iterator, Sequence

import numpy as np
from jaxtyping import UInt8

from mbjax.core.episode import Episode
from mbjax.sim.episodes import film_episodes
from mbjax.sim.render.renderer import RenderConfig
from mbjax.sim.simulator import Simulator

HEIGHT = 240


def film_clips(
    simulator: Simulator, episodes: Sequence[Episode]
) -> Iterator[Iterator[UInt8[np.ndarray, "height width 3"]]]:
    """For each episode, its frames with the cameras side by side. They are drawn as they are read."""
    config, cameras = simulator.config, simulator.config.cameras
    width = min(max(HEIGHT * cameras.width // cameras.height, HEIGHT // 2), 4 * HEIGHT)
    render = dataclasses.replace(config.render, shadow_side=RenderConfig().shadow_side)
    config = dataclasses.replace(
        config, cameras=dataclasses.replace(cameras, width=width, height=HEIGHT), render=render
    )
    studio = Simulator(config, simulator.bank, simulator.capacity)
    for episode in episodes:
        yield film_episodes(studio, [episode], lambda frames: np.hstack([*frames[..., :3]]))
