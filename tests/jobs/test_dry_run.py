import json

import jax
import numpy as np
import pytest
from support.policies import arm, blank_policy

import mbjax
from mbjax.cli.main import main
from mbjax.core.flops import model_flops
from mbjax.core.mesh import batch_sharding, make_mesh
from mbjax.jobs.dry_run import batch_layout, estimate
from mbjax.jobs.optimization import Trainer

FLOAT32 = ("TrainConfig.augmentation = None", "MolmoBotConfig.precision = 'float32'")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("preset", "size", "overrides"),
    [
        ("molmobot/tiny", (96, 64), ("TrainConfig.batch_size = 256",)),
        ("molmobot/small", (624, 352), (*FLOAT32, "TrainConfig.batch_size = 16")),
        ("pi0/tiny", (96, 64), ("TrainConfig.batch_size = 512", "OptimizerConfig.microbatches = 2")),
        ("spoc/paper", (624, 352), ("TrainConfig.batch_size = 32", "MeshConfig.fsdp = 2")),
    ],
)
def test_the_estimate_is_within_a_quarter_of_xlas_analysis(preset, size, overrides):
    config = mbjax.train_config(preset, *overrides)
    policy, mesh = blank_policy(config.policy, arm(*size)), make_mesh(config.mesh)
    trainer = Trainer(policy, config.optimizer, config.steps, 0, mesh, config.augmentation)
    batch = batch_layout(policy, config.batch_size, batch_sharding(mesh, config.batch_size))
    xla = trainer.step.lower(trainer.layout, batch, trainer.tick(0)).compile().memory_analysis()
    total = xla.argument_size_in_bytes + xla.temp_size_in_bytes + xla.output_size_in_bytes - xla.alias_size_in_bytes
    ratio = estimate(config, policy, jax.device_count()).memory_gib["total"] * 2**30 / total
    print(preset, f"{ratio:.3f}")
    assert ratio == pytest.approx(1, abs=0.25)


def test_a_dry_run_plans_for_devices_that_are_not_here_and_reads_no_checkpoint(dataset, policy, run, capsys):
    settings = ("MeshConfig.fsdp = 4", "TrainConfig.batch_size = 64", "TrainConfig.pretrained = '/nowhere'")
    options = ["--dry-run", "--devices=16", "--json", *(f"--gin={line}" for line in settings)]
    main(["train", str(run / "settings.json"), "--data", str(dataset.folder), *options])
    needs = json.loads(capsys.readouterr().out)
    assert (needs["parameters"], needs["mesh"]) == (policy.parameter_count, {"data": 4, "fsdp": 4, "tensor": 1})
    assert (needs["batch"]["wrist"], needs["batch"]["actions"]) == ([4, 32, 48, 3], [4, 16, 8])
    assert needs["memory_gib"]["weights"] * 2**30 == pytest.approx(4 * policy.parameter_count / 4, rel=0.05)


def test_flops_count_every_turn_of_a_loop_and_nothing_that_is_redone():
    def loss(kernels, x):
        return jax.lax.scan(jax.checkpoint(lambda x, kernel: (jax.nn.gelu(x @ kernel), None)), x, kernels)[0].sum()

    arguments, forward = (np.ones((5, 7, 7)), np.ones((3, 7))), 5 * 2 * 3 * 7 * 7
    assert model_flops(jax.make_jaxpr(loss)(*arguments).jaxpr) == forward
    assert model_flops(jax.make_jaxpr(jax.grad(loss))(*arguments).jaxpr) == 3 * forward
