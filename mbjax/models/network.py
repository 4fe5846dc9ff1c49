"""What the networks of all policies share: their settings, their interface, and how they look at their pictures."""

import abc
import dataclasses
from typing import Generic, NamedTuple, TypeVar

import jax.numpy as jnp
import numpy as np
from flax import nnx
from jaxtyping import Array, Float, Key

from mbjax.core.config import Count, record
from mbjax.core.episode import Batch, Inputs, Term
from mbjax.models.families import FamilyName
from mbjax.models.flow import Losses
from mbjax.models.layers import FeedForward, Precision, Tokens, learned_table
from mbjax.models.pixels import prepare_images
from mbjax.models.pointing import Heat, Pointer, PointingConfig, PointTokens
from mbjax.models.transformer import TransformerConfig
from mbjax.models.vision import VisionConfig, VisionEncoder


@record
class NetworkConfig:
    family: FamilyName = "plain"  # Of the language model or text encoder.
    vision: VisionConfig = dataclasses.field(default_factory=VisionConfig)
    language: TransformerConfig = dataclasses.field(default_factory=TransformerConfig)
    vocabulary: Count | None = None  # Rows in the table of words. By default one for each word in the data.
    pointing: PointingConfig | None = None
    precision: Precision = "float32"

    def __post_init__(self) -> None:
        if self.pointing and self.vision.patch % self.pointing.stride:
            raise ValueError("VisionConfig.patch must be a multiple of PointingConfig.stride")


class Sizes(NamedTuple):
    """What the data decides."""

    cameras: int
    slot_cameras: tuple[int, ...]  # The camera of each picture.
    state: int
    chunk: tuple[int, int]
    vocabulary: int
    point_tokens: bool  # Whether points come as numbers, and not spelled out in the instruction.


class Sighting(NamedTuple):
    tokens: Tokens  # Those of each picture in turn, and then those of the prompt's points.
    found: Float[Array, "batch value"] | None = None  # By a pointer.
    heat: Heat | None = None


Config = TypeVar("Config", bound=NetworkConfig)


class Network(nnx.Module, Generic[Config]):
    """Takes normalized states and actions. A subclass sets `config`, and adds the parts that it needs in turn."""

    config: Config

    @abc.abstractmethod
    def losses(self, batch: Batch, key: Key[Array, ""], dropout_key: Key[Array, ""] | None = None) -> Losses:
        """Of each row of each chunk. Those of rows that are not valid mean nothing."""

    @abc.abstractmethod
    def sample(self, inputs: Inputs, keys: Key[Array, " batch"]) -> Float[Array, "batch horizon action"]: ...

    def terms(self, batch: Batch, key: Key[Array, ""], dropout_key: Key[Array, ""] | None = None) -> dict[Term, Array]:
        """The loss of each element of each term. Only those that `batch.counted` marks mean anything."""
        return {"action": self.losses(batch, key, dropout_key)}

    def add_eyes(self, sizes: Sizes, width: int, marks: bool, rngs: nnx.Rngs) -> None:
        """With `marks`, a learned vector tells each camera's tokens from the others'."""
        self.sizes, dtype, pointing = sizes, self.config.precision, self.config.pointing
        self.camera_marks = learned_table(sizes.cameras, width, 0.5, rngs) if marks else None
        stem = (pointing.channels, pointing.stride) if pointing else ()
        self.vision = VisionEncoder(self.config.vision, width, dtype, rngs, *stem)
        self.point_tokens = PointTokens(width, dtype, rngs) if sizes.point_tokens else None

    def add_pointer(self, text_width: int, hidden: int, outputs: int, rngs: nnx.Rngs) -> None:
        if pointing := self.config.pointing:
            each, dtype = 3 * pointing.points + pointing.glimpse * self.config.vision.tokens, self.config.precision
            inputs = each * len(self.sizes.slot_cameras)
            self.pointer = Pointer(pointing, text_width, dtype, rngs)
            self.hint = FeedForward(inputs + self.sizes.state, hidden, outputs, dtype=dtype, rngs=rngs)

    def look(self, inputs: Inputs, text: Float[Array, "batch _token _width"]) -> Sighting:
        vision, prompt, found, heat = self.config.vision, inputs.prompt, None, None
        size = vision.image_height, vision.image_width
        images = jnp.stack([prepare_images(frames, *size, vision.resize) for frames in inputs.images], axis=1)
        grids = images.reshape(-1, *images.shape[2:])
        if self.config.pointing:
            is_word = prompt.present & (prompt.inserts < 0)
            grids, found, heat = self.pointer(images, jnp.mean(text, axis=1, where=is_word[..., None]), prompt.seen)
        tokens = self.vision(grids).reshape(*images.shape[:2], vision.tokens, -1)
        if found is not None and heat is not None:  # Each picture's tokens are told of the points in it.
            by_slot = found.reshape(len(found), -1, images.shape[1]).swapaxes(1, 2)
            tokens += self.pointer.tell(by_slot)[:, :, None]
        if self.camera_marks is not None:
            tokens += self.camera_marks[np.array(self.sizes.slot_cameras)][None, :, None].astype(tokens.dtype)
        tokens = tokens.reshape(len(tokens), -1, tokens.shape[-1])
        if self.point_tokens is not None:
            tokens = jnp.concatenate([tokens, self.point_tokens(prompt.points)], axis=1)
        return Sighting(tokens, found, heat)

    def hint_from(self, sighting: Sighting, inputs: Inputs) -> Float[Array, "batch hint"] | None:
        """A short way from what the pointer has found to the actions."""
        if (pointing := self.config.pointing) is None or sighting.found is None:
            return None
        seen = jnp.repeat(inputs.prompt.seen, self.config.vision.tokens, axis=1)[..., None]
        glimpses = sighting.tokens[:, : seen.shape[1], : pointing.glimpse] * seen
        return self.hint(jnp.concatenate([sighting.found, inputs.state, glimpses.reshape(len(seen), -1)], axis=-1))
