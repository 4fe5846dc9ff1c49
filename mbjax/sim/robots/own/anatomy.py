"""Finds the named parts in a user's model, and refuses what is no usable arm."""

import functools

import mujoco
import numpy as np
from jaxtyping import Float, Int

from mbjax.core.config import suggest
from mbjax.core.errors import InputError
from mbjax.sim import poses
from mbjax.sim.robots.own.config import RobotConfig

Joint = mujoco.mjtJoint
LENGTH_M = (0.3, 3.0)
MAX_TILT_DEG, MAX_LEAN_DEG = 30, 2  # Of the hand at home, and of the first joint's axis.
ENDLESS_RAD = (-2 * np.pi, 2 * np.pi)
APART = -1


class Anatomy:
    """Link 0 is the base, and link i is all that turns with the first i joints. Poses are in the model's world."""

    def __init__(self, model: mujoco.MjModel, config: RobotConfig) -> None:
        self.model, self.config, self.home = model, config, np.array(config.home_rad)
        self.joints = np.array([self.find("joint", name) for name in config.joints], int)
        self.drivers = np.array([self.find("joint", name) for name in config.gripper], int)
        self._check_chain()
        self._check_other_joints()
        self._check_home()

    def find(self, kind: str, name: str) -> int:
        if name not in (names := self._names(kind)):
            known = list(filter(None, names))
            raise InputError(f"It has no {kind} {name!r}. {suggest(name, known) if known else 'It names none.'}")
        return names.index(name)

    def posed(self, arm_rad: Float[np.ndarray, " dof"] | float) -> mujoco.MjData:
        data = mujoco.MjData(self.model)
        data.qpos[self.joints] = arm_rad  # With only hinges and slides, a joint's number is also its address.
        mujoco.mj_forward(self.model, data)
        return data

    def frame(self, name: str, data: mujoco.MjData) -> tuple[int, poses.Pose]:
        """The body and the pose of a site, or else of a body."""
        if name and name in self._names("site"):
            site = data.site(name)
            return self.model.site_bodyid[site.id], poses.from_matrix(site.xpos, site.xmat)
        if name and name in self._names("body"):
            return data.body(name).id, np.append(data.body(name).xpos, data.body(name).xquat)
        known = list(filter(None, self._names("site") + self._names("body")))
        raise InputError(f"It has no site or body {name!r}. {suggest(name, known)}")

    def tool(self, data: mujoco.MjData) -> poses.Pose:
        offset = poses.turned(self.config.tool_pos_m, np.radians(self.config.tool_turn_deg))
        return poses.compose(self.frame(self.config.tool, data)[1], offset)

    @functools.cached_property
    def links(self) -> Int[np.ndarray, " body"]:
        """`APART` for what is no part of the robot, such as a floor."""
        model, links = self.model, np.full(self.model.nbody, APART)
        links[model.body_rootid[model.jnt_bodyid[self.joints[0]]]] = 0
        for body in range(1, model.nbody):
            own = np.flatnonzero(model.jnt_bodyid[self.joints] == body) + 1
            links[body] = max(links[body], links[model.body_parentid[body]], *own)
        return links

    @functools.cached_property
    def limits(self) -> Float[np.ndarray, "dof 2"]:
        return np.where(self.model.jnt_limited[self.joints, None], self.model.jnt_range[self.joints], ENDLESS_RAD)

    def force_limit(self, joint: int) -> float:
        """The least that the joint or an actuator on it states. Infinite if none does."""
        model, bounds = self.model, [np.inf]
        if model.jnt_actfrclimited[joint]:
            bounds.append(np.abs(model.jnt_actfrcrange[joint]).min())
        for actuator in map(model.actuator, range(model.nu)):
            if actuator.trntype.item() == mujoco.mjtTrn.mjTRN_JOINT and actuator.trnid[0] == joint:
                if actuator.forcelimited.item():
                    bounds.append(np.abs(actuator.forcerange * actuator.gear[0]).min())
                if actuator.ctrllimited.item() and not actuator.biasprm.any():  # A motor.
                    bounds.append(np.abs(actuator.ctrlrange * actuator.gainprm[0] * actuator.gear[0]).min())
        return min(filter(None, bounds))  # URDF exporters write 0 for an effort that they do not know.

    def _names(self, kind: str) -> list[str]:
        model = self.model
        count = {"joint": model.njnt, "site": model.nsite, "body": model.nbody, "camera": model.ncam}[kind]
        return [getattr(model, kind)(i).name for i in range(count)]

    def _check_chain(self) -> None:
        model, names = self.model, self.config.joints
        if len(names) not in (6, 7):
            raise InputError(f"An arm needs 6 or 7 joints, and `joints` lists {len(names)}.")
        for joint, name in zip(self.joints, names, strict=True):
            if model.jnt_type[joint] != Joint.mjJNT_HINGE:
                raise InputError(f"The joint {name!r} is not a hinge, as all of an arm's must be.")
        for i, (inner, outer) in enumerate(zip(self.joints, self.joints[1:], strict=False)):
            body = model.jnt_bodyid[outer]
            while body > model.jnt_bodyid[inner]:
                body = model.body_parentid[body]
            if outer <= inner or body != model.jnt_bodyid[inner]:
                raise InputError(f"The joint {names[i + 1]!r} does not follow {names[i]!r}. List them from the base.")

    def _check_other_joints(self) -> None:
        model, last = self.model, len(self.joints)
        for joint in sorted(set(range(model.njnt)) - set(self.joints)):
            body, kind = model.jnt_bodyid[joint], Joint(model.jnt_type[joint])
            name = repr(model.joint(joint).name) if model.joint(joint).name else f"of {model.body(body).name!r}"
            if kind in (Joint.mjJNT_FREE, Joint.mjJNT_BALL):
                raise InputError(f"The joint {name} is a {kind.name[6:].lower()} joint. Remove it.")
            in_hand = self.links[body] == last and body != model.jnt_bodyid[self.joints[-1]]
            if not (in_hand and len(self.drivers)):
                raise InputError(f"The joint {name} moves, but is in neither `joints` nor the gripper. List or fix it.")
        for joint, name in zip(self.drivers, self.config.gripper, strict=True):
            if joint in self.joints or not model.jnt_limited[joint]:
                raise InputError(f"The gripper's joint {name!r} must have limits, and not be one of the arm's.")
        if model.body_weldid[self.frame(self.config.tool, self.posed(0))[0]] != model.jnt_bodyid[self.joints[-1]]:
            raise InputError(f"The tool {self.config.tool!r} is not fixed to the link of {self.config.joints[-1]!r}.")

    def _check_home(self) -> None:
        names = self.config.joints
        if len(self.home) != len(names):
            raise InputError(f"`home_rad` has {len(self.home)} values for {len(names)} joints.")
        for name, value, (low, high) in zip(names, self.home, self.limits, strict=True):
            if not low <= value <= high:
                raise InputError(f"`home_rad` puts {name!r} at {value:g}, outside its limits, {low:g} to {high:g} rad.")
        data = self.posed(self.home)
        tool = self.tool(data)
        length_m = np.linalg.norm(np.diff([*data.xanchor[self.joints], tool[:3]], axis=0), axis=1).sum()
        if not LENGTH_M[0] < length_m < LENGTH_M[1]:
            raise InputError(
                f"The arm is {length_m:.4g} m long, and must be {LENGTH_M[0]} to {LENGTH_M[1]} m. "
                "Lengths are in meters, not millimeters."
            )
        if abs(data.xaxis[self.joints[0], 2]) < np.cos(np.radians(MAX_LEAN_DEG)):
            raise InputError(f"The axis of {names[0]!r} is not vertical. The arm must stand upright, along z.")
        if (tilt_deg := np.degrees(np.arccos(np.clip(-poses.axes(tool)[2, 2], -1, 1)))) > MAX_TILT_DEG:
            raise InputError(
                f"At home, the z axis of the tool {self.config.tool!r} is {tilt_deg:.0f} degrees from pointing down, "
                f"and may be {MAX_TILT_DEG}. Change `home_rad` or `tool_turn_deg`."
            )
