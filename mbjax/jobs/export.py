"""Turns a run into one folder that holds a policy and needs nothing else."""

import orbax.checkpoint as ocp
from etils import epath

from mbjax.core.arrays import tree_digest
from mbjax.core.config import checked, record
from mbjax.core.errors import InputError
from mbjax.core.folders import SETTINGS, claim_folder, local_path, package_versions, read_json, write_whole
from mbjax.models import storage
from mbjax.report.pages import render


@record
class Exported:
    path: str
    parameters: int
    step: int


@checked
def export(run: epath.PathLike, out: epath.PathLike) -> Exported:
    """Exports the run's last checkpoint. It never overwrites an export of other weights."""
    run = local_path(run)
    step = storage.latest_step(run)
    policy = storage.load_policy(run, step)
    if not step:
        raise InputError(f"{run} is an export already. To have it elsewhere, copy the folder.")
    training = read_json(run / SETTINGS)
    settings = {
        "job": "export",
        "step": step,
        "weights_digest": tree_digest(policy.weights),
        "config": training["config"],
    }
    with claim_folder(out, settings, storage.SPEC, may_change=["config"]) as folder:
        if not (folder / storage.SPEC).exists():  # It is written last, so it marks a whole export.
            with ocp.StandardCheckpointer() as checkpointer:
                checkpointer.save(folder.resolve() / storage.WEIGHTS, policy.weights, force=True)
            card = render("model_card.md", policy=policy, step=step, training=training, versions=package_versions())
            write_whole(folder / "README.md", card)
            storage.write_spec(folder, policy.spec)
    return Exported(path=str(folder), parameters=policy.parameter_count, step=step)
