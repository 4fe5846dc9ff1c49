"""Scores a policy in closed loop, in scenes and with objects that no data set holds."""

import collections
import contextlib
import dataclasses
import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from etils import epath

from mbjax.core import hosts
from mbjax.core.config import Count, Positive, Seed, checked, to_json, to_plain
from mbjax.core.errors import InputError
from mbjax.core.folders import claim_folder, package_versions, write_whole
from mbjax.core.governor import MAX_STEP_RAD
from mbjax.core.language import plain_instruction
from mbjax.core.progress import Progress, silent
from mbjax.jobs.askers import AnyPolicy
from mbjax.jobs.benchmarks import Benchmark, require_unchanged, scene_id
from mbjax.jobs.candidates import candidate
from mbjax.jobs.evaluations import KEPT, RESULTS, Conditions, EpisodeFiles, Evaluated, Results
from mbjax.jobs.filming import Studio
from mbjax.jobs.generate import DataConfig, unknown_owner
from mbjax.jobs.handover import pack_steps, unpack_steps
from mbjax.jobs.scoring import Drive, Result, Score, Trial, own_numbers, pool_results, run_trials, summarize
from mbjax.report import pages
from mbjax.sim.records import Steps
from mbjax.sim.scenes.conditions import Condition, draw_under
from mbjax.sim.scenes.sampler import Drawn
from mbjax.sim.scenes.scene import Scene
from mbjax.sim.simulator import Simulator
from mbjax.sim.tasks.phrases import singling_phrases

DEFAULT_EPISODES = 200
CLIPS = 4  # Of successes, and of failures.
SUFFIXES = {"id": "", "moved": ", things moved", "look": ", another look"}


class Evaluation(NamedTuple):
    results: list[Result]
    examples: list[tuple[Result, Scene, Steps]]  # The first few successes and the first few failures.


@checked
def evaluate(
    policy: AnyPolicy,
    config: DataConfig | Benchmark,
    episodes: Count | None = None,
    *,
    out: epath.PathLike | None = None,
    name: str | None = None,
    seed: Seed = 0,
    condition: Condition = "id",
    wrong_instruction: bool = False,
    reference: bool = False,
    max_step_rad: Positive = MAX_STEP_RAD,
    progress: Progress = silent,
) -> Evaluated:
    """Scores a policy, a run, an export, a server, `expert` or `still`. Frames have the size that it trained on."""
    benchmark, config = (config, config.config) if isinstance(config, Benchmark) else (None, config)
    episodes = episodes or (benchmark.episodes if benchmark else DEFAULT_EPISODES)
    if benchmark and (seed or episodes > benchmark.episodes):
        raise InputError(f"{benchmark.name} is {benchmark.episodes} fixed scenes. It takes no seed, and no more.")
    if condition == "moved" and config.sim.cell:
        raise InputError("A cell's layout is measured, so it is not moved. Set CellConfig's ranges to others instead.")
    with contextlib.ExitStack() as held:
        entrant = held.enter_context(candidate(policy, config.sim, reference, max_step_rad))
        simulator = drawing = entrant.simulator
        if benchmark:  # Which scenes are drawn depends on the pictures' shape, which is now the policy's.
            require_unchanged(benchmark, drawing := Simulator(config.sim))
            simulator.sampler = drawing.sampler
        conditions = Conditions(
            benchmark=benchmark.name if benchmark else None,
            robot=simulator.robot.name,
            task=config.sim.kitchen.chore.name if config.sim.kitchen else config.sim.task,
            max_steps=simulator.config.max_steps,
            period_s=simulator.embodiment.period_s,
            max_step_rad=max_step_rad,
            wrong_instruction=wrong_instruction,
            physics="reference" if reference else str(simulator.config.physics.backend),
            renderer="MuJoCo's OpenGL" if reference else "mbjax's rasterizer",
            versions=package_versions(),
            condition=condition,
        )
        settings = {
            "job": "evaluate" if condition == "id" else f"evaluate --condition {condition}",
            "config": to_plain(dataclasses.replace(config, sim=drawing.config)),
            "policy": (entrant.identity() or name) if out else None,
            "seed": seed,
            "wrong_instruction": wrong_instruction,
            "reference": reference,
            "max_step_rad": max_step_rad,
        }
        folder = files = None
        if out:
            folder = held.enter_context(claim_folder(out, settings, KEPT, config=DataConfig))
            files = EpisodeFiles(folder)
            if not settings["policy"] and files.numbers():
                raise unknown_owner(folder, "results")
        evaluation = run_evaluation(
            simulator,
            entrant.drive,
            episodes,
            seed,
            wrong_instruction,
            progress,
            f"evaluate{SUFFIXES[condition]}",
            entrant.at_once,
            files,
            condition,
        )
        label = (name or entrant.label) + SUFFIXES[condition] + ", told another object's name" * wrong_instruction
        score = Evaluated(policy=label, conditions=conditions, **vars(summarize(evaluation.results)))
        if folder and hosts.leads():
            write_whole(folder / RESULTS, to_json(Results(score=score, episodes=evaluation.results)))
            write_report(folder, "Evaluation", simulator, {label: evaluation}, entrant.log, conditions=conditions)
    return score


def run_evaluation(
    simulator: Simulator,
    drive: Drive,
    episodes: int,
    seed: int,
    wrong_instruction: bool,
    progress: Progress,
    stage: str,
    at_once: int | None = None,
    files: EpisodeFiles | None = None,
    condition: Condition = "id",
) -> Evaluation:
    """All hosts call this together. Each runs those of its scenes that `files` lacks, and gets the whole result."""
    numbers, done = own_numbers(simulator, episodes), files.numbers() if files else set()

    draw = functools.partial(draw_under, condition, simulator.sampler, seed)

    def trials() -> Iterator[Trial]:
        for base, drawn in (draw(number) for number in numbers if number not in done):
            text = _misleading(simulator, drawn) if wrong_instruction else simulator.describe(drawn)[0]
            notes = {"id": scene_id(base), "target": drawn.objects[0].nouns[0]}
            notes |= {name: note for name, note in drawn.notes.items() if isinstance(note, str)}
            yield Trial(drawn.scene, text, notes=notes)

    own, recorded, seen = {}, {}, collections.Counter()
    outcomes = run_trials(simulator, drive, trials(), episodes, at_once)
    progress(stage, 0, episodes)
    for number in numbers:
        if files and number in done:
            result, steps = files.read(number)
        else:
            result, _, recording = next(outcomes)
            steps = recording() if files or seen[result.oracle] < CLIPS else {}
            if files:
                files.write(number, result, steps)
        own[number] = result
        seen[result.oracle] += 1
        if seen[result.oracle] <= CLIPS:
            recorded[number] = steps
        progress(stage, len(own) * episodes // len(numbers), episodes, f"{seen[True] / len(own):.0%} success")
    results = pool_results(own)
    alike = ([i for i, result in enumerate(results) if result.oracle == kind] for kind in (True, False))
    shown = sorted(number for kind in alike for number in kind[:CLIPS])
    for packed in hosts.gather_bytes("examples", pack_steps({i: recorded[i] for i in shown if i in recorded})):
        recorded |= unpack_steps(packed)
    return Evaluation(results, [(results[i], draw(i)[1].scene, recorded[i]) for i in shown])


def _misleading(simulator: Simulator, drawn: Drawn) -> str:
    """The instruction with a distractor in place of the target. Its plain name serves if no phrase singles any out."""
    task, objects = simulator.task, drawn.objects
    if simulator.config.kitchen or task.jointed or len(drawn.scene.props) == len(task.roles):
        raise InputError(
            "A wrong instruction needs a pick or place task, with ObjectsConfig.distractors of at least 1."
        )
    phrases = [singling_phrases(simulator.config.language, objects, i) for i in range(len(drawn.scene.props))]
    other = objects[len(task.roles)]
    wrong = [*itertools.chain(*phrases[len(task.roles) :]), f"{other.color or ''} {other.nouns[0]}".strip()]
    return plain_instruction(task.wording, [wrong[0], *(own[0] for own in phrases[1 : len(task.named_roles)])])


def rates_of(label: str, score: Score) -> list[pages.Rate]:
    return [
        pages.Rate(label, "at any step", score.oracle, score.oracle_interval, score.episodes),
        pages.Rate(label, "at the end", score.at_end, score.at_end_interval, score.episodes),
    ]


def write_report(
    folder: epath.Path,
    title: str,
    simulator: Simulator,
    evaluations: dict[str, Evaluation],
    log: Sequence[dict[str, float]],
    **sections: Any,
) -> epath.Path:
    """The videos and the list of episodes are those of the first evaluation."""
    (label, first), studio = next(iter(evaluations.items())), Studio(simulator.config)
    clips = [
        pages.Clip("Successes" if result.oracle else "Failures", result.instruction, studio.film(scene, steps))
        for result, scene, steps in sorted(first.examples, key=lambda example: not example[0].oracle)
    ]
    scores = {name: summarize(evaluation.results) for name, evaluation in evaluations.items()}
    rates = [rate for name, score in scores.items() for rate in rates_of(name, score)]
    sections |= {"scores": scores, "results": {label: first.results}}
    return pages.write_scores(folder, title, rates, clips, simulator.embodiment.period_s, log, **sections)
