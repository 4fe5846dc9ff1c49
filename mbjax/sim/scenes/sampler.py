"""Draws scenes. Each is a pure function of the settings, its split, the seed and its number."""

import collections
import dataclasses
from typing import Any, NamedTuple

import numpy as np

from mbjax.core.errors import InputError
from mbjax.sim.assets import colliders
from mbjax.sim.assets.things import placed_colliders
from mbjax.sim.cells.calibration import Calibration
from mbjax.sim.robots.robot import Posed, Robot
from mbjax.sim.scenes.arrangement import Arrangement, Draw, Rejected, Source, Split
from mbjax.sim.scenes.cameras import CameraConfig, draw_cameras
from mbjax.sim.scenes.randomization import (
    RandomizationConfig,
    draw_dynamics,
    draw_gains,
    draw_joints,
    draw_robot_material,
)
from mbjax.sim.scenes.scene import Hinges, Rules, Scene, Setup
from mbjax.sim.scenes.storage import rounded
from mbjax.sim.scenes.visibility import Sightlines, Start
from mbjax.sim.tasks.phrases import LanguageConfig, Named, singling_phrases
from mbjax.sim.tasks.task import Task

MAX_REDRAWS = 1000
START_CLEARANCE_M = 0.04
ADVICE = {
    "no_room_for_objects": "ask for fewer or smaller objects, or for a smaller gap_m",
    "no_receptacle_fits": "each receptacle is smaller than the objects, or cannot be painted for the color task",
    "robot_collides": "raise mount_height_m, or move what stands near the robot",
    "not_visible": "lower CameraConfig.min_share",
    "not_in_view": "check the cell's cameras with `mbjax cell`, or set CameraConfig.min_share = 0",
    "no_room_on_table": "check that the cell's table is within reach, or ask for fewer or smaller objects",
    "too_much_clutter": "lower ObjectsConfig.decor",
    "ambiguous": "the objects are too alike to be told apart in words",
}


class Drawn(NamedTuple):
    scene: Scene
    objects: tuple[Named, ...]  # The props, and then whatever else stands on their surface.
    notes: dict[str, Any]
    redrawn: collections.Counter[str]  # The scenes that were rejected before this one, by cause.


@dataclasses.dataclass(frozen=True)
class SceneSampler:
    source: Source
    robot: Robot
    task: Task
    randomization: RandomizationConfig
    cameras: CameraConfig
    language: LanguageConfig
    rules: Rules
    calibration: Calibration | None = None  # Takes the place of `cameras`.

    def draw(self, split: Split, seed: int, number: int) -> Drawn:
        redrawn = collections.Counter[str]()
        while redrawn.total() < MAX_REDRAWS:
            draw = Draw(split, seed, number, redrawn.total())
            try:
                return self.complete(draw, self.source.arrange(draw), redrawn)
            except Rejected as cause:
                redrawn[str(cause)] += 1
        causes = [
            f"{count} for {cause}" + (f" ({ADVICE[cause]})" if cause in ADVICE else "")
            for cause, count in redrawn.most_common()
        ]
        raise InputError(f"{MAX_REDRAWS} scenes in a row were rejected: {'; '.join(causes)}.")

    def complete(self, draw: Draw, arrangement: Arrangement, redrawn: collections.Counter[str]) -> Drawn:
        """May raise `Rejected`."""
        config, robot = self.randomization, self.robot
        # Every jointed prop is of the named kind, and any of them will do.
        alike = arrangement.hinges and not arrangement.goals
        objects = arrangement.props[:1] if alike else (*arrangement.props, *arrangement.bystanders)
        named = 0 if arrangement.goals else len(self.task.named_roles)
        if not all(singling_phrases(self.language, objects, index) for index in range(named)):
            raise Rejected("ambiguous")

        rng, props = draw.stream("start"), tuple(prop.thing for prop in arrangement.props)
        posed = robot.posed(
            joints := draw_joints(config, rng, robot) if arrangement.joints is None else arrangement.joints
        )
        sightlines = self._check_start(arrangement, posed)
        if self.calibration:
            cameras, kinds = self.calibration.draw(draw), ()
            self.calibration.require_view(cameras, sightlines)
        else:
            cameras, kinds = draw_cameras(
                draw.stream("cameras"), self.cameras, robot, arrangement.base_pose, posed, sightlines
            )
        dynamics, damping = draw_dynamics(config, draw, arrangement, len(joints))
        key = rng.integers(2**32, size=2, dtype=np.uint32)
        spans = {"observation delay": config.observation_delay_ticks, "action delay": config.action_delay_ticks}
        delays = (draw.stream(axis).integers(*span, endpoint=True) for axis, span in spans.items())
        gains = draw_gains(config, draw, robot) if arrangement.goals else None
        scene = Scene(
            setup=Setup(key, arrangement.base_pose, joints, damping, cameras, *delays, rules=self.rules, gains=gains),
            props=props,
            dynamics=dynamics,
            hinges=arrangement.hinges or Hinges.free(len(props)),
            handles=arrangement.handles,
            grasps=arrangement.grasps,
            fixtures=arrangement.fixtures,
            surface=np.array(arrangement.surface),
            decor=arrangement.decor,
            robot_material=draw_robot_material(config, draw),
            lighting=arrangement.lighting,
            goals=arrangement.goals,
        )
        return Drawn(
            rounded(scene), objects, arrangement.notes | ({"camera": ", ".join(kinds)} if kinds else {}), redrawn
        )

    def _check_start(self, arrangement: Arrangement, posed: Posed) -> Sightlines:
        """Rejects a robot that starts in or near anything, or with its hand under anything. Returns what is in view."""
        start = Start.of(self.robot, arrangement.base_pose, posed, arrangement.fixtures, arrangement.decor)
        (_, hand, arm, boxes), radii = start, self.robot.outline.radius
        props = [prop.thing for prop in arrangement.props]
        sightlines = start.sightlines(props, len(self.task.named_roles), arrangement.room)
        if arrangement.goals:  # It may start with something in its hand, and its source has checked the rest.
            return sightlines
        way_up = np.linspace(
            hand, np.append(hand[:2], max(hand[2], props[0].pose[2] + 0.2)), 6 * (not self.robot.mobile)
        )
        everything = colliders.join([boxes, placed_colliders(props)[0]])
        room_m = everything.distances(np.vstack([arm, way_up])) - np.append(radii, np.full(len(way_up), 0.06))
        if room_m.min() < START_CLEARANCE_M:
            raise Rejected("robot_collides")
        return sightlines
