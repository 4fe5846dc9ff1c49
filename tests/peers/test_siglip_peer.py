"""Real weights against `transformers`, from raw pixels and strings. `make test-peers` runs this."""

import pathlib
import subprocess

import numpy as np
import pytest
from support import peers

from mbjax.models.pretrained.image_text import ImageTextModel

PEERS_PYTHON = peers.python("transformers")
RELATIVE_ERROR = 1e-3  # The vectors have unit length, so their distance is a relative error.
TEXTS = ["a red ball", "A Green  BALL.", "the blue ball, please!", "", "crème brûlée 杯子", "very " * 80 + "long"]

pytestmark = peers.needed


def balls(height, width):
    """A red, a green and a blue one, on a grainy white ground."""
    row, column = np.ogrid[:height, :width]
    inside = np.hypot(row - height / 2, column - width / 2) < min(height, width) / 3
    pictures = np.where(inside[..., None], 215 * np.eye(3, dtype=int)[:, None, None], 235)
    return (pictures + np.random.default_rng(0).integers(20, size=pictures.shape)).astype(np.uint8)


@pytest.mark.parametrize("name", ["google/siglip2-base-patch16-224", "google/siglip-base-patch16-224"])
def test_embeddings_equal_those_of_transformers(name, tmp_path):
    images = {"native": balls(224, 224), "enlarged": balls(96, 128), "shrunk": balls(360, 640)}
    np.savez(tmp_path / "in.npz", texts=TEXTS, **images)
    script = pathlib.Path(__file__).with_name("transformers_siglip.py")
    subprocess.run([PEERS_PYTHON, script, name, tmp_path / "in.npz", tmp_path / "out.npz"], check=True)
    theirs = np.load(tmp_path / "out.npz")

    model = ImageTextModel(name)
    ours = {"texts": model.embed_texts(TEXTS)} | {kind: model.embed_images(rows) for kind, rows in images.items()}
    errors = {kind: float(np.linalg.norm(ours[kind] - theirs[kind], axis=1).max()) for kind in ours}
    print(errors)
    assert max(errors.values()) < RELATIVE_ERROR
    assert (ours["native"] @ ours["texts"].T).argmax(axis=1).tolist() == [0, 1, 2]
