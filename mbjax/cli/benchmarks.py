"""The benchmarks that ship with mbjax, by name."""

import tomllib
from typing import TYPE_CHECKING, Any

from mbjax.cli.gin_files import PRESETS
from mbjax.core.errors import InputError

if TYPE_CHECKING:
    from mbjax.jobs.benchmarks import Benchmark

EPISODES = 1000


def benchmark_table() -> dict[str, dict[str, Any]]:
    return tomllib.loads((PRESETS / "benchmarks.toml").read_text())


def benchmark(name: str, backend: str | None = None) -> "Benchmark":
    """Only its physics back end can be chosen."""
    from mbjax.cli.console import backend_override
    from mbjax.cli.presets import data_config
    from mbjax.core.config import suggest
    from mbjax.jobs.benchmarks import Benchmark

    if not (entry := benchmark_table().get(name)):
        raise InputError(f"There is no benchmark {name!r}. {suggest(name, benchmark_table())}")
    config = data_config(entry["preset"], *entry.get("gin", ()), *backend_override(backend))
    return Benchmark(
        name=name, config=config, episodes=entry.get("episodes", EPISODES), fingerprint=entry["fingerprint"]
    )
