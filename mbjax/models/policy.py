"""A network with all that it takes to meet a robot: its embodiment, tokenizer and statistics."""

import copy
import dataclasses
import functools
from collections.abc import Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jaxtyping import Array, Float, Key

from mbjax.core.actions import commanded, decode_actions
from mbjax.core.episode import Batch, Frames, Inputs, Observation, Term
from mbjax.core.errors import InputError
from mbjax.core.mesh import AnyMesh, weight_layout
from mbjax.models.base import BasePolicy, Chunks
from mbjax.models.bins import Bins
from mbjax.models.groups import Weights
from mbjax.models.lora import add_adapters, merge_adapters
from mbjax.models.molmobot import MolmoBot, MolmoBotConfig
from mbjax.models.network import Network, Sizes
from mbjax.models.normalization import Normalizer
from mbjax.models.observations import Checked, check_observation, check_question
from mbjax.models.pi0 import Pi0, Pi0Config
from mbjax.models.prompts import Prompter
from mbjax.models.simvla import SimVla, SimVlaConfig
from mbjax.models.spec import PolicySpec
from mbjax.models.speech import ChunkScaler, Scribe
from mbjax.models.spoc import Spoc
from mbjax.models.tokenizer import FIRST_WORD, PublishedTokenizer, WordTokenizer


class Policy(BasePolicy):
    """`sample` is for using a policy, and `loss` for training one."""

    def __init__(self, spec: PolicySpec, weights: Weights = None, tokenizer: PublishedTokenizer | None = None) -> None:
        self.spec, self.weights, self.tokenizer = spec, weights, tokenizer
        self.config = config = spec.config
        super().__init__(commanded(spec.embodiment, config.action_mode, config.max_delta), config.execute, config.sight)
        self.slots = config.sight.slots(spec.embodiment.camera_names)
        fit = functools.partial(
            Normalizer.fit, grippers_by_limits=config.grippers_by_limits, min_scale=config.min_scale
        )
        self.states = fit(spec.statistics.state, config.state_scaling, spec.embodiment.state)
        unfelt = [item.meaning in config.unfelt for item in spec.embodiment.state]
        self.states = self.states._replace(scale=np.where(unfelt, np.float32(np.inf), self.states.scale))
        self.actions = fit(spec.statistics.action, config.action_scaling, spec.embodiment.action)
        self._words = max(config.model.vocabulary or 0, FIRST_WORD + len(spec.vocabulary))
        self.prompter = Prompter(config, tokenizer or WordTokenizer(spec.vocabulary), self.states, self._words)
        if config.bins:
            self.actions = self.actions._replace(center=0 * self.actions.center, scale=self.actions.scale**0)
        self._graph, self._abstract = nnx.split(nnx.eval_shape(lambda: self._build(jax.random.key(0))))
        self._sample, self._speak = _sampler(self._graph, self.states), _speaker(self._graph)

    @property
    def parameter_count(self) -> int:
        return sum(leaf.size for leaf in jax.tree.leaves(self._abstract))

    def sample(
        self, observation: Observation, seed: int | Sequence[int] = 0, rename: Mapping[str, str] | None = None
    ) -> Chunks:
        """The next chunk of actions, in the embodiment's own units. Run the first `config.execute` and ask again.

        `rename` maps the observation's names for cameras to the policy's. A batch may have a seed for each row.
        """
        images, seen, state, texts = check_observation(self.embodiment, self.config.sight, observation, rename or {})
        inputs = Inputs(images, state, self.prompter(texts, seen, state))
        seeds = np.broadcast_to(np.asarray(seed, np.uint32), len(state))
        chunk = self.actions.restore(np.asarray(self._sample(self.weights, inputs, seeds)))
        chunk = decode_actions(self.embodiment, self.config.action_mode, chunk, state)
        return chunk[0] if isinstance(observation.instruction, str) else chunk

    def answer(self, images: Frames, questions: Sequence[str]) -> list[str]:
        """What a SimVLA policy says to a batch of questions, each about its own row of the frames."""
        if (speller := self.prompter.speller) is None:
            raise InputError(f"Only a SimVLA policy answers questions, and this is a {self.config.model.kind} one.")
        frames, seen, state, texts = check_question(self.embodiment, self.config.sight, images, questions)
        said = self._speak(self.weights, Inputs(frames, state, self.prompter(texts, seen, state, asked=True)))
        return list(map(speller.read_out, np.asarray(said).tolist()))

    def scribe(self, answers: bool) -> Scribe | None:
        """For the tokens that training wants said, if there are any. Only some runs have `answers`."""
        model, speller = self.config.model, self.prompter.speller
        if not (speller and isinstance(model, SimVlaConfig) and (answers or model.fast_weight)):
            return None
        if model.fast_weight and not self.spec.fast:
            raise InputError("This policy's FAST tokenizer has not been fitted.")
        scaler = ChunkScaler(self.spec.embodiment, self.spec.statistics.action, self.config.min_scale)
        return Scribe(speller, scaler, self.spec.fast if model.fast_weight else None, answers * model.answer_tokens)

    @property
    def term_weights(self) -> dict[Term, float]:
        model = self.config.model
        return {"action": 1.0, **(model.weights if isinstance(model, SimVlaConfig) else {})}

    def loss(self, weights: Weights, batch: Batch, key: Key[Array, ""], dropout: bool = False) -> Float[Array, ""]:
        """A pure function of a batch whose actions are in the policy's `action_mode`."""
        return self.weigh(added_means(self.terms(weights, batch, key, dropout), batch, batch))

    def terms(self, weights: Weights, batch: Batch, key: Key[Array, ""], dropout: bool = False) -> dict[Term, Array]:
        """Of each element. The loss weighs each term's mean over the elements that are `batch.counted`."""
        batch = batch._replace(
            inputs=_normalize(self.states, batch.inputs), actions=self.actions.normalize(batch.actions)
        )
        return self.network(weights).terms(batch, key, jax.random.fold_in(key, 2) if dropout else None)

    def weigh(self, means: Mapping[Term, Array]) -> Float[Array, ""]:
        return jnp.stack([self.term_weights[name] * mean for name, mean in means.items()]).sum()

    def network(self, weights: Weights) -> Any:
        return nnx.merge(self._graph, weights)

    def initial_weights(self, key: Key[Array, ""]) -> Weights:
        return nnx.to_pure_dict(nnx.state(self._build(key)))

    def weight_layout(self, mesh: AnyMesh, rounded: bool = False) -> Weights:
        """The shape, type and sharding of each weight. If `rounded`, kernels have the type in which they are used."""
        rounded = rounded and jax.default_backend() != "cpu"  # There XLA would widen them again for every query.
        return weight_layout(self._abstract, mesh, self.config.model.precision if rounded else None)

    def with_weights(self, weights: Weights) -> "Policy":
        """A twin that shares all that this policy has compiled."""
        twin = copy.copy(self)
        twin.weights = weights
        return twin

    def with_text_tokens(self, tokens: int) -> "Policy":
        """A twin that compiles one program for all instructions of up to so many tokens."""
        twin, config = copy.copy(self), dataclasses.replace(self.config, text_tokens=tokens)
        twin.prompter = Prompter(config, self.prompter.tokenizer, self.states, self._words)
        return twin

    def without_adapters(self) -> "Policy":
        """The same policy, with any LoRA merged into its weights."""
        if self.config.lora is None:
            return self
        spec = dataclasses.replace(self.spec, config=dataclasses.replace(self.config, lora=None))
        return Policy(spec, merge_adapters(self.weights, self.config.lora), self.tokenizer)

    def _prompt_length(self, checked: Checked) -> int:
        return self.prompter(checked.instructions, checked.seen, checked.state).ids.shape[1]

    def _build(self, key: Key[Array, ""]) -> Network:
        model, cameras, rngs = self.config.model, self.embodiment.camera_names, nnx.Rngs(key)
        sizes = Sizes(
            cameras=len(cameras),
            slot_cameras=tuple(cameras.index(slot.camera) for slot in self.slots),
            state=len(self.embodiment.state),
            chunk=(self.config.horizon, len(self.embodiment.action)),
            vocabulary=self._words,
            point_tokens=self.prompter.point_tokens,
        )
        if isinstance(model, MolmoBotConfig):
            network = MolmoBot(model, sizes, rngs)
        elif isinstance(model, Pi0Config):
            network = Pi0(model, sizes, rngs)
        elif isinstance(model, SimVlaConfig):
            network = SimVla(model, sizes, rngs)
        else:
            network = Spoc(model, sizes, Bins(self.spec.statistics), rngs)
        if self.config.lora:
            add_adapters(network, self.config.lora, rngs)
        return network


def added_means(terms: Mapping[Term, Array], part: Batch, whole: Batch) -> dict[Term, Float[Array, ""]]:
    """What a part of a batch adds to each term's mean over the whole."""
    return {name: own.sum(where=part.counted[name]) / whole.counted[name].sum().clip(1) for name, own in terms.items()}


def _sampler(graph: nnx.GraphDef, states: Normalizer) -> Any:
    """One compiled call. It holds no policy, so that a policy's weights are freed with it."""

    def sample(weights: Weights, inputs: Inputs, seeds: Array) -> Array:
        return nnx.merge(graph, weights).sample(_normalize(states, inputs), jax.vmap(jax.random.key)(seeds))

    return jax.jit(sample)


def _speaker(graph: nnx.GraphDef) -> Any:
    return jax.jit(lambda weights, inputs: nnx.merge(graph, weights).speak(inputs))


def _normalize(states: Normalizer, inputs: Inputs) -> Inputs:
    return inputs._replace(state=states.normalize(inputs.state))
