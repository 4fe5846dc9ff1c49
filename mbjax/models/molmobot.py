"""MolmoBot (section 8.1 of the paper): a vision-language model whose every layer conditions a flow-matching expert."""

import dataclasses
from typing import Literal

from flax import nnx

from mbjax.core.config import record
from mbjax.core.episode import Inputs, Prompt
from mbjax.models.action_expert import ActionExpert, ActionExpertConfig
from mbjax.models.backbone import Backbone, BackboneConfig, Flags, Reading
from mbjax.models.flow import Denoiser
from mbjax.models.network import Sizes


@record
class MolmoBotConfig(BackboneConfig):
    kind: Literal["molmobot"] = "molmobot"
    expert: ActionExpertConfig = dataclasses.field(default_factory=ActionExpertConfig)
    by_view: bool = False  # Several frames go oldest first and not camera by camera, as `Image 0 View 1` and so on.


class MolmoBot(Backbone):
    def __init__(self, config: MolmoBotConfig, sizes: Sizes, rngs: nnx.Rngs) -> None:
        super().__init__(config, sizes, rngs)
        language, expert = config.language, config.expert
        self.expert = ActionExpert(
            expert, language.depth, language.width, sizes.state, sizes.chunk, config.precision, rngs
        )
        self.add_pointer(language.width, expert.mlp_width, expert.width, rngs)

    def mutual(self, prompt: Prompt) -> Flags:
        return prompt.pictured

    def denoiser(self, inputs: Inputs, reading: Reading) -> Denoiser:
        hint = self.hint_from(reading.sighting, inputs)
        return self.expert(reading.trace.hidden, inputs.prompt.present, inputs.state, hint)
