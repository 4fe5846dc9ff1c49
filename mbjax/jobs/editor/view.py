"""A scene in three dimensions on the page, in flat colors, with the grasps that the expert may choose from."""

import functools
from typing import Any

import jax
import numpy as np
import trimesh
import viser
from jaxtyping import Float

from mbjax.sim import poses
from mbjax.sim.assets.meshes import Look
from mbjax.sim.assets.things import Thing
from mbjax.sim.chores.cast import Cast
from mbjax.sim.chores.handling import grasps_of
from mbjax.sim.filming import followed, things_of
from mbjax.sim.robots.kinematics import link_poses
from mbjax.sim.robots.robot import Robot
from mbjax.sim.scenes.scene import Scene

CEILING_M, SHOWN_GRASPS = 2.3, 24
PREFERRED, OTHER = (0, 110, 0), (30, 30, 30)
# A hand's outline in the tool's frame: two fingers, the palm and the wrist.
HAND_M = 0.01 * np.array(
    [[(0, -4, 0), (0, -4, -4)], [(0, 4, 0), (0, 4, -4)], [(0, -4, -4), (0, 4, -4)], [(0, 0, -4), (0, 0, -9)]]
)


class View:
    def __init__(self, server: viser.ViserServer) -> None:
        self._server, self._movers = server, []

    def show(self, robot: Robot, scene: Scene, cast: Cast) -> None:
        self._robot, self._scene, api = robot, scene, self._server.scene
        things, self._follows = things_of(robot, scene), followed(robot, scene)[:-1]
        api.reset()
        still: Any = trimesh.util.concatenate([_shape(thing, thing.pose) for thing in things[len(self._follows) :]])
        still.update_faces(still.triangles[..., 2].min(axis=1) < CEILING_M)
        api.add_mesh_trimesh("/room", still, cast_shadow=False)
        self._movers = [
            api.add_mesh_trimesh(f"/thing{number}", _shape(thing, poses.upright()), cast_shadow=False)
            for number, thing in enumerate(things[: len(self._follows)])
        ]
        for slot, (role, prop) in enumerate(zip(cast.moving, scene.props, strict=False)):
            name = f"/thing{len(self._follows) - len(scene.props) + slot}"
            api.add_label(f"{name}/role", role, position=(0, 0, 0.25))
            if role in cast.objects and len(grasps := grasps_of(prop.asset.colliders)):
                lines, colors = _grasp_lines(prop, grasps, cast.config.objects[role].grasp_tilt_deg)
                api.add_line_segments(f"{name}/grasps", lines, colors, thickness=0.002)
        self.pose(scene.setup.joints, np.array([prop.pose for prop in scene.props]))

    def pose(self, joints: Float[np.ndarray, " joint"], prop_poses: Float[np.ndarray, "prop 7"]) -> None:
        links = poses.compose(self._scene.setup.base_pose, np.asarray(_links(self._robot)(joints)))
        with self._server.atomic():
            for mover, pose in zip(self._movers, np.vstack([links, prop_poses])[self._follows], strict=True):
                mover.position, mover.wxyz = pose[:3], pose[3:]

    def look_at(self, slot: int | None = None) -> None:
        """One prop from close by, or else the whole room from above."""
        middle = np.mean([thing.pose[:3] for thing in self._scene.fixtures], axis=0) * (1, 1, 0)
        target = middle if slot is None else self._scene.props[slot].pose[:3]
        toward = (middle - target)[:2] / max(np.linalg.norm((middle - target)[:2]), 1e-6)
        position = target + (np.array([0, -1.5, 6]) if slot is None else np.append(0.5 * toward, 0.3))
        for camera in (self._server.initial_camera, *(client.camera for client in self._server.get_clients().values())):
            camera.position, camera.look_at = tuple(position), tuple(target)


@functools.cache
def _links(robot: Robot) -> jax.stages.Wrapped:
    return jax.jit(lambda joints: poses.from_se3(link_poses(robot, joints)))


def _shape(thing: Thing, pose: poses.Pose) -> trimesh.Trimesh:
    mesh, material, tints = thing.asset.mesh.moved(pose), thing.material, np.ones((len(Look), 3))
    tints[Look.MATERIAL] = material.color * material.texture.pixels.mean(axis=(0, 1)) / 255
    tints[Look.IMAGE] = thing.asset.image.pixels.mean(axis=(0, 1)) / 255
    colors = (255 * (mesh.color * tints[mesh.look]).clip(0, 1) ** 2.2).astype(np.uint8)  # glTF's are linear.
    corners, faces = mesh.corners.reshape(-1, 3), np.arange(3 * len(colors)).reshape(-1, 3)
    return trimesh.Trimesh(corners, faces, vertex_colors=colors.repeat(3, axis=0), process=False)


def _grasp_lines(prop: Thing, grasps: poses.Pose, tilt_deg: tuple[float, float]) -> tuple[np.ndarray, np.ndarray]:
    grasps = grasps[np.random.default_rng(0).permutation(len(grasps))[:SHOWN_GRASPS]]
    down = -poses.axes(poses.compose(prop.pose, grasps))[:, 2, 2]
    tilts_deg = np.degrees(np.arcsin(down.clip(-1, 1))).round()
    colors = np.where((tilts_deg == tilts_deg.clip(*tilt_deg))[:, None], PREFERRED, OTHER).astype(np.uint8)
    lines = poses.apply(grasps[:, None, None], HAND_M)
    return lines.reshape(-1, 2, 3), np.broadcast_to(colors[:, None, None], lines.shape).reshape(-1, 2, 3)
