"""The same scenes, rollout and rules as the fast path, on the reference physics and renderer."""

import copy
from collections.abc import Sequence

import jax
import numpy as np
from jaxtyping import Int

from mbjax.core.threads import usable_cores
from mbjax.sim.reference.opengl import Screen
from mbjax.sim.reference.physics import ReferencePhysics, World
from mbjax.sim.rollout import Glance
from mbjax.sim.scenes.scene import Scene
from mbjax.sim.simulator import SimConfig, Simulator, Viewer
from mbjax.sim.tasks.phrases import Scorer


class ReferenceSimulator(Simulator):
    """Without `looks` it has no meshes to compile and needs no OpenGL."""

    def __init__(self, config: SimConfig, scorer: Scorer | None = None, looks: bool = False) -> None:
        super().__init__(config, scorer)
        self.physics = ReferencePhysics(self.robot, config.physics, looks)

    @property
    def block_size(self) -> int:
        return 4 * usable_cores()  # With looks, each world holds a shadow map of 64 MB.

    @property
    def devices(self) -> list[jax.Device]:
        return super().devices[:1]  # An OpenGL context belongs to one thread.

    def viewer(self, scenes: Sequence[Scene]) -> Viewer:
        cameras, screens = self.config.cameras, {}

        def view(glance: Glance, worlds: Int[np.ndarray, " world"]) -> np.ndarray:
            return np.stack([draw(i, glance.worlds[i]) for i in worlds])

        def draw(number: int, world: World) -> np.ndarray:
            if number not in screens:
                screens[number] = Screen(world.model, cameras.width, cameras.height), copy.copy(world.data)
            screen, shown = screens[number]
            shown.qpos = world.history[0]
            return screen.draw(shown)

        return view
