"""`mbjax configs`"""

from mbjax.cli.console import AsJson, show


def run(*, as_json: AsJson = False) -> None:
    """List the data and model presets."""
    from mbjax.cli.gin_files import preset_names

    show({kind: preset_names(kind) for kind in ("data", "models")}, as_json)
