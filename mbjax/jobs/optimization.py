"""One step of training, laid out on a device mesh."""

from typing import Annotated, Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
import pydantic
from jax.sharding import Mesh
from jaxtyping import Array, Float, Int

from mbjax.core.config import Fraction, NonNegative, Positive, record
from mbjax.core.episode import Batch
from mbjax.core.mesh import weight_sharding
from mbjax.models.policy import Policy, Weights

Decay = Annotated[float, pydantic.Field(ge=0, lt=1)]


@record
class OptimizerConfig:
    """AdamW, with a linear warm-up and then a cosine down to `final_share` of the rate."""

    learning_rate: Positive = 1e-4
    warmup_steps: pydantic.NonNegativeInt = 200
    final_share: Fraction = 0.1
    betas: tuple[Decay, Decay] = (0.9, 0.95)
    epsilon: Positive = 1e-6
    weight_decay: NonNegative = 0.0
    clip_norm: Positive = 1.0


class TrainState(NamedTuple):
    weights: Weights
    optimizer: Any


class Metrics(NamedTuple):
    loss: Float[Array, ""]
    gradient_norm: Float[Array, ""]
    learning_rate: Float[Array, ""]


class Trainer:
    """Each step's randomness comes from the seed and the step's number, so a checkpoint needs no keys."""

    def __init__(self, policy: Policy, config: OptimizerConfig, steps: int, seed: int, mesh: Mesh) -> None:
        self.policy, self.seed = policy, seed
        warmup, peak = min(config.warmup_steps, steps // 2), config.learning_rate
        self.schedule = optax.warmup_cosine_decay_schedule(
            peak / (warmup + 1), peak, warmup, steps, peak * config.final_share
        )
        self.optimizer = optax.chain(
            optax.clip_by_global_norm(config.clip_norm),
            optax.adamw(self.schedule, *config.betas, eps=config.epsilon, weight_decay=config.weight_decay),
        )
        weights = policy.weight_layout(mesh)
        moments = optax.tree_map_params(
            self.optimizer,
            lambda _, weight: weight,
            jax.eval_shape(self.optimizer.init, weights),
            weights,
            transform_non_params=lambda leaf: leaf.update(sharding=weight_sharding(mesh, leaf.shape)),
        )
        self.layout = TrainState(weights, moments)
        shardings = jax.tree.map(lambda leaf: leaf.sharding, self.layout)
        self.start = jax.jit(self._start, out_shardings=shardings)
        self.step = jax.jit(self._step, out_shardings=(shardings, None), donate_argnames="state")

    def _start(self) -> TrainState:
        weights = self.policy.initial_weights(jax.random.key(self.seed))
        return TrainState(weights, self.optimizer.init(weights))

    def _step(self, state: TrainState, batch: Batch, number: Int[Array, ""]) -> tuple[TrainState, Metrics]:
        key = jax.random.fold_in(jax.random.key(self.seed), number)
        loss, gradients = jax.value_and_grad(self.policy.loss)(state.weights, batch, key)
        updates, moments = self.optimizer.update(gradients, state.optimizer, state.weights)
        metrics = Metrics(loss, optax.tree.norm(gradients), jnp.asarray(self.schedule(number)))
        return TrainState(optax.apply_updates(state.weights, updates), moments), metrics
