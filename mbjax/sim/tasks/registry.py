"""Adds users' tasks. Their code runs only when they name its file: a config or a data set holds just a task's name."""

import pathlib
import re
import runpy
import traceback
from collections.abc import Callable, Sequence
from typing import Annotated

import pydantic
from etils import epath

from mbjax.core.errors import InputError
from mbjax.core.folders import local_path
from mbjax.sim.chores.chore import SKILLS
from mbjax.sim.tasks import skills
from mbjax.sim.tasks.predicates import Facts, Truth
from mbjax.sim.tasks.task import TASKS, Role, Task

BUILT_IN = frozenset(TASKS)
# A scene is set by its task's roles. A room door is left out, since its scene chooses the wording.
CASTS = sorted({task.roles for task in TASKS.values() if "door" not in task.roles})
HOW_TO_REGISTER = "Name the file that adds it: with --tasks FILE, or with mbjax.load_tasks in Python."


def _registered(name: str) -> str:
    if name not in TASKS:
        raise ValueError(f"choose from {', '.join(map(repr, TASKS))}. Is it a task of your own? {HOW_TO_REGISTER[:-1]}")
    return name


TaskName = Annotated[str, pydantic.AfterValidator(_registered)]


def register_task(
    name: str,
    *,
    roles: Sequence[Role],
    wording: str | Sequence[str],
    skill: Callable[[skills.Attempt], skills.Route],
    stages: Sequence[Callable[[Facts], Truth]],
) -> None:
    """Makes `SimConfig.task = name` valid. It replaces an earlier task of that name, unless that is built in.

    Each template of `wording` names the first two roles, as in "Put the {target} in the {receptacle}". The first is
    the stored instruction. The last of `stages` is success.
    """
    if name in BUILT_IN or not re.fullmatch(r"\w+", name):
        raise InputError(f"The task {name!r} needs a name of one word, other than {', '.join(sorted(BUILT_IN))}.")
    if tuple(roles) not in CASTS:
        raise InputError(f"The task {name!r} has the roles {roles!r}. Choose from {', '.join(map(str, CASTS))}.")
    if not callable(skill) or callable(stages) or not stages or not all(map(callable, stages)):
        raise InputError(f"The task {name!r} needs a function as its skill, and a list of functions as its stages.")
    named, templates = tuple(roles)[:2], [wording] if isinstance(wording, str) else list(wording)
    for template in templates or [""]:
        if set(re.findall(r"\{(.*?)\}", template)) != set(named):
            places = " and ".join(f"{{{role}}}" for role in named)
            raise InputError(f"The wording {template!r} of the task {name!r} must have {places}, and no other braces.")
    for number, role in enumerate(named):
        templates = [template.replace(f"{{{role}}}", f"{{{number}}}") for template in templates]
    TASKS[name] = Task(tuple(roles), tuple(templates), skill, tuple(stages))


def load_tasks(file: epath.PathLike) -> list[str]:
    """Runs a Python file that calls `register_task`, and returns the names of its tasks, or of its kitchen skills."""
    path, before = pathlib.Path(local_path(file)), {**TASKS, **SKILLS}
    if not path.is_file():
        raise InputError(f"There is no file of tasks at {path}.")
    try:
        runpy.run_path(str(path))
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        place = f"{path}, line {lines[-1]}" if lines else path
        raise InputError(f"{place}: {type(error).__name__}: {error}") from error
    if not (added := [name for name, task in {**TASKS, **SKILLS}.items() if before.get(name) is not task]):
        raise InputError(f"{path} adds no task. It must call mbjax.register_task, or add a kitchen skill.")
    return added
