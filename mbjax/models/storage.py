"""Policies on disk. A run and an export describe a policy with the same files, and differ in where the weights are."""

import textwrap

import jax
import orbax.checkpoint as ocp
from etils import epath
from jax.sharding import Mesh

from mbjax.core.config import differences, to_json
from mbjax.core.errors import InputError
from mbjax.core.folders import absolute, any_path, read_record, write_whole
from mbjax.core.mesh import one_device_mesh
from mbjax.models.groups import Weights, by_name, nested
from mbjax.models.policy import Policy
from mbjax.models.released.opening import open_released
from mbjax.models.spec import PolicySpec
from mbjax.models.tokenizer import PublishedTokenizer

SPEC, TOKENIZER, WEIGHTS, AVERAGE, CHECKPOINTS = "policy.json", "tokenizer.json", "weights", "average", "checkpoints"


def describe_policy(folder: epath.Path, policy: Policy) -> None:
    """Writes all but the weights, and the spec last."""
    if policy.tokenizer:
        write_whole(folder / TOKENIZER, policy.tokenizer.source)
    write_whole(folder / SPEC, to_json(policy.spec))


def read_policy(folder: epath.Path) -> Policy:
    """Without its weights."""
    if not (folder / SPEC).exists():
        raise InputError(f"{folder} is not a run or an export: it has no {SPEC}.")
    spec = read_record(PolicySpec, folder / SPEC)
    if spec.vocabulary:
        return Policy(spec)
    try:
        return Policy(spec, tokenizer=PublishedTokenizer((folder / TOKENIZER).read_text(), spec.config.model.family))
    except (FileNotFoundError, ValueError) as error:
        raise InputError(f"{folder / TOKENIZER} is missing or damaged: {error}") from None


def latest_step(run: epath.Path) -> int:
    """The step of a run's last whole checkpoint, or 0 if it has none."""
    return max(ocp.utils.checkpoint_steps(run / CHECKPOINTS), default=0) if (run / CHECKPOINTS).exists() else 0


def load_policy(path: epath.PathLike, step: int = 0) -> Policy:
    """Opens an export, a run's checkpoint (by default the last) or a released policy, on the first device here."""
    return restore_policy(path, one_device_mesh(), step, rounded=True)


def restore_policy(path: epath.PathLike, mesh: Mesh, step: int = 0, rounded: bool = False) -> Policy:
    """A run that keeps a moving average of its weights gives that. `rounded` weights serve only for sampling."""
    if released := open_released(path):
        return released.policy(mesh, rounded)
    folder = absolute(any_path(path))
    policy = read_policy(folder)
    if not (folder / WEIGHTS).exists():
        folder = folder / CHECKPOINTS / str(step or latest_step(folder))
    if not (folder / WEIGHTS).exists():
        raise InputError(f"{path} has no weights. A run has none until `train` saves a checkpoint.")
    layout = by_name(policy.weight_layout(mesh, rounded))
    weights = _restore(folder / WEIGHTS, layout, whole=True)
    if (folder / AVERAGE).exists():
        weights |= _restore(folder / AVERAGE, layout, whole=False)
    policy.weights = nested(weights)
    return policy


def _restore(path: epath.Path, layout: dict[str, jax.ShapeDtypeStruct], whole: bool) -> dict[str, jax.Array]:
    try:
        handler = ocp.StandardCheckpointHandler()  # Unlike a checkpointer, it does not wait for the other hosts.
        stored = by_name(handler.metadata(path).tree)
        wanted = {name: weight for name, weight in layout.items() if whole or name in stored}
        if not (misfit := next(differences(_shapes(stored), _shapes(wanted)), None)):
            return by_name(handler.restore(path, args=ocp.args.StandardRestore(nested(wanted))))
    except Exception as error:  # Orbax wraps a read error in a bare Exception.
        raise InputError(f"The weights in {path} are damaged: {textwrap.shorten(str(error), 200)}") from None
    raise InputError("The weights in {} do not fit {}: {} has the shape {} and not {}.".format(path, SPEC, *misfit))


def _shapes(weights: Weights) -> Weights:
    return jax.tree.map(lambda weight: str(weight.shape), weights)
