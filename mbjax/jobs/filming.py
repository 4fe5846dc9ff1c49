"""Draws recorded episodes again for people to watch, whatever size the policy saw."""

import dataclasses
from collections.abc import Iterator

import numpy as np
from jaxtyping import UInt8

from mbjax.core.arrays import take
from mbjax.sim.episodes import observed
from mbjax.sim.records import Steps
from mbjax.sim.render.renderer import RenderConfig
from mbjax.sim.scenes.scene import Scene
from mbjax.sim.simulator import SimConfig, Simulator

HEIGHT = 240


class Studio:
    def __init__(self, config: SimConfig) -> None:
        cameras = config.cameras
        width = min(max(HEIGHT * cameras.width // cameras.height, HEIGHT // 2), 4 * HEIGHT)
        render = dataclasses.replace(config.render, shadow_side=RenderConfig().shadow_side)
        cameras = dataclasses.replace(cameras, width=width, height=HEIGHT)
        self._filmer = Simulator(dataclasses.replace(config, cameras=cameras, render=render)).filmer

    def film(
        self, scene: Scene, steps: Steps, rows: slice = np.s_[:]
    ) -> Iterator[UInt8[np.ndarray, "camera height width 3"]]:
        """The frames are drawn as they are read."""
        takes = [(self._filmer.build_set(scene), take(observed(scene, steps), rows))]
        yield from self._filmer.film(takes, lambda shot: shot[..., :3])
