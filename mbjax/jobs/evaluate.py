"""Scores a policy in closed loop, in scenes and with objects that no data set holds."""

import collections
import contextlib
import dataclasses
import itertools
import json
from collections.abc import Iterator
from typing import Literal, NamedTuple

from etils import epath

from mbjax.core import hosts
from mbjax.core.arrays import tree_digest
from mbjax.core.config import Count, Seed, checked, to_plain
from mbjax.core.errors import InputError
from mbjax.core.folders import any_path, claim_folder, write_whole
from mbjax.core.language import plain_instruction
from mbjax.core.progress import Progress, silent
from mbjax.jobs import drivers
from mbjax.jobs.filming import Studio
from mbjax.jobs.generate import DataConfig
from mbjax.jobs.handover import pack_steps, unpack_steps
from mbjax.jobs.scoring import Drive, Result, Score, Trial, own_numbers, pool_results, run_trials, summarize
from mbjax.jobs.simulators import new_simulator
from mbjax.jobs.train_log import read_log
from mbjax.models.policy import Policy
from mbjax.models.storage import load_policy
from mbjax.report import pages
from mbjax.sim.records import Steps
from mbjax.sim.scenes.arrangement import Split
from mbjax.sim.scenes.sampler import Drawn
from mbjax.sim.scenes.scene import Scene
from mbjax.sim.simulator import SimConfig, Simulator
from mbjax.sim.tasks.phrases import singling_phrases

BUILT_IN: dict[str, Drive] = {"expert": drivers.expert, "still": drivers.still}
RESULTS = "results.json"
CLIPS = 4  # Of successes, and of failures.


class Evaluation(NamedTuple):
    results: list[Result]
    examples: list[tuple[Result, Scene, Steps]]  # The first few successes and the first few failures.

    def rates(self, label: str) -> list[pages.Rate]:
        score = summarize(self.results)
        return [
            pages.Rate(label, "at any step", score.oracle, score.oracle_interval, score.episodes),
            pages.Rate(label, "at the end", score.at_end, score.at_end_interval, score.episodes),
        ]


@checked
def evaluate(
    policy: Policy | Literal["expert", "still"] | epath.PathLike,
    config: DataConfig,
    episodes: Count = 200,
    *,
    out: epath.PathLike | None = None,
    seed: Seed = 0,
    wrong_instruction: bool = False,
    reference: bool = False,
    progress: Progress = silent,
) -> Score:
    """Scores a policy, a run, an export, `expert` or `still`. A policy's frames are drawn at the size it trained on."""
    label = "policy" if isinstance(policy, Policy) else str(policy)
    if isinstance(policy, str) and policy in BUILT_IN:
        simulator, driver, identity, log = new_simulator(config.sim, reference), BUILT_IN[policy], policy, []
    else:
        log = [] if isinstance(policy, Policy) else read_log(any_path(policy))
        policy = policy if isinstance(policy, Policy) else load_policy(policy)
        simulator, driver = simulator_for(policy, config.sim, reference), drivers.from_policy(policy)
        identity = tree_digest(policy.weights) if out else None
    settings = {
        "job": "evaluate",
        "config": to_plain(dataclasses.replace(config, sim=simulator.config)),
        "policy": identity,
        "seed": seed,
        "wrong_instruction": wrong_instruction,
        "reference": reference,
    }
    with claim_folder(out, settings, RESULTS) if out else contextlib.nullcontext() as folder:
        evaluation = run_evaluation(simulator, driver, episodes, seed, wrong_instruction, progress, "evaluate")
        score = summarize(evaluation.results)
        if folder and hosts.leads():
            results = {"score": to_plain(score), "episodes": list(map(to_plain, evaluation.results))}
            write_whole(folder / RESULTS, json.dumps(results, indent=1))
            rates = evaluation.rates(f"{label}, told another object's name" if wrong_instruction else label)
            write_report(folder, "Evaluation", simulator, evaluation, rates, log)
    return score


def simulator_for(policy: Policy, config: SimConfig, reference: bool = False) -> Simulator:
    """A simulator that means by each state, action and camera what the policy does."""
    trained = policy.embodiment.cameras[0]
    cameras = dataclasses.replace(config.cameras, width=trained.width, height=trained.height)
    sight, config = policy.config.sight, dataclasses.replace(config, cameras=cameras)
    if sight.point_camera:
        config = dataclasses.replace(config, language=dataclasses.replace(config.language, point_prompts=True))
    simulator = new_simulator(config, reference, looks=True)
    policy.spec.embodiment.seeing(()).require_same(simulator.embodiment.seeing(()), "the policy", "the config")
    absent = set(sight.optional_cameras) - set(simulator.embodiment.camera_names)
    wanted = set(policy.embodiment.camera_names) - absent
    if wanted - set(simulator.embodiment.camera_names):
        raise InputError(
            f"The policy has the cameras {sorted(wanted)}, and the config {sorted(simulator.embodiment.camera_names)}."
        )
    policy.spec.embodiment.seeing(wanted).require_same(simulator.embodiment.seeing(wanted), "the policy", "the config")
    return simulator


def run_evaluation(
    simulator: Simulator,
    drive: Drive,
    episodes: int,
    seed: int,
    wrong_instruction: bool,
    progress: Progress,
    stage: str,
) -> Evaluation:
    """All hosts call this together. Each runs a share of the scenes, and gets the whole result."""
    numbers = own_numbers(simulator, episodes)

    def draw(number: int) -> Drawn:
        return simulator.sampler.draw(Split.EVALUATION, seed, number)

    def trials() -> Iterator[Trial]:
        for drawn in map(draw, numbers):
            yield Trial(
                drawn.scene, _misleading(simulator, drawn) if wrong_instruction else simulator.describe(drawn)[0]
            )

    own, recorded, seen = {}, {}, collections.Counter()
    progress(stage, 0, episodes)
    for number, (result, _, steps) in zip(numbers, run_trials(simulator, drive, trials(), episodes), strict=True):
        own[number] = result
        seen[result.oracle] += 1
        if seen[result.oracle] <= CLIPS:
            recorded[number] = steps()
        progress(stage, len(own) * episodes // len(numbers), episodes, f"{seen[True] / len(own):.0%} success")
    results = pool_results(own)
    alike = ([i for i, result in enumerate(results) if result.oracle == kind] for kind in (True, False))
    shown = sorted(number for kind in alike for number in kind[:CLIPS])
    for packed in hosts.gather_bytes("examples", pack_steps({i: recorded[i] for i in shown if i in recorded})):
        recorded |= unpack_steps(packed)
    return Evaluation(results, [(results[i], draw(i).scene, recorded[i]) for i in shown])


def _misleading(simulator: Simulator, drawn: Drawn) -> str:
    """The instruction with a distractor in place of the target. Its plain name serves if no phrase singles any out."""
    task, objects = simulator.task, drawn.objects
    if task.jointed or len(drawn.scene.props) == len(task.roles):
        raise InputError(
            "A wrong instruction needs a pick or place task, with ObjectsConfig.distractors of at least 1."
        )
    phrases = [singling_phrases(simulator.config.language, objects, i) for i in range(len(drawn.scene.props))]
    other = objects[len(task.roles)]
    wrong = [*itertools.chain(*phrases[len(task.roles) :]), f"{other.color or ''} {other.nouns[0]}".strip()]
    return plain_instruction(task.wording, [wrong[0], *(own[0] for own in phrases[1 : len(task.named_roles)])])


def write_report(
    folder: epath.Path,
    title: str,
    simulator: Simulator,
    evaluation: Evaluation,
    rates: list[pages.Rate],
    log: list[dict[str, float]],
) -> epath.Path:
    studio = Studio(simulator.config)
    clips = [
        pages.Clip("Successes" if result.oracle else "Failures", result.instruction, studio.film(scene, steps))
        for result, scene, steps in evaluation.examples
    ]
    failures = summarize(evaluation.results).failures
    return pages.write_scores(folder, title, rates, failures, log, clips, simulator.embodiment.period_s)
