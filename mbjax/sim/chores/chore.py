"""Checks a chore without a simulator, and turns it into calls of skills and tables of conditions."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mbjax.core.arrays import pad_rows
from mbjax.core.config import suggest
from mbjax.core.errors import InputError
from mbjax.sim.chores import driving, handling, opening, pouring  # noqa: F401  They register the built-in skills.
from mbjax.sim.chores.cast import BRACES, HANDS, Cast, fill
from mbjax.sim.chores.predicates import PREDICATES
from mbjax.sim.chores.registry import SKILLS, Call, Skill
from mbjax.sim.kitchens.config import KitchenConfig, Rule, Step
from mbjax.sim.robots.tool_control import SIDES
from mbjax.sim.scenes.goals import MAX_CLAUSES, MAX_CONDITIONS, MAX_STAGES, NOTHING, Goals, Roles

MAX_DEPTH = 8
Clause = dict[int, int]  # 1 or -1 for each of its conditions.


class Act(NamedTuple):
    skill: Skill
    call: Call
    options: dict[str, float]
    sentence: str  # With roles in braces.


class Chore:
    """Building one raises an `InputError` for whatever is wrong with the config."""

    def __init__(self, config: KitchenConfig) -> None:
        self.config, self.cast, chore = config, Cast(config), config.chore
        self.cast.check()
        if not chore.steps or not chore.instructions:
            raise InputError("A kitchen needs ChoreConfig.steps and ChoreConfig.instructions.")
        # An object's role stands for each hand that holds it.
        starts = {item.on: role for role, item in config.objects.items()}
        self._hands, self._open = [starts.get(hand) for hand in HANDS], set(config.opened)
        self._inside = {role: item.on for role, item in config.objects.items()}
        self.acts = [self._act(step, f"Step {i} ({step.skill})") for i, step in enumerate(chore.steps, 1)]
        for text in (*chore.instructions, *(act.sentence for act in self.acts)):
            for role in BRACES.findall(text):
                self.cast.number(role, "any", f"The sentence {text!r}")

        self._conditions: list[tuple[int, int, int]] = []
        chains = [chore.stages] if chore.stages is not None else self._default_stages()
        self.stages = [stage for chain in chains for stage in chain]
        if not 1 <= len(self.stages) <= MAX_STAGES:
            raise InputError(
                f"The chore has {len(self.stages)} stages. Give ChoreConfig.stages from 1 to {MAX_STAGES}."
            )
        self._stage_table = self._tabulate(chains)
        self._success = self._clauses(
            self.stages[-1] if chore.success is None else chore.success, "ChoreConfig.success"
        )
        self._abort = [] if chore.abort is None else self._clauses(chore.abort, "ChoreConfig.abort")
        if not self._success:
            raise InputError("ChoreConfig.success can never hold.")

    def goals(self, roles: Roles) -> Goals:
        success, abort = rules = np.zeros((2, MAX_CLAUSES, MAX_CONDITIONS), int)
        for rule, clauses in zip(rules, (self._success, self._abort), strict=True):
            for row, clause in zip(rule, clauses, strict=False):
                row[list(clause)] = list(clause.values())
        return Goals(roles, pad_rows(np.array(self._conditions), MAX_CONDITIONS), *self._stage_table.T, success, abort)

    def _act(self, step: Step, where: str) -> Act:
        if step.skill not in SKILLS:
            raise InputError(f"{where} is no skill. {suggest(step.skill, SKILLS)}")
        skill = SKILLS[step.skill]
        if (step.to is None) != (skill.to is None):
            raise InputError(f"{where} {'needs a' if skill.to else 'takes no'} `to`.")
        if unknown := set(step.options) - set(skill.options):
            raise InputError(f"{where} has no option {min(unknown)!r}. It has: {', '.join(skill.options) or 'none'}.")
        target = self.cast.number(step.target, skill.target, where)
        to = self.cast.number(step.to, skill.to, where) if skill.to else NOTHING
        arm = self._follow_hands(step, skill, where)
        self._follow_doors(step, skill, where)
        sentence = fill(step.say or skill.says, {"target": f"{{{step.target}}}", "to": f"{{{step.to}}}"})
        return Act(skill, Call(target, to, arm), step.options, sentence)

    def _follow_hands(self, step: Step, skill: Skill, where: str) -> int:
        """The arm that the step uses."""
        hands, arm = self._hands, SIDES.index(step.arm or skill.arm)
        if skill.hands in ("holds", "lets go"):
            if step.target not in hands or (step.arm and hands[arm] != step.target):
                raise InputError(f"{where} needs {step.target!r} in the {step.arm or 'left or right'} hand.")
            arm = hands.index(step.target)
            if skill.hands == "lets go":
                self._hands = [None if role == step.target else role for role in hands]
        elif skill.hands != "any":
            for used in (0, 1) if "both" in skill.hands else (arm,):
                if hands[used]:
                    raise InputError(f"{where} needs the {SIDES[used]} hand, which holds {hands[used]!r}.")
                hands[used] = step.target if "takes" in skill.hands else None
        return arm

    def _follow_doors(self, step: Step, skill: Skill, where: str) -> None:
        if skill.leads_to in ("open", "shut"):
            if (step.target in self._open) == (skill.leads_to == "open"):
                raise InputError(f"{where} finds {step.target!r} {skill.leads_to} already.")
            self._open ^= {step.target}
        reached = self._inside.get(step.target) if "takes" in skill.hands else step.to
        if reached in self.cast.jointed and reached not in self._open:
            raise InputError(f"{where} reaches into {reached!r}, which is shut.")
        if skill.hands == "lets go" and step.to:
            self._inside[step.target] = step.to

    def _default_stages(self) -> list[list[Rule]]:
        """A search is no stage, but starts a trip whose stages need not wait for those of earlier trips."""
        chains: list[list[Rule]] = [[]]
        for step, act in zip(self.config.chore.steps, self.acts, strict=True):
            if (name := act.skill.leads_to) == "seen":
                chains.append([])
            elif name:
                chains[-1].append([name, *(step.target, step.to)[: len(PREDICATES[name].takes)]])
        return chains

    def _tabulate(self, chains: Sequence[Sequence[Rule]]) -> np.ndarray:
        """Nothing waits for an `at`, which the stage after it also earns."""
        table, numbers = np.full((MAX_STAGES, 3), NOTHING), itertools.count()
        for chain in chains:
            after = NOTHING
            for place, (stage, number) in enumerate(zip(chain, numbers, strict=False), 1):
                condition, passing = self._condition(stage, "ChoreConfig.stages"), stage[0] == "at"
                table[number] = condition, after, number + (passing and place < len(chain))
                after = after if passing else number
        return table

    def _clauses(self, rule: Any, where: str, sign: int = 1, depth: int = 0) -> list[Clause]:
        """The rule, or with a sign of -1 its opposite, in disjunctive normal form."""
        name, *parts = rule if isinstance(rule, list | tuple) and rule else [None]
        if name not in ("all", "any", "not"):
            return [{self._condition(rule, where): sign}]
        if not parts or (name == "not" and len(parts) > 1) or depth == MAX_DEPTH:
            raise InputError(f"{where}: `all` and `any` take rules, and `not` takes one, at most {MAX_DEPTH} deep.")
        if name == "not":
            return self._clauses(parts[0], where, -sign, depth + 1)
        joint = (name == "all") == (sign > 0)
        clauses: list[Clause] = [{}] if joint else []
        for own in (self._clauses(part, where, sign, depth + 1) for part in parts):
            # Where the two disagree on a condition, the order of merging matters.
            clauses = [a | b for a in clauses for b in own if a | b == b | a] if joint else clauses + own
            if len(clauses) > MAX_CLAUSES:
                raise InputError(f"{where} can hold in more than {MAX_CLAUSES} ways.")
        return clauses

    def _condition(self, rule: Any, where: str) -> int:
        if not isinstance(rule, list | tuple) or not rule or not isinstance(rule[0], str):
            raise InputError(f"{where} has {rule!r} where a list such as ['held', 'mug'] belongs.")
        name, *roles = rule
        if name not in PREDICATES:
            raise InputError(f"{where} has the unknown predicate {name!r}. {suggest(name, PREDICATES)}")
        if len(roles) != len(kinds := PREDICATES[name].takes):
            raise InputError(f"{where} gives `{name}` {len(roles)} roles, and it takes {len(kinds)}.")
        numbers = [self.cast.number(*pair, f"`{name}` in {where}") for pair in zip(roles, kinds, strict=True)]
        first, second = [*numbers, 0, 0][:2]
        if (condition := (list(PREDICATES).index(name), first, second)) not in self._conditions:
            self._conditions.append(condition)
        if len(self._conditions) > MAX_CONDITIONS:
            raise InputError(f"The chore's stages and rules have more than {MAX_CONDITIONS} different conditions.")
        return self._conditions.index(condition)
