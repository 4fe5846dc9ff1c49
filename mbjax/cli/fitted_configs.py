"""The Python twin of `mbjax sysid`. It reads one gin file and writes another, so it lives with the commands."""

import pathlib

import numpy as np
from etils import epath

from mbjax.cli import gin_files
from mbjax.cli.builder import build_config
from mbjax.cli.presets import data_config
from mbjax.core.config import checked, suggest
from mbjax.core.errors import InputError
from mbjax.core.folders import any_path, local_path, write_whole
from mbjax.core.progress import Progress, silent
from mbjax.jobs.sysid import Identified, identify
from mbjax.sim.identification.search import SysidConfig
from mbjax.sim.simulator import Simulator

PRESETS = {"fr3": "fr3/place"} | {name: f"kitchen/{name}/mug_to_sink" for name in ("anubis", "rby1", "ai_worker")}
HEADING = "# Written by mbjax sysid."


def sysid_config(*overrides: str) -> SysidConfig:
    return build_config(SysidConfig, ["sysid"], ("parts",), overrides)


@checked
def sysid(
    log: epath.PathLike,
    *,
    robot: str | pathlib.Path,
    out: epath.PathLike,
    config: SysidConfig | None = None,
    progress: Progress = silent,
) -> Identified:
    """`robot` is a robot's name, a data preset or a gin file. `out` gets that config with the fitted settings."""
    base, path, config = PRESETS.get(str(robot), str(robot)), local_path(out), config or SysidConfig()
    if base.isidentifier() and base not in gin_files.preset_names("data"):
        raise InputError(f"There is no robot {base!r}. {suggest(base, PRESETS)}")
    sim, include = data_config(base).sim, gin_files.include_name(base, path)
    if path.suffix != ".gin":
        raise InputError(f"The output {path} must end in .gin.")
    if path.exists() and (path.is_dir() or not path.read_bytes().startswith(HEADING.encode())):
        raise InputError(f"{path} exists and was not written by `mbjax sysid`. Choose another file.")
    path.parent.mkdir(parents=True, exist_ok=True)
    delay_ticks, plot = float(np.mean(sim.randomization.action_delay_ticks)), path.with_suffix(".sysid.png")
    result = identify(Simulator(sim).robot, sim.physics, delay_ticks, any_path(log), plot, config, progress)
    servos = {servo[0]: servo for servo in (*sim.gains.servos, *result.gains.servos)}
    before_mm, after_mm = (1000 * item.mean_tool_m for item in (result.before, result.after))
    lines = [
        HEADING,
        f"# {config.mode.title()} fitting took the mean held-out tool error from {before_mm:.1f} to {after_mm:.1f} mm.",
        f"include {include!r}",
        "",
        "# Each joint, with its stiffness in N m/rad and its damping in N m s/rad.",
        "GainsConfig.servos = [",
        *(f"    {servo!r}," for servo in servos.values()),
        "]",
        f"RandomizationConfig.action_delay_ticks = {(result.delay_ticks,) * 2}  # Of {sim.physics.period_s:g} s.",
    ]
    write_whole(path, "\n".join(lines) + "\n")
    return result
