"""What a training run would need, from shapes alone: no devices, weights or downloads."""

import math
from typing import Annotated, Any

import jax
import numpy as np
import pydantic
from etils import epath

from mbjax.core.config import Count, checked, record
from mbjax.core.episode import POINT_COUNT, Batch, Inputs
from mbjax.core.flops import model_flops
from mbjax.core.footprint import scratch_bytes
from mbjax.core.mesh import batch_sharding, imagine_mesh
from mbjax.jobs.fitting import fit_spec
from mbjax.jobs.optimization import Trainer
from mbjax.jobs.train_config import TrainConfig
from mbjax.models.policy import Policy
from mbjax.models.simvla import SimVlaConfig

GIB = 2**30
FAST_COMPRESSION = 5  # A guess at the longest chunks', since a dry run fits no tokenizer.
MARKER = 1009  # A prime number of rows, so that the size of an array tells whether it has a batch axis.


@record
class Needs:
    parameters: int
    trained_parameters: int
    mesh: dict[str, int]
    memory_gib: dict[str, float]  # On each device.
    batch: dict[str, tuple[int, ...]]  # The shapes of each device's part.
    step_tflop: float


@checked
def dry_run(
    config: TrainConfig,
    data: Annotated[list[epath.PathLike], pydantic.Field(min_length=1)],
    devices: Count | None = None,
) -> Needs:
    """For so many devices, by default those that are here. The sizes are the config's, since no checkpoint is read."""
    datasets, _ = config.open_data(data)
    embodiment = config.embodiment_of(datasets)
    a_few = [part._replace(episodes=part.episodes[:1]) for part in config.split(datasets)[0]]
    return estimate(config, Policy(fit_spec(config, a_few, embodiment)), devices or jax.device_count())


def estimate(config: TrainConfig, policy: Policy, devices: int) -> Needs:
    mesh, parts = imagine_mesh(config.mesh, devices), config.optimizer.microbatches
    (rows,) = batch_sharding(mesh, config.batch_size // parts).shard_shape((config.batch_size // parts,))
    trainer = Trainer(policy, config.optimizer, config.steps, config.seed, mesh, config.augmentation)
    batch = batch_layout(policy, config.batch_size, batch_sharding(mesh, config.batch_size))
    trained = trainer.trained_part(trainer.layout.weights)
    memory = {
        "weights": _bytes(trainer.layout.weights),
        "optimizer": _bytes((trainer.layout.optimizer, trainer.layout.average)),
        "batch": _bytes(batch),
        "gradients_and_activations": _scratch(trainer, rows),
    }
    names = (camera + {0: "", None: " (first)"}.get(age, f" (back {age})") for camera, age in policy.slots)
    pictures = dict(zip(names, batch.inputs.images, strict=True))
    arrays = pictures | {"state": batch.inputs.state, "tokens": batch.inputs.prompt.ids, "actions": batch.actions}
    return Needs(
        parameters=policy.parameter_count,
        trained_parameters=sum(leaf.size for leaf in jax.tree.leaves(trained)),
        mesh=dict(mesh.shape),
        memory_gib={name: size / GIB for name, size in (memory | {"total": sum(memory.values())}).items()},
        batch={name: own.sharding.shard_shape(own.shape) for name, own in arrays.items()},
        step_tflop=model_flops(trainer.step.trace(trainer.layout, batch, trainer.tick(0)).jaxpr.jaxpr) / 1e12,
    )


def batch_layout(policy: Policy, size: int, sharding: Any = None) -> Batch:
    """The shapes of a batch whose instructions fit in `PolicyConfig.text_tokens`."""
    embodiment, horizon = policy.embodiment, policy.config.horizon
    cameras = {camera.name: camera for camera in embodiment.cameras}
    blanks = (cameras[slot.camera] for slot in policy.slots)
    images = tuple(camera.seen(np.zeros((1, camera.height, camera.width, 3), np.uint8)) for camera in blanks)
    state, actions = (
        np.zeros(shape, np.float32) for shape in ((1, len(embodiment.state)), (1, horizon, len(embodiment.action)))
    )
    prompt = policy.prompter([(*policy.spec.vocabulary, "a")[0]], np.ones((1, len(images)), bool), state)
    one = Batch(Inputs(images, state, prompt), actions, np.ones((1, horizon), bool))
    if isinstance(model := policy.config.model, SimVlaConfig):
        fast = policy.spec.fast.budget if policy.spec.fast else actions.size // FAST_COMPRESSION
        if said := max(fast * bool(model.fast_weight), model.answer_tokens * bool(model.answer_weight)):
            one = one._replace(said=np.zeros((1, said + 1), np.int32))
        one = one._replace(
            points=np.zeros((1, len(images), POINT_COUNT, 2), np.float32) if model.point_weight else None
        )
    return jax.tree.map(lambda row: jax.ShapeDtypeStruct((size, *row.shape[1:]), row.dtype, sharding=sharding), one)


def _scratch(trainer: Trainer, rows: int) -> float:
    """On a device that has so many rows of each microbatch. What has no rows is taken to be sharded like a weight."""
    mesh = trainer.mesh
    batch = batch_layout(trainer.policy, MARKER * trainer.config.microbatches)

    def size_of(value: Any) -> float:
        share = 1 / (mesh.shape["fsdp"] * mesh.shape["tensor"]) if value.size % MARKER else rows / MARKER
        return share * value.size * value.dtype.itemsize

    return scratch_bytes(trainer.step.trace(trainer.layout, batch, trainer.tick(0)).jaxpr.jaxpr, size_of)


def _bytes(layout: Any) -> int:
    """On one device."""
    return sum(
        math.prod(leaf.sharding.shard_shape(leaf.shape)) * leaf.dtype.itemsize for leaf in jax.tree.leaves(layout)
    )
