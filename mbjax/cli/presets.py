"""Configs from presets, files and overrides, for the commands and for Python callers alike."""

from typing import TYPE_CHECKING

from mbjax.cli.builder import build_config

# Each job is imported only when its config is wanted, so that training never loads the simulator.
if TYPE_CHECKING:
    from mbjax.jobs.generate import DataConfig
    from mbjax.jobs.quickstart import QuickstartConfig
    from mbjax.jobs.train_config import TrainConfig
    from mbjax.jobs.vqa import VqaConfig


def data_config(name: str, *overrides: str) -> "DataConfig":
    """`name` is a data preset or a file. Each override is a line of gin, such as `CameraConfig.width = 320`."""
    from mbjax.jobs.generate import DataConfig

    return build_config(DataConfig, [name], ("data",), overrides)


def train_config(name: str, *overrides: str) -> "TrainConfig":
    """`name` is a model preset or a file."""
    from mbjax.jobs.train_config import TrainConfig

    return build_config(TrainConfig, [name], ("models",), overrides)


def quickstart_config(*overrides: str) -> "QuickstartConfig":
    from mbjax.jobs.quickstart import QuickstartConfig

    return build_config(QuickstartConfig, ["quickstart", "molmobot/tiny"], ("data", "models"), overrides)


def vqa_config(*overrides: str, file: str = "vqa") -> "VqaConfig":
    """Each override is a line of gin, such as `VqaConfig.frames_per_subtask = 8`."""
    from mbjax.jobs.vqa import VqaConfig

    return build_config(VqaConfig, [file], ("parts",), overrides)
