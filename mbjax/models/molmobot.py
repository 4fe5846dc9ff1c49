"""MolmoBot (section 8.1 of the paper): a vision-language model whose every layer conditions a flow-matching expert."""

import dataclasses

import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Bool, Float, Key

from mbjax.core.config import record
from mbjax.core.embodiment import Embodiment
from mbjax.core.episode import Batch, Inputs
from mbjax.core.images import prepare_images
from mbjax.models.action_expert import ActionExpert, ActionExpertConfig
from mbjax.models.flow import Denoiser, FlowConfig, flow_loss, flow_sample
from mbjax.models.layers import FeedForward, Precision, learned_table
from mbjax.models.pointing import Pointer, PointingConfig
from mbjax.models.tokenizer import PAD
from mbjax.models.transformer import Transformer, TransformerConfig
from mbjax.models.vision import VisionConfig, VisionEncoder


@record
class MolmoBotConfig:
    vision: VisionConfig = dataclasses.field(default_factory=VisionConfig)
    language: TransformerConfig = dataclasses.field(default_factory=TransformerConfig)
    expert: ActionExpertConfig = dataclasses.field(default_factory=ActionExpertConfig)
    flow: FlowConfig = dataclasses.field(default_factory=FlowConfig)
    pointing: PointingConfig | None = None
    precision: Precision = "float32"

    def __post_init__(self) -> None:
        if self.pointing and self.vision.patch % self.pointing.stride:
            raise ValueError("VisionConfig.patch must be a multiple of PointingConfig.stride")


def prefix_mask(image_tokens: int, present: Bool[Array, "batch token"]) -> Bool[Array, "batch token token"]:
    """Image tokens come first and see each other both ways. Text is causal, and nothing sees padding."""
    place = jnp.arange(present.shape[1])
    return ((place <= place[:, None]) | (place < image_tokens)[None])[None] & present[:, None]


class MolmoBot(nnx.Module):
    """Takes normalized states and actions."""

    def __init__(
        self, config: MolmoBotConfig, embodiment: Embodiment, horizon: int, vocabulary: int, rngs: nnx.Rngs
    ) -> None:
        self.config, self.cameras = config, embodiment.camera_names
        self.chunk_shape = (horizon, len(embodiment.action))
        dtype, width, pointing, state = config.precision, config.language.width, config.pointing, len(embodiment.state)
        self.words = learned_table(vocabulary, width, 1.0, rngs)
        self.camera_marks = learned_table(len(self.cameras), width, 0.5, rngs)
        channels, stride = (pointing.channels, pointing.stride) if pointing else (3, 1)
        self.vision = VisionEncoder(config.vision, channels, stride, width, dtype, rngs)
        self.language = Transformer(config.language, "qwen3", dtype, rngs)
        self.expert = ActionExpert(config.expert, config.language.depth, width, state, self.chunk_shape, dtype, rngs)
        if pointing:
            self.pointer = Pointer(pointing, width, dtype, rngs)
            inputs = 3 * pointing.points * len(self.cameras) + state
            self.hint = FeedForward(inputs, config.expert.mlp_width, config.expert.width, dtype=dtype, rngs=rngs)

    def loss(self, batch: Batch, key: Key[Array, ""]) -> Float[Array, ""]:
        return flow_loss(self.config.flow, self._read(batch.inputs), batch.actions, batch.valid, key)

    def sample(self, inputs: Inputs, key: Key[Array, ""]) -> Float[Array, "batch horizon action"]:
        return flow_sample(self.config.flow, self._read(inputs), (len(inputs.state), *self.chunk_shape), key)

    def _read(self, inputs: Inputs) -> Denoiser:
        size = self.config.vision.image_height, self.config.vision.image_width
        images = jnp.stack([prepare_images(inputs.images[name], *size) for name in self.cameras], axis=1)
        text, is_word = self.words[inputs.tokens].astype(self.config.precision), inputs.tokens != PAD
        grids, hint = images.reshape(-1, *images.shape[2:]), None
        if self.config.pointing:
            grids, points = self.pointer(images, jnp.mean(text, axis=1, where=is_word[..., None]))
            hint = self.hint(jnp.concatenate([points, inputs.state], axis=-1))

        seen = self.vision(grids).reshape(len(text), len(self.cameras), -1, text.shape[-1])
        seen = (seen + self.camera_marks[None, :, None].astype(seen.dtype)).reshape(len(text), -1, text.shape[-1])
        present = jnp.pad(is_word, ((0, 0), (seen.shape[1], 0)), constant_values=True)
        hidden = self.language(jnp.concatenate([seen, text], axis=1), prefix_mask(seen.shape[1], present))
        return self.expert(hidden, present, inputs.state, hint)
