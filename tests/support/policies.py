"""Policies and batches that need no data set."""

import jax
import numpy as np

import mbjax
from mbjax.core.actions import commanded
from mbjax.core.embodiment import Camera, Dimension, Embodiment
from mbjax.core.episode import Batch, Episode, Inputs
from mbjax.core.mesh import one_device_mesh
from mbjax.data.statistics import measure
from mbjax.models.base import BasePolicy
from mbjax.models.policy import Policy
from mbjax.models.spec import PolicySpec

SMALL = ("VisionConfig.image_height = 32", "VisionConfig.image_width = 32", "TransformerConfig.depth = 1")
WORDS = ("blue", "mug", "pick", "red", "the", "up")


def arm(width=48, height=32):
    """The FR3's shapes."""
    joints = [Dimension(name=f"joint{i}", meaning="joint_position", unit="rad", low=-9, high=9) for i in range(7)]
    values = (*joints, Dimension(name="gripper", meaning="gripper", unit="count", low=0, high=255))
    cameras = tuple(Camera(name=name, width=width, height=height) for name in ("outside", "wrist"))
    return Embodiment(robot="arm", period_s=0.066, cameras=cameras, state=values, action=values)


def blank_policy(config, embodiment=None, tokenizer=None):
    """Without weights, and with the statistics of unit noise."""
    embodiment, rng = embodiment or arm(), np.random.default_rng(0)
    episode = Episode(instruction="", steps=dict(zip(("state", "action"), rng.normal(size=(2, 999, 8)), strict=True)))
    statistics = measure([episode], embodiment, config.action_mode, config.horizon, config.scale_per_step, config.bins)
    words = () if tokenizer else WORDS
    spec = PolicySpec(format_version=1, config=config, embodiment=embodiment, statistics=statistics, vocabulary=words)
    return Policy(spec, tokenizer=tokenizer)


def with_random_weights(preset, *overrides):
    """Drawn on the host, which needs no compiling."""
    policy, rng = blank_policy(mbjax.train_config(preset, *SMALL, *overrides).policy), np.random.default_rng(0)
    layout = policy.weight_layout(one_device_mesh())
    weights = jax.tree.map(lambda own: 0.2 * rng.standard_normal(own.shape, np.float32), layout)
    return policy.with_weights(jax.device_put(weights))


def random_batch(policy, texts=("pick up the red mug", "the blue mug"), seen=None):
    rng, rows, camera = np.random.default_rng(1), len(texts), policy.embodiment.cameras[0]
    images = rng.integers(256, size=(len(policy.slots), rows, camera.height, camera.width, 3), dtype=np.uint8)
    seen = np.ones((rows, len(images)), bool) if seen is None else np.array(seen, bool)
    actions = rng.standard_normal((rows, policy.config.horizon, 8), np.float32)
    state = rng.standard_normal((rows, 8), np.float32)
    inputs = Inputs(tuple(images), state, policy.prompter(texts, seen, state))
    return Batch(inputs, actions, np.ones(actions.shape[:2], bool))


class StandIn(BasePolicy):
    def sample(self, observation, seed):
        return self.function(observation, seed=seed)


def stand_in(sample, embodiment, execute, action_mode="absolute", sight=None):
    """A function as a policy."""
    policy = StandIn(commanded(embodiment, action_mode), execute, sight)
    policy.function = sample
    return policy
