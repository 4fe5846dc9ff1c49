"""Between the simulator's types and the named arrays in which episodes are stored."""

from typing import Any

import numpy as np

from mbjax.core.episode import Episode
from mbjax.sim.records import Steps
from mbjax.sim.scenes.scene import Configuration, Scene
from mbjax.sim.scenes.storage import scene_arrays


def to_episode(instruction: str, notes: dict[str, Any], scene: Scene, steps: Steps) -> Episode:
    """The steps lose their padding props and their last row, which has no action."""
    arrays = {name: rows[:-1] for name, rows in steps.items()}
    arrays["prop_poses"] = arrays["prop_poses"][:, : len(scene.props)]
    return Episode(instruction=instruction, steps=arrays, scene=scene_arrays(scene), notes=notes)


def observed(scene: Scene, steps: Steps) -> Configuration:
    """What the cameras show at each step."""
    rows = np.maximum(np.arange(len(steps["joints"])) - scene.setup.observation_delay, 0)
    return Configuration(steps["joints"][rows], steps["prop_poses"][rows])
