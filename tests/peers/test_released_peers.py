"""Released policies, from their files to a robot's commands, against `transformers`. `make test-peers` runs this."""

import dataclasses
import pathlib
import shutil
import subprocess

import huggingface_hub
import jax
import numpy as np
import pytest
from flax import linen
from safetensors.numpy import save_file
from support import peers, releases

import mbjax
from mbjax.models.policy import Policy

SCRIPT = pathlib.Path(__file__).with_name("transformers_released.py")
GEMMA_TOKENIZER = "google/siglip2-base-patch16-256"  # PaliGemma's is gated. It is this one with more special tokens.
TEXT = "Put the crème_brûlée in bowl no. 3"
STATE = np.float32([*(releases.JOINTS + np.linspace(-1.2, 1.1, 7)), 0.3])  # With joints past both ends of the bins.
FRAMES = np.random.default_rng(0).integers(256, size=(4, releases.SIDE, releases.SIDE, 3), dtype=np.uint8)
ROBOT_UNITS = np.array([*[1] * 7, 0.824033]), np.array([*[1] * 7, 255])
ERROR_RAD = 2e-5  # Five times what float32 rounding gives over ten steps.

pytestmark = peers.needed


def ask(kind, folder, horizon, width, **given):
    noise = jax.random.normal(jax.random.key(0), (1, horizon, width))
    np.savez(folder / "in.npz", noise=noise, **given)
    subprocess.run(
        [peers.python("transformers"), SCRIPT, kind, folder, folder / "in.npz", folder / "out.npy"], check=True
    )
    return np.load(folder / "out.npy")


def in_float32(path):
    policy = mbjax.load_policy(path)
    config = dataclasses.replace(policy.config, model=dataclasses.replace(policy.config.model, precision="float32"))
    return Policy(dataclasses.replace(policy.spec, config=config), policy.weights, policy.tokenizer)


def assert_same_commands(what, policy, ours, theirs):
    low, high = np.array([(item.low, item.high) for item in policy.embodiment.action[:7]]).T
    assert ((low < theirs[:, :7]) & (theirs[:, :7] < high)).mean() > 0.5
    print(f"{what}: {(error := np.abs(ours[:, :7] - theirs[:, :7].clip(low, high)).max()):.1e} rad")
    assert error < ERROR_RAD
    np.testing.assert_array_equal(ours[:, 7], np.where(theirs[:, 7] > 127.5, 255, 0))


def as_torch(tensors):
    """openpi's PyTorch layout. Each matrix is what its JAX layer makes of the identity, so no transpose is assumed."""
    root, out = "paligemma_with_expert.paligemma.model", {}
    image, expert = f"{root}.vision_tower.vision_model", "paligemma_with_expert.gemma_expert.model"

    def part(prefix, layer=...):
        return {name.removeprefix(prefix): own[layer] for name, own in tensors.items() if name.startswith(prefix)}

    def put(name, own):
        out[f"{name}.weight"] = own["kernel"].T if "kernel" in own else own["scale"]
        out.update({f"{name}.bias": own["bias"]} if "bias" in own else {})

    def matrix(equation, weight, *inputs):
        identity = np.eye(size := np.prod(inputs), dtype=np.float32).reshape(size, *inputs)
        return {"kernel": np.einsum(equation, identity, weight).reshape(size, -1)}

    patches, embedding = np.eye(48, dtype=np.float32).reshape(48, 3, 4, 4), part("PaliGemma/img/embedding/")
    response = linen.Conv(32, (4, 4), 4, "VALID", use_bias=False).apply(
        {"params": embedding}, patches.transpose(0, 2, 3, 1)
    )
    put(f"{image}.embeddings.patch_embedding", embedding | {"scale": 0, "kernel": np.array(response[:, 0, 0])})
    out[f"{image}.embeddings.patch_embedding.weight"] = out[f"{image}.embeddings.patch_embedding.weight"].reshape(
        32, 3, 4, 4
    )
    out[f"{image}.embeddings.position_embedding.weight"] = tensors["PaliGemma/img/pos_embedding"][0]
    out["paligemma_with_expert.paligemma.lm_head.weight"] = tensors["PaliGemma/llm/embedder/input_embedding"]
    put(f"{image}.post_layernorm", part("PaliGemma/img/Transformer/encoder_norm/"))
    put(f"{root}.multi_modal_projector.linear", part("PaliGemma/img/head/"))
    for name in {name.partition("/")[0] for name in tensors} - {"PaliGemma"}:
        put(name, part(f"{name}/"))

    def gemma_norm(name, stored, layer=...):
        adaptive = part(f"PaliGemma/llm/{stored}/Dense_0/", layer)
        put(f"{name}.dense" if adaptive else name, adaptive or part(f"PaliGemma/llm/{stored}/", layer))

    for i in range(2):
        block, layer = "PaliGemma/img/Transformer/encoderblock/", f"{image}.encoder.layers.{i}"
        for n in range(2):
            put(f"{layer}.layer_norm{n + 1}", part(f"{block}LayerNorm_{n}/", i))
            put(f"{layer}.mlp.fc{n + 1}", part(f"{block}MlpBlock_0/Dense_{n}/", i))
        for name, stored in {"q": "query", "k": "key", "v": "value", "out": "out"}.items():
            own = part(f"{block}MultiHeadDotProductAttention_0/{stored}/", i)
            kernel = (
                matrix("tnh,nhd->td", own["kernel"], 16, 2)
                if name == "out"
                else matrix("td,dnh->tnh", own["kernel"], 32)
            )
            put(f"{layer}.self_attn.{name}_proj", kernel | {"bias": own["bias"].ravel()})
        for suffix, model, width in (("", f"{root}.language_model", 24), ("_1", expert, 20)):
            own, layer = part("PaliGemma/llm/layers/", i), f"{model}.layers.{i}"
            put(f"{layer}.self_attn.q_proj", matrix("TD,NDH->TNH", own[f"attn/q_einsum{suffix}/w"], width))
            put(f"{layer}.self_attn.o_proj", matrix("TNH,NHD->TD", own[f"attn/attn_vec_einsum{suffix}/w"], 3, 6))
            for name, weight in zip("kv", own[f"attn/kv_einsum{suffix}/w"], strict=True):
                put(f"{layer}.self_attn.{name}_proj", matrix("SD,KDH->SKH", weight, width))
            mlp = *own[f"mlp{suffix}/gating_einsum"], own[f"mlp{suffix}/linear"]
            for name, weight in zip(("gate", "up", "down"), mlp, strict=True):
                put(f"{layer}.mlp.{name}_proj", {"kernel": weight})
            gemma_norm(f"{layer}.input_layernorm", f"layers/pre_attention_norm{suffix}", i)
            gemma_norm(f"{layer}.post_attention_layernorm", f"layers/pre_ffw_norm{suffix}", i)
            gemma_norm(f"{model}.norm", f"final_norm{suffix}")
    return {name: np.ascontiguousarray(own) for name, own in out.items()}


@pytest.mark.parametrize(("kind", "horizon"), [("pi0", 10), ("pi05", 15)])
def test_openpi_in_both_layouts_as_velocities_and_as_positions(tmp_path, kind, horizon):
    tensors, jax_folder, torch_folder = (
        releases.openpi_tensors(kind == "pi05", 2, 256_000),
        tmp_path / "a",
        tmp_path / "b",
    )
    releases.write_openpi(jax_folder, tensors)
    for file in ("tokenizer.json", "tokenizer.model"):
        shutil.copyfile(huggingface_hub.hf_hub_download(GEMMA_TOKENIZER, file), jax_folder / file)
    shutil.copytree(jax_folder, torch_folder, ignore=shutil.ignore_patterns("params"))
    save_file(as_torch(tensors), torch_folder / "model.safetensors")
    theirs = ask(kind, torch_folder, horizon, 32, frames=FRAMES[:2], state=STATE, text=TEXT) * ROBOT_UNITS[1]

    observation = mbjax.Observation({"wrist": FRAMES[1], "outside": FRAMES[0]}, STATE * ROBOT_UNITS[0], TEXT)
    policy = in_float32(f"{jax_folder}@{kind}_droid")
    assert_same_commands(f"{kind} from Orbax", policy, policy.sample(observation), theirs * [*[0.2] * 7, 1])
    policy = in_float32(f"{torch_folder}@{kind}_droid_jointpos")
    assert_same_commands(
        f"{kind} from safetensors", policy, policy.sample(observation), theirs + np.append(STATE[:7], 0)
    )


def test_molmobot_with_two_frames_from_a_file_that_torch_saved(tmp_path):
    spans, state, text = (
        [releases.STATE * units for units in ROBOT_UNITS],
        STATE * ROBOT_UNITS[0],
        "pick up the red mug",
    )
    releases.write_molmobot_config(tmp_path, releases.molmobot_config(2, 2, *spans))
    theirs = ask("molmobot", tmp_path, 16, 8, frames=FRAMES, state=state, text=text)
    before, now = ({"outside": FRAMES[age], "wrist": FRAMES[2 + age]} for age in range(2))
    policy = in_float32(f"{tmp_path}@molmobot_droid")
    assert_same_commands("MolmoBot", policy, policy.sample(mbjax.Observation(now, state, text, [before])), theirs)
