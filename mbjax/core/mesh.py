"""The device mesh, and the one table that maps models' axis names onto it."""

from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from flax import nnx
from jax.experimental import multihost_utils
from jax.sharding import AbstractMesh, AxisType, Mesh, NamedSharding, PartitionSpec

from mbjax.core.config import Count, record
from mbjax.core.errors import InputError

AnyMesh = Mesh | AbstractMesh

AXES = ("data", "fsdp", "tensor")
MESH_AXES = {"embed": "fsdp", "hidden": "tensor"}
BATCH_AXES = ("data", "fsdp")


@record
class MeshConfig:
    """Devices that these two leave over form the data axis."""

    fsdp: Count = 1
    tensor: Count = 1


def make_mesh(config: MeshConfig) -> Mesh:
    shape = imagine_mesh(config, jax.device_count()).axis_sizes
    return jax.make_mesh(shape, AXES, (AxisType.Auto,) * 3)


def imagine_mesh(config: MeshConfig, devices: int) -> AbstractMesh:
    """One of devices that need not be here."""
    data, left_over = divmod(devices, config.fsdp * config.tensor)
    if left_over:
        raise InputError(
            f"MeshConfig.fsdp x MeshConfig.tensor is {config.fsdp * config.tensor}, "
            f"which does not divide the {devices} devices."
        )
    return AbstractMesh((data, config.fsdp, config.tensor), AXES, (AxisType.Auto,) * 3)


def one_device_mesh() -> Mesh:
    return Mesh(np.reshape(jax.local_devices()[:1], (1, 1, 1)), AXES)


def batch_sharding(mesh: AnyMesh, batch_size: int) -> NamedSharding:
    if batch_size % (parts := mesh.size // mesh.shape["tensor"]):
        raise InputError(f"A batch of {batch_size} cannot be split evenly over {parts} devices.")
    return NamedSharding(mesh, PartitionSpec(BATCH_AXES))


def keep_rows_apart(x: jax.Array) -> jax.Array:
    """Within a mesh's context. Left to itself, XLA may shard activations like the weights, and gather the batch."""
    mesh = jax.sharding.get_abstract_mesh()
    return x if mesh.empty or mesh.size == 1 else jax.lax.with_sharding_constraint(x, PartitionSpec(BATCH_AXES))


def weight_sharding(mesh: AnyMesh, shape: tuple[int, ...], names: Sequence[str | None] = ()) -> NamedSharding:
    """`names` label the last axes. An axis that the mesh does not divide is replicated."""
    axes = [None] * (len(shape) - len(names)) + [MESH_AXES.get(name or "") for name in names]
    spec = (axis if axis and size % mesh.shape[axis] == 0 else None for axis, size in zip(axes, shape, strict=True))
    return NamedSharding(mesh, PartitionSpec(*spec))


def weight_layout(state: nnx.State, mesh: AnyMesh, rounded_to: str | None = None) -> Any:
    """The shape, type and sharding of each weight. Those that their layers round anyway can be rounded up front."""

    def layout(variable: nnx.Variable) -> jax.ShapeDtypeStruct:
        metadata = variable.get_metadata()
        dtype = rounded_to if rounded_to and metadata.get("rounded") else variable.dtype
        sharding = weight_sharding(mesh, variable.shape, metadata.get("axes", ()))
        return jax.ShapeDtypeStruct(variable.shape, jax.numpy.dtype(dtype), sharding=sharding)

    return nnx.to_pure_dict(state, layout)


def place(array: np.ndarray, sharding: jax.sharding.Sharding) -> jax.Array:
    """Every host has the whole array, and hands its own devices their parts."""
    return jax.make_array_from_callback(array.shape, sharding, array.__getitem__)


def whole(array: jax.Array) -> np.ndarray:
    """On every host. They call this together."""
    return np.asarray(array if array.is_fully_addressable else multihost_utils.process_allgather(array, tiled=True))
