"""A network with all that it takes to meet a robot: its embodiment, tokenizer and statistics."""

import dataclasses
import functools
from typing import Any

import jax
import numpy as np
from flax import nnx
from jax.sharding import Mesh
from jaxtyping import Array, Float, Key

from mbjax.core.actions import ActionMode, decode_actions
from mbjax.core.config import Count, record
from mbjax.core.embodiment import Embodiment
from mbjax.core.episode import Batch, Inputs, Observation
from mbjax.core.mesh import weight_sharding
from mbjax.core.statistics import Statistics
from mbjax.models.molmobot import MolmoBot, MolmoBotConfig
from mbjax.models.normalization import Normalizer, Scaling
from mbjax.models.observations import check_observation
from mbjax.models.tokenizer import Tokenizer

Weights = Any  # Nested dicts of arrays.


@record
class PolicyConfig:
    model: MolmoBotConfig = dataclasses.field(default_factory=MolmoBotConfig)
    horizon: Count = 16  # Actions predicted at once,
    execute: Count = 8  # and how many of them run before the next query.
    action_mode: ActionMode = "absolute"
    state_scaling: Scaling = "range"
    action_scaling: Scaling = "quantile"
    scale_per_step: bool = False  # Each row of a chunk gets a scale of its own.

    def __post_init__(self) -> None:
        if self.execute > self.horizon or self.horizon % self.model.expert.steps_per_token:
            raise ValueError("horizon must be at least execute, and a multiple of ActionExpertConfig.steps_per_token")


@record
class PolicySpec:
    """Everything about a policy but its weights."""

    format_version: int
    config: PolicyConfig
    embodiment: Embodiment
    statistics: Statistics
    vocabulary: tuple[str, ...]

    def __post_init__(self) -> None:
        config, statistics = self.config, self.statistics
        if statistics.action_mode != config.action_mode:
            raise ValueError(
                f"the statistics are of {statistics.action_mode} actions, not of {config.action_mode} ones"
            )
        shapes = {
            "state": (1, len(self.embodiment.state)),
            "action": (config.horizon if config.scale_per_step else 1, len(self.embodiment.action)),
        }
        for name, shape in shapes.items():
            if any(np.shape(table) != shape for table in dataclasses.astuple(getattr(statistics, name))):
                raise ValueError(f"the {name} statistics must have the shape {shape}")


class Policy:
    """`sample` is for using a policy, and `loss` for training one."""

    def __init__(self, spec: PolicySpec, weights: Weights = None) -> None:
        self.spec, self.tokenizer, self.weights = spec, Tokenizer(spec.vocabulary), weights
        self.config, self.embodiment = spec.config, spec.embodiment
        self.states = Normalizer.fit(spec.statistics.state, self.config.state_scaling, self.embodiment.state)
        self.actions = Normalizer.fit(spec.statistics.action, self.config.action_scaling, self.embodiment.action)
        self._graph, self._abstract = nnx.split(nnx.eval_shape(lambda: self._build(jax.random.key(0))))

    @property
    def parameter_count(self) -> int:
        return sum(leaf.size for leaf in jax.tree.leaves(self._abstract))

    def sample(self, observation: Observation, seed: int = 0) -> Float[np.ndarray, "*batch horizon action"]:
        """The next chunk of actions, in the embodiment's own units. Run the first `config.execute` and ask again."""
        images, state, instructions = check_observation(self.embodiment, observation)
        chunk = np.asarray(
            self._sample(self.weights, Inputs(images, state, self.tokenizer(instructions)), np.uint32(seed))
        )
        chunk = decode_actions(self.embodiment, self.config.action_mode, self.actions.restore(chunk), state)
        return chunk[0] if isinstance(observation.instruction, str) else chunk

    def loss(self, weights: Weights, batch: Batch, key: Key[Array, ""]) -> Float[Array, ""]:
        """A pure function of a batch whose actions are in the policy's `action_mode`."""
        batch = batch._replace(inputs=self._normalize(batch.inputs), actions=self.actions.normalize(batch.actions))
        return nnx.merge(self._graph, weights).loss(batch, key)

    def initial_weights(self, key: Key[Array, ""]) -> Weights:
        return nnx.to_pure_dict(nnx.state(self._build(key)))

    def weight_layout(self, mesh: Mesh) -> Weights:
        """The shape, type and sharding of each weight."""

        def layout(variable: nnx.Variable) -> jax.ShapeDtypeStruct:
            sharding = weight_sharding(mesh, variable.shape, variable.get_metadata().get("axes", ()))
            return jax.ShapeDtypeStruct(variable.shape, variable.dtype, sharding=sharding)

        return nnx.to_pure_dict(self._abstract, layout)

    @functools.cached_property
    def _sample(self) -> Any:
        def sample(weights: Weights, inputs: Inputs, seed: Array) -> Array:
            return nnx.merge(self._graph, weights).sample(self._normalize(inputs), jax.random.key(seed))

        return jax.jit(sample)

    def _normalize(self, inputs: Inputs) -> Inputs:
        return inputs._replace(state=self.states.normalize(inputs.state))

    def _build(self, key: Key[Array, ""]) -> MolmoBot:
        return MolmoBot(self.config.model, self.embodiment, self.config.horizon, len(self.tokenizer), nnx.Rngs(key))
