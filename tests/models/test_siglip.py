"""A tiny random checkpoint in the Hugging Face layout, against NumPy and Pillow. Real weights are in tests/peers."""

import json
import shutil
import sys

import huggingface_hub
import jax
import ml_dtypes
import numpy as np
import pytest
import scipy.special
import tokenizers
from PIL import Image
from safetensors.numpy import save_file

from mbjax.core.errors import InputError
from mbjax.core.mesh import MeshConfig, make_mesh
from mbjax.models.pretrained import image_text
from mbjax.models.pretrained.checkpoint import Checkpoint
from mbjax.models.pretrained.image_text import ImageTextModel
from mbjax.models.pretrained.siglip import load_siglip

DEPTH, WIDTH, HEADS, MLP_WIDTH, LENGTH = 2, 16, 2, 24, 6
SIDE, PATCH, ACROSS = 14, 4, 3  # A margin is left over, as in the 384 px models.
WORDS = ["<unk>", "<pad>", "a", "red", "mug"]
FLOAT32_ATOL = 1e-5  # On unit vectors, after two layers.
IMAGES = np.random.default_rng(0).integers(256, size=(9, SIDE, SIDE, 3), dtype=np.uint8)


def random_tensors():
    layers = {
        "vision_model.embeddings.patch_embedding": (WIDTH, 3, PATCH, PATCH),
        "vision_model.post_layernorm": (WIDTH,),
        "vision_model.head.attention.out_proj": (WIDTH, WIDTH),
        "vision_model.head.layernorm": (WIDTH,),
        "text_model.final_layer_norm": (WIDTH,),
        "text_model.head": (WIDTH, WIDTH),
    }
    blocks = [f"{tower}_model.encoder.layers.{layer}" for tower in ("vision", "text") for layer in range(DEPTH)]
    for block in blocks:
        layers |= {f"{block}.self_attn.{part}_proj": (WIDTH, WIDTH) for part in ("q", "k", "v", "out")}
        layers |= {f"{block}.layer_norm{number}": (WIDTH,) for number in (1, 2)}
    for block in [*blocks, "vision_model.head"]:
        layers |= {f"{block}.mlp.fc1": (MLP_WIDTH, WIDTH), f"{block}.mlp.fc2": (WIDTH, MLP_WIDTH)}
    shapes = {
        "logit_scale": (1,),
        "vision_model.embeddings.position_embedding.weight": (ACROSS**2, WIDTH),
        "vision_model.head.probe": (1, 1, WIDTH),
        "vision_model.head.attention.in_proj_weight": (3 * WIDTH, WIDTH),
        "vision_model.head.attention.in_proj_bias": (3 * WIDTH,),
        "text_model.embeddings.token_embedding.weight": (len(WORDS), WIDTH),
        "text_model.embeddings.position_embedding.weight": (LENGTH, WIDTH),
    }
    for layer, shape in layers.items():
        shapes |= {f"{layer}.weight": shape, f"{layer}.bias": shape[:1]}
    rng = np.random.default_rng(1)
    # Values that bfloat16 holds exactly, so that a checkpoint of either type gives the same model.
    return {name: rng.normal(0, 0.5, shape).astype(ml_dtypes.bfloat16).astype("f4") for name, shape in shapes.items()}


TENSORS = random_tensors()


def linear(x, layer):
    return x @ TENSORS[f"{layer}.weight"].T + TENSORS[f"{layer}.bias"]


def norm(x, layer):
    standard = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-6)
    return standard * TENSORS[f"{layer}.weight"] + TENSORS[f"{layer}.bias"]


def mlp(x, block):
    x = linear(x, f"{block}.mlp.fc1")
    return linear(x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))), f"{block}.mlp.fc2")


def attend(query, key, value):
    heads = zip(*(np.split(x, HEADS, axis=1) for x in (query, key, value)), strict=True)
    return np.hstack([scipy.special.softmax(q @ k.T / np.sqrt(WIDTH / HEADS), axis=1) @ v for q, k, v in heads])


def encoder(x, tower):
    x = x + TENSORS[f"{tower}.embeddings.position_embedding.weight"].astype(float)
    for block in (f"{tower}.encoder.layers.{layer}" for layer in range(DEPTH)):
        normed = norm(x, f"{block}.layer_norm1")
        mixed = attend(*(linear(normed, f"{block}.self_attn.{part}_proj") for part in "qkv"))
        x = x + linear(mixed, f"{block}.self_attn.out_proj")
        x = x + mlp(norm(x, f"{block}.layer_norm2"), block)
    return x


def image_oracle(image):
    pixels = np.asarray(Image.fromarray(image).resize((SIDE, SIDE), Image.Resampling.BILINEAR)) / 127.5 - 1
    kernel, bias = (TENSORS[f"vision_model.embeddings.patch_embedding.{kind}"] for kind in ("weight", "bias"))
    corners = PATCH * np.array(list(np.ndindex(ACROSS, ACROSS)))
    patches = [np.einsum("yxc,ocyx->o", pixels[y : y + PATCH, x : x + PATCH], kernel) + bias for y, x in corners]
    x, head = norm(encoder(np.array(patches), "vision_model"), "vision_model.post_layernorm"), "vision_model.head"
    kernels, biases = (np.split(TENSORS[f"{head}.attention.in_proj_{kind}"], 3) for kind in ("weight", "bias"))
    projected = (rows @ kernels[i].T + biases[i] for i, rows in enumerate([TENSORS[f"{head}.probe"][0], x, x]))
    x = linear(attend(*projected), f"{head}.attention.out_proj")[0]
    x = x + mlp(norm(x, f"{head}.layernorm"), head)
    return x / np.linalg.norm(x)


def text_oracle(text):
    ids = [WORDS.index(word) for word in (text.lower().split() + ["<pad>"] * LENGTH)[:LENGTH]]
    x = encoder(TENSORS["text_model.embeddings.token_embedding.weight"][ids], "text_model")
    x = linear(norm(x[-1], "text_model.final_layer_norm"), "text_model.head")
    return x / np.linalg.norm(x)


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    folder = tmp_path_factory.mktemp("siglip")
    sizes = {
        "num_hidden_layers": DEPTH,
        "hidden_size": WIDTH,
        "num_attention_heads": HEADS,
        "intermediate_size": MLP_WIDTH,
    }
    config = {
        "model_type": "siglip",
        "vision_config": sizes | {"image_size": SIDE, "patch_size": PATCH},
        "text_config": sizes | {"vocab_size": len(WORDS), "max_position_embeddings": LENGTH},
    }
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "preprocessor_config.json").write_text('{"resample": 2}')
    (folder / "tokenizer_config.json").write_text('{"pad_token": "<pad>"}')
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel({word: i for i, word in enumerate(WORDS)}, "<unk>"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    tokenizer.save(folder / "tokenizer.json")
    save_file(TENSORS, folder / "model.safetensors")
    return folder


@pytest.fixture
def folder(published, tmp_path):
    """A copy to spoil."""
    return shutil.copytree(published, tmp_path / "model")


@pytest.fixture(scope="module")
def model(published):
    return ImageTextModel(published)


@pytest.mark.parametrize("size", [(SIDE, SIDE), (7, 7), (33, 9)])
def test_images_match_the_oracle(model, size):
    images = np.random.default_rng(2).integers(256, size=(2, *size, 3), dtype=np.uint8)
    np.testing.assert_allclose(model.embed_images(images), list(map(image_oracle, images)), atol=FLOAT32_ATOL)


def test_texts_match_the_oracle(model):
    texts = ["a red mug", "A MUG", "", "red " * 5 + "mug a a a"]
    np.testing.assert_allclose(model.embed_texts(texts), list(map(text_oracle, texts)), atol=FLOAT32_ATOL)


def test_a_row_is_the_same_in_any_company_and_no_count_compiles(model):
    texts = ["red " * (i % 4) + "mug " * (i // 4) for i in range(11)]
    for embed, rows in ((model.embed_images, IMAGES), (model.embed_texts, texts)):
        together = embed(rows)
        compiled = image_text._encode._cache_size()
        for part in (slice(0), slice(2, 3), slice(3, None), slice(None, None, -1)):
            np.testing.assert_array_equal(embed(rows[part]), together[part], strict=True)
        assert image_text._encode._cache_size() == compiled


def test_bfloat16_shards_give_the_same_model(model, folder):
    (folder / "model.safetensors").unlink()
    shard_of = {name: f"model-{i % 2}.safetensors" for i, name in enumerate(TENSORS)}
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shard_of}))
    for shard in set(shard_of.values()):
        tensors = {name: TENSORS[name].astype(ml_dtypes.bfloat16) for name in TENSORS if shard_of[name] == shard}
        save_file(tensors, folder / shard)
    np.testing.assert_array_equal(ImageTextModel(folder).embed_images(IMAGES), model.embed_images(IMAGES))


def test_weights_are_spread_over_the_mesh(published):
    siglip = load_siglip(Checkpoint(published), "float32", make_mesh(MeshConfig(fsdp=jax.device_count())))
    shard = siglip.image.transformer.blocks.mlp.up.kernel.get_value().addressable_shards[0]
    assert shard.data.shape == (DEPTH, WIDTH // jax.device_count(), MLP_WIDTH)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"text_model.head.bias": None}, r"1 missing \(text_model.head.bias\)\.$"),
        ({"text_model.encoder.layers.2.mlp.fc1.bias": np.ones(1)}, r"model: 1 unexplained \(.*layers\.2"),
        ({"text_model.head.bias": None, "text_model.head.b": np.ones(WIDTH)}, r"head.bias\) and 1 unexplained"),
        ({"text_model.encoder.layers.1.layer_norm1.bias": np.ones(1)}, r"layer_norm1.bias has shape \(1,\)"),
        ({"vision_model.embeddings.patch_embedding.weight": np.ones((2, 2))}, r"has shape \(2, 2\)"),
    ],
)
def test_tensors_that_do_not_fit_are_named(folder, changes, message):
    tensors = {name: tensor for name, tensor in (TENSORS | changes).items() if tensor is not None}
    save_file(tensors, folder / "model.safetensors")
    with pytest.raises(InputError, match=message):
        ImageTextModel(folder)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("config.json", None, "has no config.json"),
        ("config.json", "[]", "must hold a JSON object"),
        ("config.json", '{"model_type": "clip"}', "model_type 'clip'"),
        ("config.json", '{"model_type": "siglip", "text_config": {"hidden_act": "relu"}}', "hidden_act is 'relu'"),
        ("model.safetensors", None, "has no model.safetensors"),
        ("model.safetensors", "cut short", "Cannot read"),
        ("tokenizer.json", "{}", "is not a tokenizer"),
        ("tokenizer_config.json", "{}", "pad_token"),
        ("preprocessor_config.json", '{"resample": 9}', "resample is 9"),
    ],
)
def test_a_spoiled_folder_is_explained(folder, file, content, message):
    (folder / file).unlink()
    if content is not None:
        (folder / file).write_text(content)
    with pytest.raises(InputError, match=message):
        ImageTextModel(folder)


def test_a_model_that_cannot_be_found_is_explained(tmp_path, monkeypatch):
    def fail(name, **options):
        raise OSError("no route")

    monkeypatch.setattr(huggingface_hub, "snapshot_download", fail)
    with pytest.raises(InputError, match=r"owner/model .* cannot be fetched .* no route"):
        ImageTextModel("owner/model")
    with pytest.raises(InputError, match=r"absent is not a folder\. Give"):
        ImageTextModel(tmp_path / "absent")


def test_a_missing_package_names_the_extra(published, monkeypatch):
    for package, model in (("huggingface_hub", "owner/model"), ("tokenizers", published)):
        monkeypatch.setitem(sys.modules, package, None)
        with pytest.raises(InputError, match=rf"need {package}.*mbjax\[pretrained\]"):
            ImageTextModel(model)


def test_bad_rows_are_refused(model):
    for images in (IMAGES / 255, IMAGES[0], IMAGES[..., :2], IMAGES[:, :0]):
        with pytest.raises(InputError, match="must be uint8"):
            model.embed_images(images)
    for texts in ("a mug", [None]):
        with pytest.raises(InputError, match="list of strings"):
            model.embed_texts(texts)
