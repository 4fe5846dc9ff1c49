"""Checks a robot's moves for reach and for collisions, before it makes them."""

import functools
import itertools
import math
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float
from scipy.spatial.distance import cdist

from mbjax.core.arrays import pad_rows
from mbjax.core.numeric import floats
from mbjax.sim import poses
from mbjax.sim.assets.colliders import Colliders
from mbjax.sim.chores.motion import Move, follow
from mbjax.sim.chores.planar import Base, blend_bases, blend_poses, on_floor, wrapped
from mbjax.sim.chores.surroundings import Surroundings
from mbjax.sim.poses import Pose
from mbjax.sim.robots.robot import BASE_JOINTS, COLLIDER_GROUP, Joints
from mbjax.sim.robots.tool_control import ToolRobot

LANES, KNOTS = 64, 8  # The one shape that is compiled.
SHARES = np.linspace(0, 1, KNOTS + 1)[1:]
STRIDE_M, SPACING_M = 0.04, 0.036  # Between the poses of the base that are checked, and the points on a hand.
BODY_MARGIN_M, HAND_MARGIN_M, LOAD_MARGIN_M, SELF_MARGIN_M = 0.008, 0.003, 0.012, -0.005
DIRECTIONS = np.array([way for way in itertools.product((-1, 0, 1), repeat=3) if any(way)])
CORNERS = DIRECTIONS[DIRECTIONS.all(1)]

Loads = Mapping[int, Float[np.ndarray, "point 3"]]  # By arm, in its tool's frame.


class Posture(NamedTuple):
    base: Base
    tools: Float[np.ndarray, "arm 7"]  # In the base's frame.
    joints: Joints  # With the base's at 0.


class Body:
    def __init__(self, robot: ToolRobot) -> None:
        self.robot, self.chains = robot, robot.arm_chains
        self.limbs = np.stack([chain.link > 0 for chain in robot.arm_chains])  # The spheres that each arm moves.
        self.bare = ~robot.in_hand.any(0)  # A hand's probe is more exact than its spheres.
        self.home = self.posture(np.zeros(3), robot.vector(robot.home))
        self.hand = self._hand_points()  # Points on the open hand, in the tool's frame.
        self.trunk = robot.posed(self.home.joints).outline[~self.limbs.any(0)], robot.outline.radius[~self.limbs.any(0)]

    def posture(self, base: Base, joints: Joints) -> Posture:
        joints = np.append(np.zeros(BASE_JOINTS), joints[BASE_JOINTS:])
        links, sites = self.robot.posed(joints).links, [self.robot.model.site(arm.tool) for arm in self.robot.arms]
        tools = [poses.compose(links[site.bodyid.item() - 1], np.append(site.pos, site.quat)) for site in sites]
        return Posture(base, np.array(tools), joints)

    def reach(
        self, start: Posture, moves: Sequence[Move], count: int
    ) -> tuple[Float[np.ndarray, "option move knot joint"], Bool[np.ndarray, " option"]]:
        """The joints along up to `LANES` options of the moves, and which of those the arms can follow."""
        paths, able = np.zeros((count, len(moves), KNOTS, len(start.joints))), np.ones(count, bool)
        tools, joints = np.repeat(start.tools[:, None], count, axis=1), np.tile(start.joints, (count, 1))
        for path, move in zip(paths.swapaxes(0, 1), moves, strict=True):
            path[:] = joints[:, None]
            for arm, goal in move.tools.items() if able.any() else ():
                own, knots = self.robot.arm_joints[arm], blend_poses(tools[arm], goal, SHARES).swapaxes(0, 1)
                knots, begin = (floats(pad_rows(rows, LANES, "edge")) for rows in (knots, joints[:, own]))
                solved, reached = map(np.asarray, follow(self.chains[arm], knots.swapaxes(0, 1), begin))
                path[..., own], tools[arm] = solved.swapaxes(0, 1)[:count], goal
                able &= reached[:count]
            joints = path[:, -1]
        return paths, able

    def sift(
        self, around: Surroundings, start: Posture, moves: Sequence[Move], loads: Loads, without: Collection[int]
    ) -> Bool[np.ndarray, " option"]:
        """A quick test of many options at once: whether the hands and their loads keep out of things at a few poses."""
        bases, tools, clear = start.base, dict(enumerate(start.tools)), np.ones(len(start.base), bool)
        for move in moves:
            bases = bases if move.base is None else move.base
            for arm in move.tools if move.base is None else tools:
                shares = np.array([1 / 3, 2 / 3, 1] if move.base is None else [1])
                way = blend_poses(tools[arm], move.tools.get(arm, tools[arm]), shares)
                way = np.broadcast_to(way.reshape(len(shares), -1, 7), (len(shares), len(clear), 7))[:, clear]
                local = _carried(way, np.vstack([self.hand, loads.get(arm, np.zeros((0, 3)))]))
                room_m = around.room_m(_carried(on_floor(bases[clear]), local), 0, (*without, *move.touching))
                own_m = (cdist(local[-1].reshape(-1, 3), self.trunk[0]) - self.trunk[1]).reshape(clear.sum(), -1)
                clear[clear] = (room_m.min(0) > -0.002) & ((own_m.min(1) > SELF_MARGIN_M) | (arm not in move.tools))
                if not clear.any():
                    return clear
            tools |= move.tools
        return clear

    def fits(self, around: Surroundings, bases: Float[np.ndarray, "option 3"]) -> Bool[np.ndarray, " option"]:
        """Whether all but the arms is clear."""
        return around.room_m(_carried(on_floor(bases), self.trunk[0]), self.trunk[1]) > BODY_MARGIN_M

    def stands(self, around: Surroundings, postures: Posture, without: Collection[int]) -> Bool[np.ndarray, " option"]:
        """Whether the whole robot is clear, at each of many poses of its base."""
        spheres = _carried(on_floor(postures.base), self.robot.posed(postures.joints).outline)
        return around.room_m(spheres, self.robot.outline.radius, without) > 0

    def is_clear(
        self, around: Surroundings, start: Posture, move: Move, path: np.ndarray, loads: Loads, without: Collection[int]
    ) -> bool:
        """Of one option of one move, whose joints are `path`. What starts within a margin may stay so near."""
        end = start.base if move.base is None else move.base
        travel_m = np.linalg.norm((end - start.base)[:2]) + abs(wrapped(end[2] - start.base[2]))
        if not travel_m and not move.tools:
            return True
        # Between two knots, hands are checked every centimeter or two.
        reach_m = max((math.dist(goal[:3], start.tools[arm, :3]) for arm, goal in move.tools.items()), default=0)
        between = 1 + int(reach_m / KNOTS / (STRIDE_M / 2))
        shares = np.linspace(0, 1, 1 + (KNOTS * between if move.tools else math.ceil(travel_m / STRIDE_M)))
        floor, without = on_floor(blend_bases(start.base, end, shares)), (*without, *move.touching)
        moving = shares if move.tools else np.zeros(1)
        ways = [blend_poses(tool, move.tools.get(arm, tool), moving) for arm, tool in enumerate(start.tools)]
        hands, held = [_carried(way, self.hand) for way in ways], {i: _carried(ways[i], loads[i]) for i in loads}
        for arm in range(len(ways)) if travel_m else move.tools:
            for points in (hands[arm], *([held[arm]] if arm in held else ())):
                if not _keeps(around.room_m(_carried(floor, points), without=without), HAND_MARGIN_M):
                    return False
        spheres = np.array([self.robot.posed(row).outline for row in [start.joints, *(path if move.tools else ())]])
        radius_m = self.robot.outline.radius
        room_m = around.room_m(_carried(floor[::between], spheres[:, self.bare]), radius_m[self.bare], without)
        if not _keeps(room_m, BODY_MARGIN_M):
            return False
        # The robot against itself: hands and loads against all but their own arms, and the loads against each other.
        pairs = [(hands[arm], ~self.limbs[arm], SELF_MARGIN_M) for arm in move.tools]
        pairs += [(held[arm], ~self.limbs[arm], LOAD_MARGIN_M) for arm in held if move.tools]
        gaps = [
            (_gaps_m(points[::between], spheres[:, own], radius_m[own]), margin_m) for points, own, margin_m in pairs
        ]
        gaps += [(_gaps_m(held[0], held[1], 0.0), 2 * LOAD_MARGIN_M)] if len(held) > 1 and move.tools else []
        return all(itertools.starmap(_keeps, gaps))

    def radius_m(self, posture: Posture, loads: Loads) -> float:
        """Of the disc in which it turns on the spot."""
        spheres_m = np.linalg.norm(self.robot.posed(posture.joints).outline[:, :2], axis=1) + self.robot.outline.radius
        held = [np.linalg.norm(_carried(posture.tools[arm], own)[:, :2], axis=1) for arm, own in loads.items()]
        return np.concatenate([spheres_m, *held]).max()

    def _hand_points(self) -> Float[np.ndarray, "point 3"]:
        """Along the edges of its colliders, and those of its probe that are not near one of these."""
        model, links = self.robot.model, self.robot.posed(self.home.joints).links
        bodies, hand = model.geom_bodyid, model.body(self.robot.hands[0]).id
        own = ((bodies == hand) | (model.body_parentid[bodies] == hand)) & (model.geom_group == COLLIDER_GROUP)
        places = poses.compose(links[bodies[own] - 1], np.hstack([model.geom_pos, model.geom_quat])[own])
        places, points = poses.compose(poses.invert(self.home.tools[0]), places), []
        halves, _ = Colliders(model.geom_type[own], model.geom_size[own], places).rounded_boxes()
        for place, half in zip(places, halves, strict=True):
            grid = np.array([*itertools.product(*(np.linspace(-1, 1, 2 + int(2 * side / SPACING_M)) for side in half))])
            points.append(_carried(place, half * grid[(np.abs(grid) == 1).sum(1) > 1]))
        edges, probe = np.vstack(points), self.robot.hand_probe
        return np.vstack([edges, probe[cdist(probe, edges).min(1) > SPACING_M / 2]])


body_of = functools.cache(Body)


def hull(colliders: Colliders) -> Float[np.ndarray, "point 3"]:
    """Their outermost points in some directions."""
    half, radius = colliders.rounded_boxes()
    corners = _carried(colliders.pose, half[:, None] * CORNERS)
    ways = DIRECTIONS / np.linalg.norm(DIRECTIONS, axis=1, keepdims=True)
    points = (corners[:, :, None] + radius[:, None, None, None] * ways).reshape(-1, *ways.shape)
    return points[(points * ways).sum(-1).argmax(0), np.arange(len(ways))]


def _keeps(room_m: Float[np.ndarray, " pose"], margin_m: float) -> bool:
    return room_m.min() >= min(margin_m, room_m[0] - 0.002)


def _gaps_m(points: np.ndarray, centers: np.ndarray, radius_m: np.ndarray | float) -> Float[np.ndarray, " pose"]:
    return (np.array(list(map(cdist, points, centers))) - radius_m).min((1, 2))


def _carried(pose: Pose, points: Float[np.ndarray, "*batch point 3"]) -> Float[np.ndarray, "*_batch point 3"]:
    return points @ poses.axes(pose).swapaxes(-1, -2) + pose[..., None, :3]
