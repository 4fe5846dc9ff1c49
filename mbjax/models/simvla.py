"""SimVLA: Pi0's two sets of weights, with a backbone that also speaks.

The prompt is read once. The expert's tokens and the spoken ones each attend to its keys and values in a pass of their
own, so neither can see the other.
"""

import dataclasses
from typing import Literal

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jaxtyping import Array, Bool, Float, Int, Key

from mbjax.core.config import Count, NonNegative, record
from mbjax.core.episode import Batch, Inputs, Term
from mbjax.core.numeric import AnyArray
from mbjax.models.fast import FastConfig
from mbjax.models.kernels import product
from mbjax.models.layers import Memory, learned_table, sinusoid
from mbjax.models.network import Sizes
from mbjax.models.pi0 import JointConfig, Pi0
from mbjax.models.pointing import pointing_losses
from mbjax.models.speech import HUNDREDTHS, LOCATIONS, STOP, SYMBOLS
from mbjax.models.transformer import make_norm

Ids = Int[AnyArray, "batch token"]


@record
class SimVlaConfig(JointConfig):
    """The defaults are the first stage's. Each loss is a mean over its own elements, and the flow's weighs 1."""

    kind: Literal["simvla"] = "simvla"
    insulated: bool = True  # The flow's gradient stops where the expert reads the backbone.
    fast_weight: NonNegative = 1.0
    answer_weight: NonNegative = 1.0
    point_weight: NonNegative = 0.0  # Teaches a pointer where the target is. This is not in the paper.
    fast: FastConfig = dataclasses.field(default_factory=FastConfig)
    answer_tokens: Count = 64  # The most that an answer has.

    def __post_init__(self) -> None:
        JointConfig.__post_init__(self)
        if self.point_weight and not (self.pointing and self.pointing.depth):
            raise ValueError("point_weight needs a pointer with a PointingConfig.depth")

    @property
    def weights(self) -> dict[Term, float]:
        return {"fast": self.fast_weight, "answer": self.answer_weight, "point": self.point_weight}


class SimVla(Pi0):
    def __init__(self, config: SimVlaConfig, sizes: Sizes, rngs: nnx.Rngs) -> None:
        super().__init__(config, sizes, rngs)
        self.insulated, self.answer_tokens = config.insulated, config.answer_tokens
        width, std = config.language.width, 1 / self.word_scale
        self.symbols = learned_table(len(SYMBOLS) + config.fast.vocabulary, width, std, rngs)
        # Near places and near numbers start alike, so that what is learned of one carries over to its neighbors.
        scales = (sinusoid(np.linspace(0, 60, len(own)), width, 40) for own in (LOCATIONS, HUNDREDTHS))
        smooth = std * 2**0.5 * jnp.vstack([own * sign for own, sign in zip(scales, (1, -1), strict=True)])
        self.symbols[...] = self.symbols[...].at[STOP + 1 : STOP + 1 + len(smooth)].set(smooth)
        self.output_norm = make_norm(config.language, self.family.style, config.precision, rngs)

    def terms(self, batch: Batch, key: Key[Array, ""], dropout_key: Key[Array, ""] | None = None) -> dict[Term, Array]:
        reading, present = self.read(batch.inputs, dropout_key), batch.inputs.prompt.present
        heard = jax.lax.stop_gradient(reading) if self.insulated else reading
        terms: dict[Term, Array] = {"action": self.flow_losses(batch, heard, key)}
        if batch.said is not None:
            before = jnp.pad(batch.said[:, :-1].clip(0), ((0, 0), (1, 0)), constant_values=self._stop)
            place = np.arange(before.shape[1])
            scores, _ = self._continue(reading.trace.memory, present, before, place, place <= place[:, None])
            chosen = jnp.take_along_axis(scores, batch.said[..., None], axis=-1, mode="clip")[..., 0]
            terms["fast"] = terms["answer"] = jax.nn.logsumexp(scores, axis=-1) - chosen
        if batch.points is not None and reading.sighting.heat is not None:
            terms["point"] = pointing_losses(reading.sighting.heat, batch.points)
        return terms

    def speak(self, inputs: Inputs) -> Ids:
        """The likeliest token at each turn, until every row has stopped. Each turn adds its keys and values."""
        reading = self.read(inputs)
        present, most = inputs.prompt.present, self.answer_tokens + 1
        said = jnp.full((len(present), most + 1), self._stop)
        cache = jax.tree.map(
            lambda own: jnp.pad(own, [(0, 0), (0, 0), (0, most), (0, 0), (0, 0)]), reading.trace.memory
        )

        def going(state: tuple) -> Bool[Array, ""]:
            place, said, _ = state
            return (place < most) & ((place == 0) | (said[:, place] != self._stop).any())

        def add_token(state: tuple) -> tuple:
            place, said, cache = state
            earlier = jnp.append(jnp.arange(most) < place, True)[None]
            scores, own = self._continue(cache, present, said[:, place, None], place[None], earlier)
            cache = jax.tree.map(lambda old, new: old.at[:, :, present.shape[1] + place].set(new[:, :, 0]), cache, own)
            stopped = (place > 0) & (said[:, place] == self._stop)
            return place + 1, said.at[:, place + 1].set(jnp.where(stopped, self._stop, scores[:, 0].argmax(-1))), cache

        return jax.lax.while_loop(going, add_token, (jnp.int32(0), said, cache))[1][:, 1:]

    def embed(self, ids: Ids) -> Float[Array, "batch token width"]:
        words, symbols = self.words[ids.clip(max=self._stop - 1)], self.symbols[(ids - self._stop).clip(0)]
        return (self.word_scale * jnp.where(ids[..., None] < self._stop, words, symbols)).astype(self.config.precision)

    @property
    def _stop(self) -> int:
        """It also starts what is said."""
        return self.sizes.vocabulary + STOP

    def _continue(
        self, past: Memory, present: Bool[AnyArray, "batch prompt"], ids: Ids, place: AnyArray, among: AnyArray
    ) -> tuple[Float[Array, "batch token vocabulary"], Memory]:
        """The scores of each next token. `among` masks whatever follows the prompt in `past`, and then `ids`."""
        prompt = jnp.repeat(present[:, None], ids.shape[1], axis=1)
        mask = jnp.concatenate([prompt, jnp.broadcast_to(among, (len(ids), *among.shape))], axis=-1)
        trace = self.language(self.embed(ids), mask, present.sum(axis=1, keepdims=True) + place[None], past=past)
        # The tables score what comes out too. One that starts from scratch has entries near 1, and is scaled down.
        x = self.output_norm(trace.last) * (self.config.language.width**-0.5 if self.config.family == "plain" else 1)
        scores = [product(x, table[...].T) for table in (self.words, self.symbols)]
        return jnp.concatenate(scores, axis=-1).astype(jnp.float32), trace.memory
