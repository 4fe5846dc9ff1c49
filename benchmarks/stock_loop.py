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
from mbjax.sim import poses
from mbjax.sim.assets.things import Thing
from mbjax.sim.physics.contacts import prop_name
from mbjax.sim.reference import makers
from mbjax.sim.reference.spec import add_contacts, add_looks, add_thing
from mbjax.sim.robots.robot import LOOKS_GROUP, Robot
from mbjax.sim.scenes.scene import TARGET, Scene
from mbjax.sim.simulator import SimConfig, Simulator

STEP_S = 0.002
SAME_END_M = 0.05


class Work(NamedTuple):
    scene: Scene
    servo_targets: np.ndarray
    end: np.ndarray  # Where mbjax left the target.


class Share(NamedTuple):
    """One process's work."""

    config: SimConfig
    jpeg: JpegConfig | None  # None draws nothing.
    episodes: list[Work]
    out: pathlib.Path


def run_share(share: Share) -> tuple[int, float]:
    """Returns how many episodes left their target where mbjax did, and the seconds that all took."""
    robot, began = Simulator(share.config).robot, time.perf_counter()
    alike = sum(_run_episode(share, robot, *work) for work in share.episodes)
    return alike, time.perf_counter() - began


def _scene_spec(robot: Robot, scene: Scene, looks: bool) -> mujoco.MjSpec:
    spec = makers.unchanged(robot).spec
    for geom in [geom for geom in spec.geoms if geom.group == LOOKS_GROUP]:
        spec.delete(geom)
    links = spec.bodies[1:]
    add_contacts(spec, scene, robot.hands)
    if looks:
        add_looks(spec, scene, {i: (link.name, poses.upright()) for i, link in enumerate(links)})
        for link, asset in robot.looks.items():
            add_thing(spec, links[link], Thing(asset, poses.upright(), scene.robot_material), -1)
    return spec


def _run_episode(share: Share, robot: Robot, scene: Scene, targets: np.ndarray, end: np.ndarray) -> bool:
    config, cameras = share.config, share.config.cameras
    spec = _scene_spec(robot, scene, looks=bool(share.jpeg))
    spec.option.timestep = STEP_S
    spec.visual.global_.offwidth, spec.visual.global_.offheight = cameras.width, cameras.height
    spec.visual.quality.shadowsize, spec.visual.quality.offsamples = config.render.shadow_side, 0
    model = spec.compile()
    data = mujoco.MjData(model)
    data.qpos[: robot.model.njnt] = scene.setup.joints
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
    return bool(np.linalg.norm(data.body(prop_name(TARGET)).xpos - end) < SAME_END_M)
