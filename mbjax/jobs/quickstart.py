"""The whole pipeline at a size that suits a laptop."""

import dataclasses

import jax
from etils import epath

from mbjax.core import hosts
from mbjax.core.config import Count, checked, record, to_plain
from mbjax.core.folders import claim_folder
from mbjax.core.progress import Progress, silent
from mbjax.core.timing import Stopwatch
from mbjax.jobs import drivers
from mbjax.jobs.candidates import simulator_for
from mbjax.jobs.evaluate import run_evaluation, write_report
from mbjax.jobs.export import export
from mbjax.jobs.generate import DataConfig, generate
from mbjax.jobs.scoring import summarize
from mbjax.jobs.train import train
from mbjax.jobs.train_config import TrainConfig
from mbjax.jobs.train_log import read_log
from mbjax.models.storage import load_policy


@record
class QuickstartConfig:
    data: DataConfig = dataclasses.field(default_factory=DataConfig)
    training: TrainConfig = dataclasses.field(default_factory=TrainConfig)
    episodes: Count = 1536
    evaluation_episodes: Count = 200


@record
class Quickstarted:
    """The three rates count scenes in which the pick rule held at some step, as the paper's headline figures do."""

    episodes: int
    success: float
    success_interval: tuple[float, float]
    success_at_end: float
    untrained_success: float
    wrong_instruction_success: float
    seconds: float
    report: str


@checked
def quickstart(config: QuickstartConfig, out: epath.PathLike, *, progress: Progress = silent) -> Quickstarted:
    """Generates, trains and exports. Then it scores the export and two controls, all in the same unseen scenes."""
    hosts.require_one("quickstart")
    settings = {"job": "quickstart", "config": to_plain(config)}
    with (
        Stopwatch() as watch,
        claim_folder(out, settings, "run/checkpoints/*", ["config.evaluation_episodes"], QuickstartConfig) as folder,
    ):
        generated = generate(config.data, folder / "data", config.episodes, progress=progress)
        train(config.training, [folder / "data"], folder / "run", progress=progress)
        policy = load_policy(export(folder / "run", folder / "export").path)
        untrained = policy.with_weights(jax.jit(policy.initial_weights)(jax.random.key(config.training.seed)))

        simulator = simulator_for(policy.embodiment, policy.sight, config.data.sim)
        trials = {
            "trained": (policy, False),
            "trained, told another object's name": (policy, True),
            "untrained": (untrained, False),
        }
        evaluations = {
            label: run_evaluation(
                simulator,
                drivers.from_policy(actor),
                config.evaluation_episodes,
                0,
                wrong,
                progress,
                f"evaluate {label}",
            )
            for label, (actor, wrong) in trials.items()
        }
        report = write_report(folder, "Quickstart", simulator, evaluations, read_log(folder / "run"))
        trained, misled, blank = (summarize(evaluation.results) for evaluation in evaluations.values())
        return Quickstarted(
            episodes=generated.kept,
            success=trained.oracle,
            success_interval=trained.oracle_interval,
            success_at_end=trained.at_end,
            untrained_success=blank.oracle,
            wrong_instruction_success=misled.oracle,
            seconds=watch.seconds,
            report=str(report),
        )
