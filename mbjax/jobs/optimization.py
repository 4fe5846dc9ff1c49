"""One step of training, laid out on a device mesh."""

import dataclasses
import functools
import itertools
import math
import typing
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pydantic
from jaxtyping import Array, Float, Int, Key

from mbjax.core.arrays import take
from mbjax.core.config import Count, Fraction, NonNegative, Positive, record
from mbjax.core.episode import NO_TOKEN, Batch, Term
from mbjax.core.errors import InputError
from mbjax.core.mesh import AnyMesh, weight_sharding
from mbjax.data.augmentation import AugmentationConfig, augment
from mbjax.models.flow import Losses
from mbjax.models.groups import Group, Weights, by_name, group_of, nested
from mbjax.models.lora import is_adapter
from mbjax.models.policy import Policy, added_means

Decay = Annotated[float, pydantic.Field(ge=0, lt=1)]
ADAM_RMS = 0.2  # Of a typical update. Muon's are scaled to it, so that one rate serves both.


@record
class OptimizerConfig:
    """AdamW, with a linear warm-up and then a cosine down to `final_share` of the rate."""

    learning_rate: Positive = 1e-4
    warmup_steps: pydantic.NonNegativeInt = 200
    group_rates: dict[Group, Positive] = dataclasses.field(default_factory=dict)  # In place of those two.
    group_warmups: dict[Group, pydantic.NonNegativeInt] = dataclasses.field(default_factory=dict)
    frozen: tuple[Group, ...] = ()
    final_share: Fraction = 0.1
    betas: tuple[Decay, Decay] = (0.9, 0.95)
    epsilon: Positive = 1e-6
    weight_decay: NonNegative = 0.0
    clip_norm: Positive = 1.0
    ema: Decay | None = None  # The decay of a moving average of the weights, which is then the run's policy.
    microbatches: Count = 1  # A batch goes through the model in so many parts, whose gradients add up.
    muon: bool = False  # Orthogonalizes the updates of the kernels, and leaves the other weights to Adam.

    def transformation(self) -> optax.GradientTransformation:
        """Each group's rate is applied after it."""
        if self.muon:
            rule = optax.contrib.muon(
                1.0,
                eps=self.epsilon,
                weight_decay=self.weight_decay,
                adam_b1=self.betas[0],
                adam_b2=self.betas[1],
                muon_weight_dimension_numbers=_kernel_axes,
                consistent_rms=ADAM_RMS,
            )
        else:
            rule = optax.adamw(lambda _: 1.0, *self.betas, eps=self.epsilon, weight_decay=self.weight_decay)
        return optax.chain(optax.clip_by_global_norm(self.clip_norm), rule)

    def rate(self, group: Group, number: int, steps: int) -> float:
        peak = self.group_rates.get(group, self.learning_rate)
        warmup = min(self.group_warmups.get(group, self.warmup_steps), steps // 2)
        if number < warmup:
            return peak * (number + 1) / (warmup + 1)
        falling = (1 + math.cos(math.pi * (number - warmup) / (steps - warmup))) / 2
        return peak * (self.final_share + (1 - self.final_share) * falling)


class Tick(NamedTuple):
    """What a step is told by the host. So one compiled step serves runs of any seed, rates and length."""

    seed: np.uint32
    number: np.int32
    rates: dict[Group, np.float32]


class TrainState(NamedTuple):
    weights: Weights
    optimizer: Any
    average: Weights = None  # Of the weights that are trained.

    @property
    def best_weights(self) -> Weights:
        return nested(by_name(self.weights) | by_name(self.average or {}))


class Metrics(NamedTuple):
    loss: Float[Array, ""]
    gradient_norm: Float[Array, ""]
    learning_rate: Float[Array, ""]  # The expert's.
    sources: Float[Array, "2 source"] | None = None  # Each data set's part of the loss, and its share of the rows.
    terms: dict[str, Float[Array, ""]] | None = None  # Of a loss that has several.


class Trainer:
    """Each step's randomness comes from the seed and the step's number, so a checkpoint needs no keys."""

    def __init__(
        self,
        policy: Policy,
        config: OptimizerConfig,
        steps: int,
        seed: int,
        mesh: AnyMesh,
        augmentation: AugmentationConfig | None = None,
    ) -> None:
        self.policy, self.config, self.steps, self.seed = policy, config, steps, seed
        self.mesh, self.augmentation = mesh, augmentation
        self.optimizer, weights = config.transformation(), policy.weight_layout(mesh)
        still = {*config.frozen, *(policy.config.lora.groups if policy.config.lora else ())}
        self.frozen = {name for name in by_name(weights) if group_of(name) in still and not is_adapter(name)}
        if not (trained := self.trained_part(weights)):
            raise InputError("OptimizerConfig.frozen leaves nothing to train.")
        moments = _laid_out_like(trained, jax.eval_shape(self.optimizer.init, trained), mesh)
        self.layout = TrainState(weights, moments, trained if config.ema else None)
        shardings = jax.tree.map(lambda leaf: leaf.sharding, self.layout)
        self.start = jax.jit(self._start, out_shardings=shardings, donate_argnames="loaded")
        self.step = jax.jit(self._step, out_shardings=(shardings, None), donate_argnames="state")
        self.validation_loss = jax.jit(self._validation_loss)

    def tick(self, number: int) -> Tick:
        rates = {group: np.float32(self.config.rate(group, number, self.steps)) for group in typing.get_args(Group)}
        return Tick(np.uint32(self.seed), np.int32(number), rates)

    def trained_part(self, weights: Weights) -> Weights:
        return nested({name: weight for name, weight in by_name(weights).items() if name not in self.frozen})

    def _start(self, loaded: dict[str, Array]) -> TrainState:
        """The weights that were not loaded start afresh."""
        weights = nested(by_name(self.policy.initial_weights(jax.random.key(self.seed))) | loaded)
        trained = self.trained_part(weights)
        return TrainState(weights, self.optimizer.init(trained), trained if self.config.ema else None)

    def _step(self, state: TrainState, batch: Batch, tick: Tick) -> tuple[TrainState, Metrics]:
        def loss_of(trained: Weights, part: Batch, key: Key[Array, ""]) -> tuple[Array, Any]:
            weights = nested(by_name(state.weights) | by_name(trained))
            terms = self.policy.terms(weights, self._augment(part, key), key, dropout=True)
            means = added_means(terms, part, batch)
            return self.policy.weigh(means), (_by_source(terms["action"], part, batch), means)

        seed, number, rates = tick
        trained, key = self.trained_part(state.weights), jax.random.fold_in(jax.random.key(seed), number)
        with_gradients = functools.partial(jax.value_and_grad(loss_of, has_aux=True), trained)
        (loss, (sources, means)), gradients = self._in_parts(with_gradients, batch, key)
        updates, moments = self.optimizer.update(gradients, state.optimizer, trained)
        weights = by_name(state.weights)
        weights |= {name: weights[name] + rates[group_of(name)] * own for name, own in by_name(updates).items()}
        weights, average = nested(weights), None
        if self.config.ema:  # It forgets faster at first, or a short run would end near where it began.
            decay = jnp.minimum(self.config.ema, (1 + number) / (10 + number))
            average = optax.incremental_update(self.trained_part(weights), state.average, 1 - decay)
        return TrainState(weights, moments, average), Metrics(
            loss, optax.tree.norm(gradients), jnp.asarray(rates["expert"]), sources, self._logged(means, batch)
        )

    def _logged(self, means: dict[Term, Array], batch: Batch) -> dict[str, Array] | None:
        """With `truncated`, the share of the examples whose tokens had no room."""
        logged = {f"{name}_loss": mean for name, mean in means.items() if self.policy.term_weights[name]}
        if batch.said is not None and (speller := self.policy.prompter.speller):
            logged["truncated"] = jnp.mean((batch.said[:, -1] != NO_TOKEN) & (batch.said[:, -1] != speller.stop))
        return logged if len(logged) > 1 else None

    def _validation_loss(self, weights: Weights, batch: Batch, number: Int[Array, ""]) -> Float[Array, ""]:
        def loss_of(part: Batch, key: Key[Array, ""]) -> Array:
            return added_means(self.policy.terms(weights, part, key), part, batch)["action"]

        return self._in_parts(loss_of, batch, jax.random.key(number))

    def _in_parts(self, share: Callable[[Batch, Array], Any], batch: Batch, key: Key[Array, ""]) -> Any:
        """The sum of what each microbatch adds."""
        count = self.config.microbatches

        def add(total: Any, part: tuple[Batch, Array]) -> tuple[Any, None]:
            return optax.tree.add(total, share(*part)), None

        with jax.sharding.use_abstract_mesh(self.mesh.abstract_mesh):
            if count == 1:
                return share(batch, key)
            # Rows are dealt out in turn, so that every device has some of each part.
            parts = jax.tree.map(lambda rows: rows.reshape(-1, count, *rows.shape[1:]).swapaxes(0, 1), batch)
            zero = optax.tree.zeros_like(jax.eval_shape(share, take(parts, 0), key))
            return jax.lax.scan(add, zero, (parts, jax.random.split(key, count)))[0]

    def _augment(self, batch: Batch, key: Key[Array, ""]) -> Batch:
        if self.augmentation is None:
            return batch
        keys = jax.random.split(jax.random.fold_in(key, 3), len(self.policy.slots))
        # Moving the pixels would falsify an answer's box, and the points that a pointer is taught.
        pinned = ~batch.valid[:, 0] | (batch.points is not None)
        images = tuple(
            augment(self.augmentation, frames, slot.age is not None and "wrist" not in slot.camera, key, pinned)
            for frames, slot, key in zip(batch.inputs.images, self.policy.slots, keys, strict=True)
        )
        return batch._replace(inputs=batch.inputs._replace(images=images))


def _kernel_axes(weights: Weights) -> Weights:
    """Those that each kernel reads and writes. Any before them are of stacked layers."""

    def axes(path: jax.tree_util.KeyPath, weight: Array) -> optax.contrib.MuonDimensionNumbers | None:
        name = jax.tree_util.keystr(path, simple=True, separator=".")
        reads = (-4, -3, -2) if ".convolutions." in name else -2
        return optax.contrib.MuonDimensionNumbers(reads, -1) if name.endswith(".kernel") else None

    return jax.tree.map_with_path(axes, weights)


def _laid_out_like(weights: Weights, state: Any, mesh: AnyMesh) -> Any:
    """An optimizer's state, in which each moment is sharded as its weight is."""
    named = by_name(weights)

    def layout(path: jax.tree_util.KeyPath, leaf: jax.ShapeDtypeStruct) -> jax.ShapeDtypeStruct:
        keys = itertools.takewhile(lambda key: isinstance(key, jax.tree_util.DictKey), reversed(path))
        name = jax.tree_util.keystr(tuple(keys)[::-1], simple=True, separator=".")
        return named[name] if name in named else leaf.update(sharding=weight_sharding(mesh, leaf.shape))

    return jax.tree.map_with_path(layout, state)


def _by_source(losses: Losses, part: Batch, whole: Batch) -> Float[Array, "2 source"] | None:
    """Both are means over the whole batch's valid rows, so that they add up over microbatches as the loss does."""
    if part.sources is None:
        return None
    values = jnp.stack([losses, jnp.ones_like(losses)])[..., None] * part.sources[None, :, None]
    return values.sum(axis=(1, 2), where=part.valid[None, ..., None]) / whole.valid.sum().clip(1)
