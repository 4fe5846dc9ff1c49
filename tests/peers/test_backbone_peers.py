"""Policies' backbones, filled by the loaders that `train` uses, against `transformers`. `make test-peers` runs this."""

import dataclasses
import pathlib
import subprocess
from unittest import mock

import jax
import numpy as np
import pytest
from support import peers
from support.checkpoints import write_tokenizer
from support.policies import arm, blank_policy, random_batch

import mbjax
from mbjax.core.mesh import one_device_mesh
from mbjax.models.groups import by_name, nested
from mbjax.models.molmobot import MolmoBotConfig
from mbjax.models.pi0 import JointExpertConfig, Pi0Config
from mbjax.models.pretrained.backbones import Pretrained
from mbjax.models.pretrained.checkpoint import Checkpoint
from mbjax.models.pretrained.language import GEMMA_BLOCK
from mbjax.models.pretrained.weights import LAYER, Tensor, load_weights, within
from mbjax.models.spec import PolicyConfig

PEERS_PYTHON, SCRIPT = (
    peers.python("transformers"),
    pathlib.Path(__file__).with_name("transformers_backbones.py"),
)
RELATIVE_ERROR = 1e-3
TEXT = "Put the Crème brûlée in bowl no. 3"
SMOLVLM, SIGLIP2 = "HuggingFaceTB/SmolVLM-256M-Instruct", "google/siglip2-base-patch16-256"

pytestmark = peers.needed


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    subprocess.run([PEERS_PYTHON, SCRIPT, "make", folder], check=True)
    for model in folder.iterdir():
        write_tokenizer(model)
    return folder


@pytest.fixture
def ask(tmp_path):
    def run(kind, model, inputs, **more):
        pixels = np.stack(inputs.images, axis=1).transpose(0, 1, 4, 2, 3) / np.float32(127.5) - 1
        np.savez(tmp_path / "in.npz", pixels=pixels, state=inputs.state, **inputs.prompt._asdict(), **more)
        subprocess.run(
            [PEERS_PYTHON, SCRIPT, "run", kind, model, tmp_path / "in.npz", tmp_path / "out.npz"], check=True
        )
        return np.load(tmp_path / "out.npz")

    return run


def loaded(model, *names):
    """The policy, whose cameras have the size that its encoder takes."""
    pretrained = Pretrained(list(map(str, names)), dataclasses.replace(model, precision="float32"))
    vision = pretrained.config.vision
    embodiment = arm(vision.image_width, vision.image_height)
    policy = blank_policy(PolicyConfig(model=pretrained.config), embodiment, pretrained.tokenizer)
    weights = pretrained.load(by_name(policy.weight_layout(one_device_mesh())))
    policy.weights = jax.jit(lambda own: nested(by_name(policy.initial_weights(jax.random.key(0))) | own))(weights)
    return policy


def hidden_states(policy, inputs, mutual):
    with mock.patch.object(type(policy.network(policy.weights)), "mutual", return_value=mutual):
        return jax.jit(lambda weights: policy.network(weights).read(inputs).trace.hidden)(policy.weights)


def assert_close(what, ours, theirs, present=...):
    """Each token's own error, since a few tokens of a language model are huge and would hide the rest."""
    error = (np.linalg.norm(ours - theirs, axis=-1) / np.linalg.norm(theirs, axis=-1))[present].max()
    print(f"{what}: {error:.1e}")
    assert error < RELATIVE_ERROR


def assert_same_patches(what, policy, inputs, theirs):
    ours = policy.network(policy.weights).vision.patch_features(inputs.images[0] / np.float32(127.5) - 1)
    assert_close(what, ours.reshape(theirs.shape), theirs)


def test_the_real_smolvlm_from_raw_pictures_and_text(ask):
    policy = loaded(mbjax.train_config("molmobot/small").policy.model, SMOLVLM)
    inputs = random_batch(policy, [TEXT]).inputs
    theirs = ask("smolvlm", SMOLVLM, inputs, text=TEXT, frames=np.concatenate(inputs.images))
    ids, inserts, present = (column[0] for column in inputs.prompt[:3])
    np.testing.assert_array_equal(np.where(inserts < 0, ids, 49190)[present], theirs["ids"][0])
    causal = np.zeros_like(inputs.prompt.present)  # As it was pretrained.
    assert_close("SmolVLM", hidden_states(policy, inputs, causal)[:, :, : present.sum()], theirs["hidden"])


def test_the_real_siglip2_in_spoc(ask):
    policy = loaded(mbjax.train_config("spoc/small").policy.model, SIGLIP2)
    inputs = random_batch(policy, [TEXT]).inputs
    theirs, text = ask("siglip2", SIGLIP2, inputs, text=TEXT), policy.network(policy.weights).text
    np.testing.assert_array_equal(inputs.prompt.ids, theirs["ids"])
    text.project = np.asarray  # It is SPOC's own.
    assert_close("SigLIP2's text", text(inputs.prompt.ids), theirs["text"])
    assert_same_patches("SigLIP2's patches", policy, inputs, theirs["patches"])


def test_qwen3_beside_siglip(models, ask):
    policy = loaded(MolmoBotConfig(), models / "siglip", models / "qwen3")
    inputs = random_batch(policy).inputs
    inputs = inputs._replace(prompt=inputs.prompt._replace(inserts=np.full_like(inputs.prompt.inserts, -1)))
    theirs, present = ask("qwen3", models / "qwen3", inputs), inputs.prompt.present
    assert_close("Qwen3", hidden_states(policy, inputs, np.zeros_like(present)), theirs["hidden"], np.s_[:, present])
    assert_same_patches("SigLIP's patches", policy, inputs, theirs["patches"])


@pytest.mark.parametrize(("family", "mutual"), [("molmo2", "pictured"), ("paligemma", "present")])
def test_every_layer_of_a_vision_language_model(models, ask, family, mutual):
    policy = loaded(MolmoBotConfig(), models / family)
    inputs = random_batch(policy).inputs
    ours = hidden_states(policy, inputs, getattr(inputs.prompt, mutual))
    assert_close(family, ours, ask(family, models / family, inputs)["hidden"], np.s_[:, inputs.prompt.present])


def test_pi0_samples_the_same_chunk(models, ask):
    policy = loaded(Pi0Config(expert=JointExpertConfig(width=20, mlp_width=44)), models / "paligemma")
    checkpoint, root = Checkpoint(models / "pi0"), "paligemma_with_expert.gemma_expert.model"
    expert = {
        **{"state_in": "state_proj", "action_in": "action_in_proj", "action_out": "action_out_proj"},
        **{"time_in": "action_time_mlp_in", "time_out": "action_time_mlp_out"},
        **within("transformer.blocks", f"{root}.layers.{LAYER}", GEMMA_BLOCK),
        "norm.scale": Tensor(f"{root}.norm.weight", lambda scale: scale + 1),
    }
    layout = by_name(policy.weight_layout(one_device_mesh())["expert"])
    policy.weights["expert"] = nested(load_weights(layout, checkpoint, expert, ["*"]))
    inputs, keys = random_batch(policy).inputs, jax.random.split(jax.random.key(0))
    theirs = ask("pi0", models / "pi0", inputs, noise=np.stack([jax.random.normal(key, (16, 8)) for key in keys]))
    assert_close("Pi0's actions", policy.network(policy.weights).sample(inputs, keys), theirs["actions"])
