"""The device mesh, and the one table that maps models' axis names onto it."""

from collections.abc import Sequence

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding, PartitionSpec

from mbjax.core.config import Count, record
from mbjax.core.errors import InputError

AXES = ("data", "fsdp", "tensor")
MESH_AXES = {"embed": "fsdp", "hidden": "tensor"}
BATCH_AXES = ("data", "fsdp")


@record
class MeshConfig:
    """Devices that these two leave over form the data axis."""

    fsdp: Count = 1
    tensor: Count = 1


def make_mesh(config: MeshConfig) -> Mesh:
    data, left_over = divmod(jax.device_count(), config.fsdp * config.tensor)
    if left_over:
        raise InputError(
            f"MeshConfig.fsdp x MeshConfig.tensor is {config.fsdp * config.tensor}, "
            f"which does not divide the {jax.device_count()} devices present."
        )
    return jax.make_mesh((data, config.fsdp, config.tensor), AXES, (AxisType.Auto,) * 3)


def one_device_mesh() -> Mesh:
    return Mesh(np.reshape(jax.local_devices()[:1], (1, 1, 1)), AXES)


def batch_sharding(mesh: Mesh, batch_size: int) -> NamedSharding:
    if batch_size % (parts := mesh.size // mesh.shape["tensor"]):
        raise InputError(f"A batch of {batch_size} cannot be split evenly over {parts} devices.")
    return NamedSharding(mesh, PartitionSpec(BATCH_AXES))


def weight_sharding(mesh: Mesh, shape: tuple[int, ...], names: Sequence[str | None] = ()) -> NamedSharding:
    """`names` label the last axes. An axis that the mesh does not divide is replicated."""
    axes = [None] * (len(shape) - len(names)) + [MESH_AXES.get(name or "") for name in names]
    spec = (axis if axis and size % mesh.shape[axis] == 0 else None for axis, size in zip(axes, shape, strict=True))
    return NamedSharding(mesh, PartitionSpec(*spec))
