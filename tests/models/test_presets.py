"""The paper's sizes, from shapes alone. The counts are worked out from section 8."""

import dataclasses
import math

import jax
import numpy as np
import pytest
from support.policies import arm, blank_policy

import mbjax
from mbjax.core.mesh import MeshConfig, batch_sharding, imagine_mesh
from mbjax.jobs.dry_run import batch_layout
from mbjax.jobs.optimization import Trainer
from mbjax.models.groups import by_name, group_of


def affine(inputs, outputs):
    return inputs * outputs + outputs


def encoder(depth, width, mlp):
    return depth * (4 * affine(width, width) + affine(width, mlp) + affine(mlp, width) + 4 * width)


def decoder(depth, width, heads, key_heads, head, mlp):
    return depth * (2 * width * head * (heads + key_heads) + 3 * width * mlp + 2 * width)


def vit(depth, width, mlp, patch, patches):
    return affine(3 * patch**2, width) + patches * width + encoder(depth, width, mlp)


COUNTS = {
    "molmobot/paper": {
        "vision": vit(25, 1152, 4304, 14, 27**2),
        "connector": 3 * affine(2 * 1152, 1152) + affine(1152, 1152) + (2 * 1152 + 2560) * 9728,
        "language": (151_936 + 128) * 2560 + decoder(36, 2560, 32, 8, 128, 9728) + 36 * 2 * 128,
        "expert": 36 * (affine(768, 9 * 768) + 8 * affine(768, 768) + affine(768, 3072) + affine(3072, 768))
        + (2560 * 768 + 4 * 768 + 2 * affine(8, 768) + 16 * 768 + affine(256, 768) + affine(768, 768))
        + (affine(768, 2 * 768) + affine(768, 8)),
    },
    "pi0/paper": {
        "vision": vit(27, 1152, 4304, 14, 256) + 2 * 1152,
        "connector": affine(1152, 2048),
        "language": 257_216 * 2048 + decoder(18, 2048, 8, 1, 256, 16_384),
        "expert": decoder(18, 1024, 8, 1, 256, 4096)
        + (1024 + 2 * affine(8, 1024) + affine(2048, 1024) + affine(1024, 1024) + affine(1024, 8)),
    },
    "spoc/paper": {
        "vision": vit(12, 768, 3072, 16, 256) + 2 * 768,
        "connector": 2 * affine(768, 512),
        "language": (256_000 + 64 + 2) * 768 + encoder(12, 768, 3072),
        "expert": 24 * (8 * 512**2 + 3 * 512 * 1536 + 3 * 512)
        + affine(8, 512)
        + (128 + 2 + 1) * 512
        + affine(512, 256),
    },
}


@pytest.mark.parametrize("preset", COUNTS)
def test_each_group_has_the_papers_parameters(preset):
    policy, counts = blank_policy(mbjax.train_config(preset).policy), dict.fromkeys(COUNTS[preset], 0)
    for name, weight in by_name(policy.weight_layout(imagine_mesh(MeshConfig(), 1))).items():
        counts[group_of(name)] += weight.size
    assert counts == COUNTS[preset]
    stated = {"molmobot/paper": 0.54e9, "pi0/paper": 311e6}.get(preset)
    assert stated is None or counts["expert"] == pytest.approx(stated, rel=0.015)


@pytest.mark.parametrize("preset", [*COUNTS, pytest.param("simvla/paper", marks=pytest.mark.slow)])
def test_the_train_step_lowers_for_a_pod_with_every_large_weight_sharded(preset):
    config = mbjax.train_config(preset, "MeshConfig.fsdp = 32", "MeshConfig.tensor = 2")
    policy, mesh = blank_policy(config.policy, arm(624, 352)), imagine_mesh(config.mesh, 128)
    trainer = Trainer(policy, config.optimizer, config.steps, 0, mesh, config.augmentation)
    batch = batch_layout(policy, config.batch_size, batch_sharding(mesh, config.batch_size))
    exported = jax.export.export(trainer.step, platforms=["tpu"])(trainer.layout, batch, trainer.tick(0))
    assert (exported.platforms, exported.nr_devices) == (("tpu",), 128)
    for weight in jax.tree.leaves(trainer.layout):
        assert weight.size < 10**6 or math.prod(weight.sharding.shard_shape(weight.shape)) <= weight.size / 32


def test_molmobot_has_196_tokens_for_each_picture_and_up_to_three_frames():
    config = mbjax.train_config("molmobot/paper", "SightConfig.frames = 3").policy
    assert config.model.vision.tokens == 196
    inserts = blank_policy(config).prompter(["up"], np.ones((1, 6), bool), np.zeros((1, 8))).inserts
    assert inserts[inserts >= 0].tolist() == list(range(6 * 196))
    with pytest.raises(ValueError, match="multiple of execute"):
        dataclasses.replace(config, execute=5)
