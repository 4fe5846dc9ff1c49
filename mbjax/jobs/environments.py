"""Gymnasium environments over the one rollout. Each scene follows from the seed and its own number."""

import collections
import itertools
import string
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space, iterate
from jaxtyping import Int
from numpy.typing import ArrayLike

from mbjax.core.config import Count, Seed, checked
from mbjax.core.control import Failure
from mbjax.core.embodiment import Dimension, Embodiment
from mbjax.core.errors import InputError
from mbjax.core.numeric import floats
from mbjax.data.dataset import Dataset
from mbjax.jobs.generate import DataConfig
from mbjax.jobs.simulators import new_simulator, stored_simulator
from mbjax.sim.scenes.arrangement import Split
from mbjax.sim.scenes.scene import Scene
from mbjax.sim.scenes.storage import SceneReader
from mbjax.sim.stepping import Stepper

MAX_ENVS = 65_536
MAX_CHARACTERS, LETTERS = 512, string.printable + "".join(map(chr, range(0xC0, 0x180)))
Plain = dict[str, Any]


class _Seat(NamedTuple):
    """Where one environment's episode runs."""

    stepper: Stepper
    world: int
    number: int
    instruction: str


class VectorEnv(gymnasium.vector.VectorEnv):
    """Episodes that start on the same step are simulated as one block.

    Args:
        scenes: A config to draw scenes from, or a data set whose stored scenes are played in order.
        split: Of a config's scenes. Those of `evaluation` are the ones that `evaluate` draws for the same seed.
        images: Whether observations hold the cameras' frames.
        stop_at_success: Without it, an episode runs to its time limit, and is rewarded on every step of success.
        autoreset: Whether the step after an episode's end starts the next.
    """

    @checked
    def __init__(
        self,
        scenes: DataConfig | Dataset,
        num_envs: Count = 1,
        *,
        split: Literal["train", "evaluation"] = "train",
        images: bool = True,
        stop_at_success: bool = True,
        autoreset: bool = True,
        reference: bool = False,
        render_mode: Literal["rgb_array"] | None = None,
    ) -> None:
        if num_envs > MAX_ENVS:
            raise InputError(f"num_envs is {num_envs}, and may be {MAX_ENVS} at most.")
        if isinstance(scenes, Dataset) and split != "train":
            raise InputError("A data set holds only training scenes. Give a config to draw others.")
        looks = images or bool(render_mode)
        if isinstance(scenes, Dataset):
            self._simulator = stored_simulator(scenes, None, reference, looks)
            self._stored = scenes, SceneReader(scenes.asset)
        else:
            self._simulator, self._stored = new_simulator(scenes.sim, reference, looks), None
        self._split, self._images, self._stop_at_success = Split[split.upper()], images, stop_at_success
        self.num_envs, self.render_mode, self.embodiment = num_envs, render_mode, self._simulator.embodiment
        self.metadata = {
            "autoreset_mode": AutoresetMode.NEXT_STEP if autoreset else AutoresetMode.DISABLED,
            "render_modes": ["rgb_array"],
            "render_fps": round(1 / self.embodiment.period_s),
        }
        self.single_action_space = _box(self.embodiment.action)
        self.single_observation_space = _observation_space(self.embodiment, images)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self._seats: dict[int, _Seat] = {}
        self._ended = np.zeros(num_envs, bool)
        self._seed, self._numbers = int(self.np_random.integers(2**32)), itertools.count()

    @checked
    def reset(self, *, seed: Seed | None = None, options: Plain | None = None) -> tuple[Plain, Plain]:
        """A seed starts its scenes from the first. The options are `scene`, the next number, and `reset_mask`."""
        options = dict(options or {})
        first, mask = options.pop("scene", None), np.asarray(options.pop("reset_mask", np.ones(self.num_envs, bool)))
        if options or not (first is None or (isinstance(first, int | np.integer) and 0 <= first < 2**31)):
            raise InputError("The options of `reset` are `scene`, a whole number from 0, and `reset_mask`.")
        if mask.dtype != bool or mask.shape != (self.num_envs,) or not (self._seats or mask.all()):
            raise InputError(f"`reset_mask` needs {self.num_envs} booleans, which are all true the first time.")
        super().reset(seed=seed)
        if seed is not None:
            self._seed, self._numbers = seed, itertools.count()
        if first is not None:
            self._numbers = itertools.count(int(first))
        self._start(np.flatnonzero(mask))
        return self._observe(), self._infos()

    def step(self, actions: ArrayLike) -> tuple[Plain, np.ndarray, np.ndarray, np.ndarray, Plain]:
        actions, restarting = np.asarray(actions, np.float32), self._ended.copy()
        if not self._seats or (restarting.any() and self.metadata["autoreset_mode"] == AutoresetMode.DISABLED):
            raise gymnasium.error.ResetNeeded("Call `reset` before the first step of each episode.")
        if actions.shape != self.action_space.shape:
            names = ", ".join(item.name for item in self.embodiment.action)
            raise InputError(f"Expected actions of shape {self.action_space.shape}, with {names}, not {actions.shape}.")
        for stepper, envs, worlds in self._blocks(np.flatnonzero(~restarting)):
            stepper.step(worlds, actions[envs])
        self._start(np.flatnonzero(restarting))
        infos = self._infos()
        success, faulted = infos["success"] & ~restarting, infos["fault"] != ""
        terminated = ~restarting & (faulted | (success & self._stop_at_success))
        truncated = ~terminated & (infos["steps"] >= self._simulator.config.max_steps)
        self._ended = terminated | truncated
        return self._observe(), success.astype(float), terminated, truncated, infos

    def render(self) -> tuple[np.ndarray, ...] | None:
        """For each environment, its cameras side by side."""
        return tuple(map(np.hstack, self._pictures())) if self.render_mode else None

    def close_extras(self, **_: Any) -> None:
        self._seats.clear()

    def _start(self, envs: Int[np.ndarray, " env"]) -> None:
        if len(envs):
            numbers = list(itertools.islice(self._numbers, len(envs)))
            scenes, instructions = zip(*map(self._scene, numbers), strict=True)
            stepper, self._ended[envs] = Stepper(self._simulator, scenes), False
            for world, env in enumerate(envs.tolist()):
                self._seats[env] = _Seat(stepper, world, numbers[world], instructions[world])

    def _scene(self, number: int) -> tuple[Scene, str]:
        if self._stored:
            dataset, read = self._stored
            episode = dataset[number % len(dataset)]
            return read(episode.scene), episode.instruction
        drawn = self._simulator.sampler.draw(self._split, self._seed, number)
        return drawn.scene, self._simulator.describe(drawn)[0]

    def _blocks(self, envs: Int[np.ndarray, " env"]) -> Iterator[tuple[Stepper, np.ndarray, np.ndarray]]:
        """Each stepper of these environments, with those that it runs and their worlds."""
        blocks = collections.defaultdict(list)
        for env in envs.tolist():
            blocks[self._seats[env].stepper].append((env, self._seats[env].world))
        for stepper, pairs in blocks.items():
            yield stepper, *np.transpose(pairs)

    def _pictures(self) -> np.ndarray:
        envs, pictures = zip(
            *((own, item.view(worlds)) for item, own, worlds in self._blocks(np.arange(self.num_envs))), strict=True
        )
        return np.concatenate(pictures)[np.concatenate(envs).argsort()]

    def _observe(self) -> Plain:
        seats, limits = self._seats.values(), _box(self.embodiment.state, slack=1)
        state = np.array([seat.stepper.glance.state[seat.world] for seat in seats])
        observation: Plain = {
            "instruction": tuple(seat.instruction for seat in seats),
            "state": np.nan_to_num(state).clip(limits.low, limits.high),  # A world with a fault may hold anything.
        }
        if self._images:
            cameras = zip(self.embodiment.cameras, self._pictures().swapaxes(0, 1), strict=True)
            observation["images"] = {camera.name: camera.seen(frames) for camera, frames in cameras}
        return observation

    def _infos(self) -> Plain:
        infos: Plain = {}
        for env, (stepper, world, number, _) in self._seats.items():
            failure = Failure(stepper.outcome.failure[world])
            info = {
                "seed": self._seed,
                "scene": number,
                "steps": int(stepper.outcome.length[world]),
                "success": bool(stepper.success[world]),
                "progress": float(stepper.outcome.progress[world]),
                "fault": "" if failure in (Failure.NONE, Failure.GOAL_NOT_MET) else failure.name.lower(),
            }
            infos = self._add_info(infos, info, env)
        return infos


class Env(gymnasium.Env):
    """One environment. It takes the keywords of `VectorEnv`, but for `autoreset`."""

    def __init__(self, scenes: DataConfig | Dataset, **options: Any) -> None:
        self._vector = vector = VectorEnv(scenes, 1, autoreset=False, **options)
        self.action_space, self.observation_space = vector.single_action_space, vector.single_observation_space
        self.embodiment, self.render_mode = vector.embodiment, vector.render_mode
        self.metadata = {name: vector.metadata[name] for name in ("render_modes", "render_fps")}

    def reset(self, *, seed: int | None = None, options: Plain | None = None) -> tuple[Plain, Plain]:
        observations, infos = self._vector.reset(seed=seed, options=options)
        super().reset(seed=seed)
        return self._only(observations), _only_info(infos)

    def step(self, action: ArrayLike) -> tuple[Plain, float, bool, bool, Plain]:
        observations, rewards, terminated, truncated, infos = self._vector.step(np.asarray(action)[None])
        return self._only(observations), rewards.item(), terminated.item(), truncated.item(), _only_info(infos)

    def render(self) -> np.ndarray | None:
        return frames[0] if (frames := self._vector.render()) else None

    def close(self) -> None:
        self._vector.close()

    def _only(self, observations: Plain) -> Plain:
        return next(iterate(self._vector.observation_space, observations))


def _only_info(infos: Plain) -> Plain:
    return {name: values.item() for name, values in infos.items() if not name.startswith("_")}


def _box(dimensions: Sequence[Dimension], slack: float = 0) -> spaces.Box:
    """Widened on each side by `slack` times its range, since a joint can be pushed past its limit."""
    low, high = floats([(item.low, item.high) for item in dimensions]).T
    return spaces.Box(low - slack * (high - low), high + slack * (high - low))


def _observation_space(embodiment: Embodiment, images: bool) -> spaces.Dict:
    parts: dict[str, spaces.Space] = {
        "instruction": spaces.Text(MAX_CHARACTERS, charset=LETTERS),
        "state": _box(embodiment.state, slack=1),
    }
    if images:
        shapes = {
            item.name: item.seen(np.zeros((item.height, item.width, 3), np.uint8)).shape for item in embodiment.cameras
        }
        parts["images"] = spaces.Dict({name: spaces.Box(0, 255, shape, np.uint8) for name, shape in shapes.items()})
    return spaces.Dict(parts)
