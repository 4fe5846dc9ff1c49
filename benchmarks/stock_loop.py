"""The usual way to generate data with MuJoCo: compile each scene, step at 2 ms, and draw with `mujoco.Renderer`.

It is handed mbjax's scenes and actions, so drawing scenes and planning cost it nothing. It also gets mbjax's light
robot, the same shadow map size and no multisampling, all of which make it faster than MuJoCo's defaults would.
"""

import contextlib
import pathlib
import time
from typing import NamedTuple

import mujoco
import numpy as np

from mbjax.core.images import JpegConfig, encode_jpeg
from mbjax.sim.assets.bank import Bank
from mbjax.sim.robots.robot import ROBOTS
from mbjax.sim.scenes.scene import TARGET, Scene
from mbjax.sim.simulator import SimConfig
from mbjax.sim.standalone import scene_spec
from mbjax.sim.tasks.task import MIN_LIFT_M

STEP_S = 0.002


class Share(NamedTuple):
    """One process's work."""

    config: SimConfig
    jpeg: JpegConfig | None  # None draws nothing.
    bank: Bank
    episodes: list[tuple[Scene, np.ndarray]]  # Each with its servo targets.
    out: pathlib.Path


def run_share(share: Share) -> tuple[int, float]:
    """Returns how many episodes lifted their target, and the seconds that all took."""
    began = time.perf_counter()
    lifted = sum(_run_episode(share, scene, targets) for scene, targets in share.episodes)
    return lifted, time.perf_counter() - began


def _run_episode(share: Share, scene: Scene, targets: np.ndarray) -> bool:
    config, cameras = share.config, share.config.cameras
    spec = scene_spec(ROBOTS[config.robot], share.bank, scene)
    spec.option.timestep = STEP_S
    spec.visual.global_.offwidth, spec.visual.global_.offheight = cameras.width, cameras.height
    spec.visual.quality.shadowsize, spec.visual.quality.offsamples = config.render.shadow_side, 0
    model = spec.compile()
    data = mujoco.MjData(model)
    data.qpos[: len(scene.joints)] = scene.joints
    with contextlib.ExitStack() as stack:
        file = stack.enter_context(share.out.open("ab"))
        renderer = share.jpeg and stack.enter_context(mujoco.Renderer(model, cameras.height, cameras.width))
        for data.ctrl in targets:
            if renderer:
                mujoco.mj_forward(model, data)
                for camera in range(model.ncam):
                    renderer.update_scene(data, camera)
                    file.write(encode_jpeg(renderer.render(), share.jpeg))
            file.write(data.qpos.tobytes())
            mujoco.mj_step(model, data, round(config.physics.period_s / STEP_S))
    return bool(data.body(f"thing{TARGET}").xpos[2] >= scene.props.pose[TARGET, 2] + MIN_LIFT_M)
