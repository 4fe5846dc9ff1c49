"""The settings of a training run."""

import dataclasses
from collections.abc import Sequence
from typing import Annotated, Any, Self

import pydantic
from etils import epath

from mbjax.core.config import Count, Seed, record
from mbjax.core.embodiment import Embodiment
from mbjax.core.errors import InputError
from mbjax.core.mesh import MeshConfig
from mbjax.data.augmentation import AugmentationConfig
from mbjax.data.cameras import candidates, joint_embodiment
from mbjax.data.dataset import Dataset
from mbjax.data.loader import LoaderConfig
from mbjax.data.questions import Questions, is_questions
from mbjax.data.sampling import Part, SamplingConfig
from mbjax.data.subsets import SubsetConfig, choose_episodes
from mbjax.jobs.optimization import OptimizerConfig
from mbjax.models.simvla import SimVlaConfig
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
    subset: SubsetConfig | None = None  # Of each data set. Validation takes the last episodes of that.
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

    def open_data(self, paths: Sequence[epath.PathLike]) -> tuple[list[Dataset], list[Questions]]:
        """The data sets and the question sets among some folders."""
        questions = [Questions(path) for path in paths if is_questions(path)]
        datasets, model = [Dataset(path) for path in paths if not is_questions(path)], self.policy.model
        if not datasets:
            raise InputError("Questions alone teach no actions. Give a data set too.")
        for own in questions:
            if not (isinstance(model, SimVlaConfig) and model.answer_weight):
                raise InputError(f"{own.folder} holds questions, and only a SimVLA with an answer_weight learns those.")
            if not own.training:
                raise InputError(f"All questions of {own.folder} are held out.")
            for name in self.embodiment_of(datasets).camera_names:
                if not candidates(self.sampling, own, name) and name not in self.policy.sight.optional_cameras:
                    raise InputError(
                        f"Expected the camera {name!r}, but {own.folder} has {own.embodiment.camera_names}."
                    )
        return datasets, questions

    def embodiment_of(self, datasets: Sequence[Dataset]) -> Embodiment:
        stretches = self.policy.model.vision.resize != "pad"
        return joint_embodiment(self.sampling, datasets, self.policy.sight.optional_cameras, stretches)

    def split(self, datasets: Sequence[Dataset]) -> tuple[list[Part], list[Part]]:
        """Each data set's episodes to train on, and those that are held out."""
        rule, parts = self.validation, []
        for dataset, chosen in zip(datasets, choose_episodes(self.subset, datasets), strict=True):
            cut = len(chosen) - (min(int(rule.share * len(chosen)), rule.max_episodes) if rule else 0)
            parts.append((Part(dataset, chosen[:cut]), Part(dataset, chosen[cut:])))
        return [own for own, _ in parts], [own for _, own in parts]
