"""Pictures and phrases as unit vectors, whose dot product says how well they match."""

import functools
from collections.abc import Callable, Sequence

import jax
import jax.numpy as jnp
import numpy as np
from etils import epath
from jaxtyping import Float, UInt8
from PIL import Image

from mbjax.core.arrays import pad_rows
from mbjax.core.errors import InputError
from mbjax.core.mesh import one_device_mesh
from mbjax.core.numeric import AnyArray
from mbjax.models.pixels import prepare_images
from mbjax.models.pretrained.checkpoint import Checkpoint
from mbjax.models.pretrained.siglip import load_siglip, read_config
from mbjax.models.siglip import Embeddings, Siglip

UnitVectors = Float[np.ndarray, "row width"]

IMAGE_BATCH, TEXT_BATCH = 4, 8  # On a CPU, larger batches gain under 10% and waste more on padding.


class ImageTextModel:
    """A pretrained SigLIP or SigLIP2, from a Hugging Face name or a folder.

    Rows run in padded batches of one size. So nothing is compiled per count, and no row depends on another.
    """

    def __init__(self, name_or_folder: epath.PathLike) -> None:
        checkpoint = Checkpoint(name_or_folder)
        self.config = read_config(checkpoint)
        self.width = self.config.vision.transformer.width
        self._resampling = _read_resampling(checkpoint)
        self._tokenizer = checkpoint.tokenizer(self.config.text_length).compile()
        self._model = load_siglip(checkpoint, "float32", one_device_mesh())

    def embed_images(self, images: UInt8[AnyArray, "row _height _width 3"]) -> UnitVectors:
        """Pictures of any size are stretched to the model's square."""
        images = np.asarray(images)
        if images.dtype != np.uint8 or images.ndim != 4 or images.shape[3] != 3 or 0 in images.shape[1:]:
            raise InputError(f"Images must be uint8 [n, height, width, 3], not {images.dtype} {list(images.shape)}.")
        return self._in_batches(self._encode_images, images, IMAGE_BATCH)

    def embed_texts(self, texts: Sequence[str]) -> UnitVectors:
        """Texts are lower-cased, as in the model's training, and cut to its length in tokens."""
        if isinstance(texts, str) or not all(isinstance(text, str) for text in texts):
            raise InputError(f"Texts must be a list of strings, not {texts!r:.80}.")
        encodings = self._tokenizer.encode_batch([text.lower() for text in texts])
        ids = np.array([encoding.ids for encoding in encodings], np.int32)
        return self._in_batches(functools.partial(_encode, Siglip.embed_texts, self._model), ids, TEXT_BATCH)

    def _encode_images(self, images: UInt8[np.ndarray, "batch _height _width 3"]) -> Embeddings:
        # The published preprocessing is Pillow's. A resize that merely rounds otherwise moves a vector by 1%.
        side = self.config.image_side
        squares = np.array([Image.fromarray(image).resize((side, side), self._resampling) for image in images])
        return _encode(Siglip.embed_images, self._model, prepare_images(squares, side, side))

    def _in_batches(self, embed: Callable[[np.ndarray], Embeddings], rows: np.ndarray, size: int) -> UnitVectors:
        vectors = np.empty((len(rows), self.width), np.float32)
        for first in range(0, len(rows), size):
            batch = rows[first : first + size]
            vectors[first : first + size] = np.asarray(embed(pad_rows(batch, size)))[: len(batch)]
        return vectors


def _read_resampling(checkpoint: Checkpoint) -> Image.Resampling:
    resample = checkpoint.settings("preprocessor_config.json").get("resample")
    try:
        return Image.Resampling(resample)
    except ValueError:
        raise InputError(f"{checkpoint.name}: resample is {resample!r}, which is not a Pillow filter.") from None


@functools.partial(jax.jit, static_argnames="embed")
def _encode(embed: Callable[[Siglip, AnyArray], Embeddings], model: Siglip, inputs: AnyArray) -> Embeddings:
    with jax.default_matmul_precision("float32"):  # Accelerators would otherwise round the factors.
        vectors = embed(model, inputs).astype(jnp.float32)
    return vectors / jnp.linalg.norm(vectors, axis=-1, keepdims=True)
