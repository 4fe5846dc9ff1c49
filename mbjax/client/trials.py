"""The control loop on the robot's side."""

import contextlib
import dataclasses
import os
import pathlib
import time
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple, Protocol

import numpy as np
from jaxtyping import Float

from mbjax.core.config import Count, Positive, Seed, checked
from mbjax.core.embodiment import Embodiment
from mbjax.core.episode import Frames, Observation
from mbjax.core.errors import InputError
from mbjax.core.governor import MAX_STEP_RAD, Governor, require_fit
from mbjax.core.images import JpegConfig, encode_jpeg, fit_frame
from mbjax.core.numeric import floats
from mbjax.core.recordings import Recorded, Recordings, Verdict, read_verdict, write_verdict
from mbjax.wire.remote import Link, Remote, ServerError, ServerTimeout

Ending = Literal["max_steps", "interrupted", "timeout", "server_error"]


class Robot(Protocol):
    """`embodiment` must say truly what it reports, how it runs a command, and what its limits are.

    An attribute `limits` may narrow those, with a range for each of some actions' names.
    """

    embodiment: Embodiment

    def observe(self) -> tuple[Frames, Float[np.ndarray, " state"]]: ...

    def command(self, action: Float[np.ndarray, " action"]) -> None:
        """Returns at once."""

    def reset(self) -> None:
        """Goes to the start, and returns when it is there."""


class Step(NamedTuple):
    time_s: float
    state: Float[np.ndarray, " state"]
    action: Float[np.ndarray, " action"]
    jpegs: dict[str, bytes]


@dataclasses.dataclass(frozen=True)
class Trial:
    ending: Ending
    error: str | None
    actions: Float[np.ndarray, "step action"]  # Those that were sent, or in a dry run would have been.
    path: pathlib.Path | None  # Of its recording.

    def judge(self, success: bool | None) -> None:
        """Keeps the operator's verdict with the recording."""
        if self.path:
            write_verdict(self.path, dataclasses.replace(read_verdict(self.path), success=success))


class Client:
    """It refuses a policy that means anything else than the robot does, before the robot moves."""

    def __init__(
        self,
        address: str,
        robot: Robot,
        *,
        api_key: str | None = None,
        timeout_s: float = 2.0,
        max_step_rad: float = MAX_STEP_RAD,
        dry_run: bool = False,
        record: str | os.PathLike | None = None,
    ) -> None:
        self.robot, self.dry_run = robot, dry_run
        self._remote, self._max_step_rad = _settings(address, api_key, timeout_s, max_step_rad)
        self._limited = _narrowed(robot.embodiment, getattr(robot, "limits", {}))
        self._connect().close()
        self._recordings = Recordings.start(record, robot.embodiment.as_seen()) if record and not dry_run else None

    @checked
    def run(self, instruction: str, max_steps: Count = 600, *, reset: bool = True, seed: Seed = 0) -> Trial:
        """One episode. However it ends, the robot is told to hold still and what was recorded is kept."""
        steps, ending, error = list[Step](), "max_steps", None
        with contextlib.closing(self._connect()) as link:
            governor = Governor(link.offer.embodiment, self._limited, self._max_step_rad)
            if reset and not self.dry_run:
                self.robot.reset()
            try:
                self._drive(link, governor, instruction, max_steps, seed, steps)
            except KeyboardInterrupt:
                ending = "interrupted"
            except ServerError as failure:
                ending, error = "timeout" if isinstance(failure, ServerTimeout) else "server_error", str(failure)
            finally:
                try:
                    self._hold(governor, steps)
                finally:
                    path = self._save(steps, Verdict(instruction=instruction, success=None, policy=_name(link)))
        return Trial(
            ending, error, floats([step.action for step in steps]).reshape(-1, len(governor.robot.action)), path
        )

    def _connect(self) -> Link:
        link = Link(self._remote)
        try:
            require_fit(link.offer.embodiment, self.robot.embodiment, link.offer.sight.optional_cameras, "the robot")
        except InputError:
            link.close()
            raise
        return link

    def _drive(self, link: Link, governor: Governor, text: str, max_steps: int, seed: int, steps: list[Step]) -> None:
        shown, queued = link.offer.embodiment.seeing(self.robot.embodiment.camera_names), []
        for step, time_s in zip(range(max_steps), _ticks(self.robot.embodiment.period_s), strict=False):
            frames, state = self._observe()
            if not queued:
                queued = list(link.query(Observation(_fitted(frames, shown), state, text), step, seed))
            action = floats(governor(state, queued.pop(0)))
            if not np.isfinite(action).all():
                raise ServerError(f"{self._remote} gave NaN or infinity.")
            if not self.dry_run:
                self.robot.command(action)
            kept = _fitted(frames, self.robot.embodiment) if self._recordings else {}
            steps.append(Step(time_s, state, action, {name: encode_jpeg(kept[name], JpegConfig()) for name in kept}))
        time.sleep(self.robot.embodiment.period_s)  # The last action gets its turn too.

    def _observe(self) -> tuple[Frames, np.ndarray]:
        (frames, state), names = self.robot.observe(), [item.name for item in self.robot.embodiment.state]
        if np.shape(state) != (len(names),) or not np.isfinite(state).all():
            raise InputError(f"The robot must report a finite value for each of {', '.join(names)}, not {state}.")
        return frames, np.array(state, np.float32)

    def _hold(self, governor: Governor, steps: list[Step]) -> None:
        if steps and not self.dry_run:
            self.robot.command(governor.hold(self._observe()[1], steps[-1].action))

    def _save(self, steps: list[Step], verdict: Verdict) -> pathlib.Path | None:
        if not self._recordings or not steps:
            return None
        time_s, state, action, jpegs = zip(*steps, strict=True)
        frames = {name: [row[name] for row in jpegs] for name in jpegs[0]}
        arrays = Recorded(state=floats(state), action=floats(action), time_s=floats(time_s), frames=frames)
        return self._recordings.add(arrays, verdict)


@checked
def _settings(address: str, api_key: str | None, timeout_s: Positive, max_step_rad: Positive) -> tuple[Remote, float]:
    return Remote.at(address, api_key=api_key, timeout_s=timeout_s), max_step_rad


def _narrowed(embodiment: Embodiment, limits: Mapping[str, tuple[float, float]]) -> Embodiment:
    action = {item.name: item for item in embodiment.action}
    for name, (low, high) in limits.items():
        if name not in action or not max(low, action[name].low) < min(high, action[name].high):
            raise InputError(f"The robot's limits give {name!r} ({low}, {high}), which is no range of an action.")
        own = action[name]
        action[name] = dataclasses.replace(own, low=max(low, own.low), high=min(high, own.high))
    return dataclasses.replace(embodiment, action=tuple(action.values()))


def _name(link: Link) -> str:
    return link.offer.identity or str(link.remote)


def _fitted(frames: Frames, embodiment: Embodiment) -> Frames:
    return {item.name: fit_frame(item, frames.get(item.name)) for item in embodiment.cameras}


def _ticks(period_s: float) -> Iterator[float]:
    """Seconds since the first. A late tick is not made up for, since that would rush the robot."""
    start = due = time.monotonic()
    while True:
        yield due - start
        due = max(due + period_s, time.monotonic())
        time.sleep(max(due - time.monotonic(), 0))
