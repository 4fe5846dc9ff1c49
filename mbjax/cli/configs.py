"""`mbjax configs`"""

from mbjax.cli.console import AsJson, show


def run(*, as_json: AsJson = False) -> None:
    """List the data and model presets, and the benchmarks."""
    from mbjax.cli.benchmarks import benchmark_table
    from mbjax.cli.gin_files import preset_names

    show({kind: preset_names(kind) for kind in ("data", "models")} | {"benchmarks": list(benchmark_table())}, as_json)
