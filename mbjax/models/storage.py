"""Policies on disk. A run and an export describe a policy with the same file, and differ in where the weights are."""

import textwrap

import jax
import orbax.checkpoint as ocp
from etils import epath

from mbjax.core.config import differences, to_json
from mbjax.core.errors import InputError
from mbjax.core.folders import local_path, read_record, write_whole
from mbjax.core.mesh import one_device_mesh
from mbjax.models.policy import Policy, PolicySpec, Weights

SPEC, WEIGHTS, CHECKPOINTS = "policy.json", "weights", "checkpoints"


def write_spec(folder: epath.Path, spec: PolicySpec) -> None:
    write_whole(folder / SPEC, to_json(spec))


def read_spec(folder: epath.Path) -> PolicySpec:
    if not (folder / SPEC).exists():
        raise InputError(f"{folder} is not a run or an export: it has no {SPEC}.")
    return read_record(PolicySpec, folder / SPEC)


def latest_step(run: epath.Path) -> int:
    """The step of a run's last whole checkpoint, or 0 if it has none."""
    return max(ocp.utils.checkpoint_steps(run / CHECKPOINTS), default=0) if (run / CHECKPOINTS).exists() else 0


def load_policy(path: epath.PathLike, step: int = 0) -> Policy:
    """Opens an export, or a checkpoint of a run (by default the last), on this machine's first device."""
    folder = local_path(path).resolve()
    policy = Policy(read_spec(folder))
    weights = folder / WEIGHTS
    if not weights.exists():
        weights = folder / CHECKPOINTS / str(step or latest_step(folder)) / WEIGHTS
    if not weights.exists():
        raise InputError(f"{folder} has no weights. A run has none until `train` saves a checkpoint.")
    layout, checkpointer = policy.weight_layout(one_device_mesh()), ocp.StandardCheckpointer()
    try:
        stored = ocp.StandardCheckpointHandler().metadata(weights).tree
        if not (misfit := next(differences(_shapes(stored), _shapes(layout)), None)):
            policy.weights = checkpointer.restore(weights, layout)
            return policy
    except Exception as error:  # Orbax wraps a read error in a bare Exception.
        raise InputError(f"The weights in {weights} are damaged: {textwrap.shorten(str(error), 200)}") from None
    raise InputError("The weights in {} do not fit {}: {} has the shape {} and not {}.".format(weights, SPEC, *misfit))


def _shapes(weights: Weights) -> Weights:
    return jax.tree.map(lambda weight: str(weight.shape), weights)
