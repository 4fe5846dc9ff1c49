"""All that describes a policy, but for its weights."""

import dataclasses
from typing import Annotated, Any

import numpy as np
import pydantic

from mbjax.core.actions import ActionMode
from mbjax.core.config import Count, Positive, record
from mbjax.core.embodiment import Embodiment, Meaning
from mbjax.core.sight import SightConfig
from mbjax.core.statistics import Statistics
from mbjax.models.fast import Fast
from mbjax.models.lora import LoraConfig
from mbjax.models.molmobot import MolmoBotConfig
from mbjax.models.normalization import MIN_SCALE, Scaling
from mbjax.models.pi0 import JointConfig, Pi0Config
from mbjax.models.simvla import SimVlaConfig
from mbjax.models.spoc import SpocConfig


def _kind(model: Any) -> str:
    """The first runs and exports name no kind, since there was only one."""
    return model.get("kind", "molmobot") if isinstance(model, dict) else getattr(model, "kind", "")


ModelConfig = Annotated[
    Annotated[MolmoBotConfig, pydantic.Tag("molmobot")]
    | Annotated[Pi0Config, pydantic.Tag("pi0")]
    | Annotated[SpocConfig, pydantic.Tag("spoc")]
    | Annotated[SimVlaConfig, pydantic.Tag("simvla")],
    pydantic.Discriminator(_kind),
]


@record
class PolicyConfig:
    model: ModelConfig = dataclasses.field(default_factory=MolmoBotConfig)
    sight: SightConfig = dataclasses.field(default_factory=SightConfig)
    lora: LoraConfig | None = None
    horizon: Count = 16  # Actions predicted at once,
    execute: Count = 8  # and how many of them run before the next query.
    text_tokens: Count = 8  # Instructions are padded to a multiple of this, since each length is compiled apart.
    action_mode: ActionMode = "absolute"
    max_delta: Positive | None = None  # In `delta` mode, what `sample` returns is clipped to this.
    state_scaling: Scaling = "range"
    action_scaling: Scaling = "quantile"
    scale_per_step: bool = False  # Each row of a chunk gets a scale of its own.
    grippers_by_limits: bool = False  # Open is -1 and closed is 1, whatever the statistics say.
    unfelt: tuple[Meaning, ...] = ()  # The state's values with these meanings are hidden from the network.
    min_scale: Positive = MIN_SCALE  # As a share of a value's limits.

    def __post_init__(self) -> None:
        if self.execute > self.horizon:
            raise ValueError("horizon must be at least execute")
        if self.sight.frames > 1 and self.sight.frame_gap % self.execute:
            raise ValueError("SightConfig.frame_gap must be a multiple of execute, so that queries see those frames")
        if self.spells_state and self.state_scaling == "standard":
            raise ValueError("pi0.5's bins reach from -1 to 1, so its state_scaling is 'quantile' or 'range'")
        if not isinstance(self.model, SpocConfig):
            if self.horizon % self.model.expert.steps_per_token:
                raise ValueError("horizon must be a multiple of the expert's steps_per_token")
        elif self.sight.frames > 1 or self.action_scaling != "quantile":
            raise ValueError("SPOC sees one frame of each camera, and its action_scaling is 'quantile'")

    @property
    def spells_state(self) -> bool:
        return isinstance(self.model, JointConfig) and self.model.pi05

    @property
    def bins(self) -> int:
        """Of each action value, or 0 if actions are continuous."""
        return self.model.bins if isinstance(self.model, SpocConfig) else 0


@record
class PolicySpec:
    format_version: int
    config: PolicyConfig
    embodiment: Embodiment  # Of the data.
    statistics: Statistics
    vocabulary: tuple[str, ...]  # Empty where a published tokenizer reads the instructions.
    origin: str | None = None  # The released policy that this one is, or started from.
    fast: Fast | None = None  # Of a SimVLA policy that has learned its tokens.

    def __post_init__(self) -> None:
        config, statistics = self.config, self.statistics
        if statistics.action_mode != config.action_mode:
            raise ValueError(
                f"the statistics are of {statistics.action_mode} actions, not of {config.action_mode} ones"
            )
        shapes = {
            "state": (1, len(self.embodiment.state)),
            "action": (config.horizon if config.scale_per_step else 1, len(self.embodiment.action)),
        }
        for name, shape in shapes.items():
            if any(np.shape(table) != shape for table in dataclasses.astuple(getattr(statistics, name))):
                raise ValueError(f"the {name} statistics must have the shape {shape}")
        if self.fast and self.fast.shape != (config.horizon, len(self.embodiment.action)):
            raise ValueError(f"FAST was fitted on chunks of the shape {self.fast.shape}")
        if self.fast and isinstance(config.model, SimVlaConfig) and self.fast.size > config.model.fast.vocabulary:
            raise ValueError(f"FAST was fitted with {self.fast.size} tokens, which is more than FastConfig.vocabulary")
        if config.bins and np.shape(statistics.bin_edges) != (*shapes["action"], config.bins):
            raise ValueError(f"the statistics must have {config.bins} bins for each action value")
