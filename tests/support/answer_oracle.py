"""Answers a question set again with stock MuJoCo: its kinematics for every pose, and a ray for every pixel."""

import collections
import functools
import re

import mujoco
import numpy as np

import mbjax
from mbjax.jobs.simulators import drawing_simulator
from mbjax.sim import poses
from mbjax.sim.assets.catalog import CATEGORIES, build_item
from mbjax.sim.reference.spec import add_contacts, add_looks
from mbjax.sim.robots.robot import LOOKS_GROUP
from mbjax.sim.scenes.arrangement import Split
from mbjax.sim.scenes.storage import SceneReader

SUBJECT = re.compile(r"(?:Is|Where is|Find) the (?:target )?(.+?)(?: in front view\?|\?| <loc.*)$")


class World:
    """One episode's scene, posed at one step at a time."""

    def __init__(self, robot, cameras, episode, scene):
        self.robot, self.cameras, self.episode, self.scene = robot, cameras, episode, scene
        spec = robot.spec()
        mounts = {link: (body.name, poses.upright()) for link, body in enumerate(spec.bodies[1:])}
        for geom in spec.geoms:
            geom.userdata = [-1]
        add_contacts(spec, scene, robot.hands)
        add_looks(spec, scene, mounts)
        for slot in range(len(scene.props)):
            spec.delete(spec.body(f"prop{slot}").first_joint())
            spec.body(f"prop{slot}").mocap = True
        self.model = spec.compile()
        self.data = mujoco.MjData(self.model)

    def pose(self, step):
        self.data.qpos, props = self.episode.steps["joints"][step], self.episode.steps["prop_poses"][step]
        self.data.mocap_pos, self.data.mocap_quat = props[:, :3], props[:, 3:]
        mujoco.mj_kinematics(self.model, self.data)
        mujoco.mj_camlight(self.model, self.data)
        base = self.data.body(1 + self.robot.mobile)
        self.origin, self.axes, self.hits = (
            base.xpos.copy(),
            base.xmat.reshape(3, 3).copy(),
            functools.cache(self._cast),
        )

    def _cast(self, number):
        """The thing that each pixel of the real camera shows, and where."""
        own, camera = self.cameras[number], self.data.camera(f"camera{number}")
        (width, height), fov_rad = own.seen_size, np.radians(self.model.camera(f"camera{number}").fovy[0])
        x, y = np.meshgrid(np.arange(width) - (width - 1) / 2, (height - 1) / 2 - np.arange(height))
        stretch = own.lens.stretch(np.hypot(x, y), own.height) if own.lens else 1
        rays = np.stack([x * stretch, y * stretch, 0 * x - own.height / 2 / np.tan(fov_rad / 2)], -1).reshape(-1, 3)
        rays = rays @ camera.xmat.reshape(3, 3).T
        rays /= np.linalg.norm(rays, axis=1, keepdims=True)
        geoms, lengths, group = (
            np.empty(len(rays), np.int32),
            np.empty(len(rays)),
            np.eye(6, dtype=np.uint8)[LOOKS_GROUP],
        )
        arguments = camera.xpos, rays.ravel(), group, True, -1, geoms, lengths, None, len(rays), mujoco.mjMAXVAL
        mujoco.mj_multiRay(self.model, self.data, *arguments)
        things = np.where(geoms >= 0, self.model.geom_user[geoms, 0], -1)
        return things.reshape(height, width), (camera.xpos + rays * lengths[:, None]).reshape(height, width, 3)

    def find(self, name):
        """The numbers of the things that have this name."""
        scene, notes = self.scene, self.episode.notes
        named = [slot for slot, phrases in enumerate(notes["phrases"].values()) if name in dict(phrases)]
        props = [slot for slot, category in enumerate(notes["categories"]) if category == name]
        variants = [build_item(name, variant) for variant in Split.TRAIN.variants] if name in CATEGORIES else []
        decor = enumerate(scene.decor, len(scene.props) + len(scene.fixtures))
        clutter = [number for number, thing in decor if thing.asset.digest in {own.asset.digest for own in variants}]
        return named or props + clutter

    def sink(self):
        """The pose and half size of its basin. In `mug_to_sink` it is the second role."""
        return self.scene.goals.roles.pose[1].astype(float), self.scene.goals.roles.half_m[1]

    def box(self, name, camera):
        """In pixels."""
        things, points = self.hits(camera)
        if name == "sink":
            (pose, half_m), axes, props = self.sink(), np.empty(9), len(self.scene.props)
            mujoco.mju_quat2Mat(axes, pose[3:])
            inside = (np.abs((points - pose[:3]) @ axes.reshape(3, 3)) < half_m + 0.015).all(-1)
            mask = inside & (things >= props) & (things < props + len(self.scene.fixtures))
        else:
            mask = np.isin(things, self.find(name))
        y, x = np.nonzero(mask)
        return np.array([y.min(), x.min(), y.max() + 1, x.max() + 1]) if len(x) else None

    def offset(self, name):
        if name == "sink":
            return (self.sink()[0][:3] - self.origin) @ self.axes
        (number,) = self.find(name)
        looks = (self.model.geom_user[:, 0] == number) & (self.model.geom_group == LOOKS_GROUP)
        body, point = self.data.body(self.model.geom_bodyid[looks][0]), np.zeros(3)
        if number < len(self.scene.handles):
            corners = self.scene.handles[number].asset.mesh.corners
            point = (corners.min((0, 1)) + corners.max((0, 1))) / 2
        return (body.xpos + body.xmat.reshape(3, 3) @ point - self.origin) @ self.axes


def disagreements(dataset, questions, episodes):
    """For each kind of value, how far each stored one is from MuJoCo's. A wrong yes or no counts as 1."""
    dataset, questions, found = mbjax.Dataset(dataset), mbjax.Questions(questions), collections.defaultdict(list)
    robot, read, pairs = drawing_simulator(dataset).robot, SceneReader(dataset.asset), list(questions)
    for number in episodes:
        episode = dataset[number]
        world = World(robot, questions.embodiment.cameras, episode, read(episode.scene))
        for step in sorted({pair.step for pair in pairs if pair.episode == number}):
            world.pose(max(step - world.scene.setup.observation_delay, 0))
            for pair in (pair for pair in pairs if (pair.episode, pair.step) == (number, step)):
                for kind, gap in _compare(world, pair):
                    found[kind].append(gap)
    return {kind: np.array(gaps, float) for kind, gaps in found.items()}


def _compare(world, pair):
    name, steps, names = (SUBJECT.match(pair.question) or "  ")[1], world.episode.steps, [c.name for c in world.cameras]
    numbers = np.array(re.findall(r"-?\d+\.\d\d", pair.answer), float)
    front = next(number for number, camera in enumerate(names) if "wrist" not in camera)
    arm = "right" in pair.question
    if pair.family == "detection":
        yield from _compare_box(world, name, front, pair.answer)
    elif pair.family == "cross_view":
        yield from _compare_box(world, name, front, pair.question)
        for side, text in re.findall(r"(\w+) (\S+)", pair.answer):
            yield from _compare_box(world, name, next(i for i, own in enumerate(names) if side in own), text)
    elif pair.family == "position":
        yield "position_m", np.abs(numbers - world.offset(name)).max()
    elif pair.family == "gripper":
        fingers = [world.data.joint(finger).qpos[0] for finger in world.robot.arms[arm].fingers]
        yield "closed", (max(fingers) > 0.002) != (pair.answer == "yes")
    elif pair.family == "reachability":
        if "base_goal" in steps:
            x, y, yaw = steps["base_goal"][steps["subtask"] == steps["subtask"][pair.step]][-1]
        else:
            x, y, _, w, _, _, z = steps["base_pose"][pair.step + np.argmax(steps["phase"][pair.step :] == 4) - 1]
            yaw = 2 * np.arctan2(z, w)
        ahead = np.array([np.cos(yaw), np.sin(yaw), 0]) @ world.axes
        move = np.append(((x, y, 0) - world.origin) @ world.axes[:, :2], np.arctan2(ahead[1], ahead[0]))
        yield "near", (np.hypot(*move[:2]) <= 0.02 and abs(move[2]) <= 0.1) != (pair.answer == "yes")
        yield from [("base_move", np.abs(numbers - move).max())] if len(numbers) else ()
    elif pair.family == "graspability":
        grasp = steps["grasp_pose"][pair.step + np.argmax(steps["phase"][pair.step :] == 4) - 1].astype(float)
        tool, goal, turn = world.data.site(world.robot.arms[arm].tool), np.empty(9), np.empty(4)
        mujoco.mju_quat2Mat(goal, grasp[3:])
        mujoco.mju_mat2Quat(turn, (world.axes.T @ goal.reshape(3, 3) @ tool.xmat.reshape(3, 3).T @ world.axes).ravel())
        move = np.append((grasp[:3] - tool.xpos) @ world.axes, turn * np.sign(turn[0]))
        yield "near", (np.linalg.norm(move[:3]) <= 0.02 and move[3] >= np.cos(0.05)) != (pair.answer == "yes")
        yield from [("gripper_move", np.abs(numbers - move).max())] if len(numbers) else ()


def _compare_box(world, name, camera, text):
    box, stored = world.box(name, camera), np.array(re.findall(r"<loc(\d{4})>", text), int)
    yield "seen", (box is None) != (not len(stored))
    if box is not None and len(stored):
        yield "box_px", np.abs(np.round(stored / 1023 * np.tile(world.cameras[camera].seen_size[::-1], 2)) - box).max()
