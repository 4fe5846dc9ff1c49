"""The settings of a training run."""

import dataclasses
from collections.abc import Sequence
from typing import Annotated, Any, Self

import pydantic

from mbjax.core.config import Count, Seed, record
from mbjax.core.embodiment import Embodiment
from mbjax.core.mesh import MeshConfig
from mbjax.data.augmentation import AugmentationConfig
from mbjax.data.cameras import joint_embodiment
from mbjax.data.dataset import Dataset
from mbjax.data.loader import LoaderConfig
from mbjax.data.sampling import Part, SamplingConfig
from mbjax.jobs.optimization import OptimizerConfig
from mbjax.models.spec import PolicyConfig


@record
class ValidationConfig:
    """The loss on each data set's last episodes, which are never trained on."""

    share: Annotated[float, pydantic.Field(gt=0, le=0.5)] = 0.02  # Rounded down, so a few episodes all go to training.
    max_episodes: Count = 1000  # Of each data set.
    every: Count = 1000
    batches: Count = 8


@record
class ClosedLoopConfig:
    """Scores the policy as `evaluate` does, in unseen scenes of each data set's own config."""

    every: Count = 5000
    episodes: Count = 50


@record
class TrainConfig:
    policy: PolicyConfig = dataclasses.field(default_factory=PolicyConfig)
    pretrained: str | tuple[str, ...] | None = None  # Hugging Face names or folders.
    keep_statistics: bool = True  # Those of the policy that the run starts from, if it starts from one.
    optimizer: OptimizerConfig = dataclasses.field(default_factory=OptimizerConfig)
    sampling: SamplingConfig = dataclasses.field(default_factory=SamplingConfig)
    augmentation: AugmentationConfig | None = None
    validation: ValidationConfig | None = None
    closed_loop: ClosedLoopConfig | None = None
    mesh: MeshConfig = dataclasses.field(default_factory=MeshConfig)
    loader: LoaderConfig = dataclasses.field(default_factory=LoaderConfig)
    steps: Annotated[int, pydantic.Field(ge=1, le=10**9)] = 10_000
    batch_size: Annotated[int, pydantic.Field(ge=1, le=65_536)] = 64
    seed: Seed = 0
    log_every: Count = 50
    checkpoint_every: Count = 1000
    profile: bool = False  # Traces a few steps, for TensorBoard or XProf.

    def __post_init__(self) -> None:
        if self.batch_size % self.optimizer.microbatches:
            raise ValueError("batch_size must be a multiple of OptimizerConfig.microbatches")

    @property
    def checkpoints(self) -> tuple[str, ...]:
        return (self.pretrained,) if isinstance(self.pretrained, str) else self.pretrained or ()

    def with_model(self, model: Any) -> Self:
        return dataclasses.replace(self, policy=dataclasses.replace(self.policy, model=model))

    def embodiment_of(self, datasets: Sequence[Dataset]) -> Embodiment:
        stretches = self.policy.model.vision.resize != "pad"
        return joint_embodiment(self.sampling, datasets, self.policy.sight.optional_cameras, stretches)

    def split(self, datasets: Sequence[Dataset]) -> tuple[list[Part], list[Part]]:
        """Each data set's episodes to train on, and those that are held out."""
        rule, parts = self.validation, []
        for dataset in datasets:
            cut = len(dataset) - (min(int(rule.share * len(dataset)), rule.max_episodes) if rule else 0)
            parts.append((Part(dataset, range(cut)), Part(dataset, range(cut, len(dataset)))))
        return [own for own, _ in parts], [own for _, own in parts]
