"""Turns a run into one folder that holds a policy and needs nothing else."""

import orbax.checkpoint as ocp
from etils import epath

from mbjax.core import hosts
from mbjax.core.arrays import tree_digest
from mbjax.core.config import checked, record
from mbjax.core.errors import InputError
from mbjax.core.folders import SETTINGS, absolute, any_path, claim_folder, package_versions, read_json, write_whole
from mbjax.core.mesh import one_device_mesh
from mbjax.models import storage
from mbjax.report.pages import render


@record
class Exported:
    path: str
    parameters: int
    step: int


@checked
def export(run: epath.PathLike, out: epath.PathLike) -> Exported:
    """Exports a released policy, or a run's last checkpoint with any LoRA merged.

    It never overwrites an export of other weights.
    """
    hosts.require_one("export")
    run = any_path(run)
    step = storage.latest_step(run)
    policy = storage.restore_policy(run, one_device_mesh(), step).without_adapters()
    if (run / storage.WEIGHTS).exists():
        raise InputError(f"{run} is an export already. To have it elsewhere, copy the folder.")
    training = read_json(run / SETTINGS) if step else {"config": None}
    settings = {
        "job": "export",
        "step": step,
        "weights_digest": tree_digest(policy.weights),
        "config": training["config"],
    }
    with claim_folder(out, settings, storage.SPEC, may_change=["config"]) as folder:
        if not (folder / storage.SPEC).exists():  # It is written last, so it marks a whole export.
            with ocp.StandardCheckpointer() as checkpointer:
                checkpointer.save(absolute(folder) / storage.WEIGHTS, policy.weights, force=True)
            card = render("model_card.md", policy=policy, step=step, training=training, versions=package_versions())
            write_whole(folder / "README.md", card)
            storage.describe_policy(folder, policy)
    return Exported(path=str(folder), parameters=policy.parameter_count, step=step)
