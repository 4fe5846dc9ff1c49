"""Generate robot demonstrations in simulation, then train, evaluate and export policies, all on JAX.

Names are imported when first used, so `import mbjax` is quick and opens no device.
"""

import importlib
from typing import TYPE_CHECKING, Any

from mbjax.core.compilation import avoid_faulty_sums

if TYPE_CHECKING:
    from mbjax.cli.benchmarks import benchmark as benchmark
    from mbjax.cli.presets import data_config as data_config
    from mbjax.cli.presets import quickstart_config as quickstart_config
    from mbjax.cli.presets import train_config as train_config
    from mbjax.core.episode import Observation as Observation
    from mbjax.core.errors import InputError as InputError
    from mbjax.core.hosts import join_hosts as join_hosts
    from mbjax.core.language import varied_instruction as varied_instruction
    from mbjax.core.sight import SightConfig as SightConfig
    from mbjax.data.dataset import Dataset as Dataset
    from mbjax.jobs.cell import preview_cell as preview_cell
    from mbjax.jobs.compare import compare as compare
    from mbjax.jobs.convert import convert as convert
    from mbjax.jobs.doctor import doctor as doctor
    from mbjax.jobs.dry_run import dry_run as dry_run
    from mbjax.jobs.environments import Env as Env
    from mbjax.jobs.environments import VectorEnv as VectorEnv
    from mbjax.jobs.evaluate import evaluate as evaluate
    from mbjax.jobs.export import export as export
    from mbjax.jobs.generate import generate as generate
    from mbjax.jobs.inspect import inspect as inspect
    from mbjax.jobs.live_frames import LiveFrames as LiveFrames
    from mbjax.jobs.objects import add_objects as add_objects
    from mbjax.jobs.quickstart import quickstart as quickstart
    from mbjax.jobs.replay import replay as replay
    from mbjax.jobs.serve import serve as serve
    from mbjax.jobs.train import train as train
    from mbjax.jobs.views import Views as Views
    from mbjax.models.base import BasePolicy as BasePolicy
    from mbjax.models.storage import load_policy as load_policy
    from mbjax.sim.tasks.registry import load_tasks as load_tasks
    from mbjax.sim.tasks.registry import register_task as register_task
    from mbjax.wire.remote import Remote as Remote
    from mbjax.wire.server import ServeConfig as ServeConfig

_MODULES = {
    **dict.fromkeys(("data_config", "quickstart_config", "train_config"), "cli.presets"),
    **{job: f"jobs.{job}" for job in ("evaluate", "export", "generate", "inspect", "quickstart", "replay", "train")},
    **{job: f"jobs.{job}" for job in ("compare", "serve")},
    "BasePolicy": "models.base",
    "benchmark": "cli.benchmarks",
    "Remote": "wire.remote",
    "ServeConfig": "wire.server",
    **dict.fromkeys(("Env", "VectorEnv"), "jobs.environments"),
    **dict.fromkeys(("load_tasks", "register_task"), "sim.tasks.registry"),
    "preview_cell": "jobs.cell",
    "SightConfig": "core.sight",
    "dry_run": "jobs.dry_run",
    "add_objects": "jobs.objects",
    "convert": "jobs.convert",
    "Dataset": "data.dataset",
    "doctor": "jobs.doctor",
    "InputError": "core.errors",
    "join_hosts": "core.hosts",
    "LiveFrames": "jobs.live_frames",
    "Observation": "core.episode",
    "Views": "jobs.views",
    "varied_instruction": "core.language",
    "load_policy": "models.storage",
}


avoid_faulty_sums()


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'mbjax' has no attribute {name!r}")
    return getattr(importlib.import_module(f"mbjax.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_MODULES)
