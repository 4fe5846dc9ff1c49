"""Opens a released policy that is given as FOLDER@NAME."""

import os
from collections.abc import Mapping

import jax
import numpy as np
from etils import epath
from jax.sharding import Mesh

from mbjax.core.config import from_plain, merged, suggest
from mbjax.core.embodiment import Embodiment
from mbjax.core.errors import InputError
from mbjax.core.folders import FORMAT_VERSION, any_path
from mbjax.core.statistics import Statistics, Summary
from mbjax.models.families import FAMILIES
from mbjax.models.groups import by_name, nested
from mbjax.models.policy import Policy
from mbjax.models.pretrained.checkpoint import TOKENIZER, Published
from mbjax.models.pretrained.weights import load_weights
from mbjax.models.released.catalog import RELEASES
from mbjax.models.released.molmobot import MolmoBotFiles
from mbjax.models.released.openpi import OpenpiFiles
from mbjax.models.spec import PolicyConfig, PolicySpec
from mbjax.models.tokenizer import PublishedTokenizer

SIGNS = ("params", "model.safetensors", "model.pt")  # A released policy's folder has one of these.
TOKENIZERS = {"paligemma": "google/paligemma-3b-pt-224", "molmo2": "allenai/Molmo2-4B"}  # No release holds its own.


def open_released(path: epath.PathLike) -> "Released | None":
    """None for a path that is not of a released policy."""
    given, (source, _, name) = any_path(path), os.fspath(path).rstrip("/").rpartition("@")
    if source and "/" not in name and not given.exists():
        if name not in RELEASES:
            raise InputError(f"{path} does not exist, and {name!r} is not a released policy. {suggest(name, RELEASES)}")
        return Released(source, name)
    if any((given / sign).exists() for sign in SIGNS):
        raise InputError(
            f"{path} looks like a released policy, whose files do not say what its actions mean. Give it as "
            f"{given}@NAME, where NAME is what it was trained as: {', '.join(RELEASES)}. "
            "Of openpi's DROID policies, those with `jointpos` give joint positions, and the others velocities."
        )
    return None


class Released:
    """Opening one reads no weights."""

    def __init__(self, source: str, name: str) -> None:
        self.name, self.release = name, RELEASES[name]
        self._check_folder_name(source)
        self._files = (MolmoBotFiles if self.release.architecture == "MolmoBot" else OpenpiFiles)(source, self.release)
        settings = merged(self._files.contents.settings, self.release.settings)
        self.config = from_plain(PolicyConfig, settings, source)
        self.tokenizer = self._read_tokenizer()

    def load(self, layout: Mapping[str, jax.ShapeDtypeStruct]) -> dict[str, jax.Array]:
        return load_weights(layout, self._files.checkpoint, *self._files.contents[1:])

    def policy(self, mesh: Mesh, rounded: bool = False) -> Policy:
        if (embodiment := self.release.embodiment) is None:
            raise InputError(f"{self.name} is a base model for no one robot. Fine-tune it with `train --init`.")
        spec = PolicySpec(
            format_version=FORMAT_VERSION,
            config=self.config,
            embodiment=embodiment,
            statistics=self._statistics(embodiment),
            vocabulary=(),
            origin=self.name,
        )
        policy = Policy(spec, tokenizer=self.tokenizer)
        policy.weights = nested(self.load(by_name(policy.weight_layout(mesh, rounded))))
        return policy

    def _check_folder_name(self, source: str) -> None:
        """Velocities and relative positions have like statistics, so only the folder can show that slip."""
        folder = epath.Path(source).name.lower().replace("-", "_")
        said = max((name for name in RELEASES if folder.startswith(name)), key=len, default=self.name)
        if self.release.embodiment and said != self.name and (said == folder or len(said) > len(self.name)):
            raise InputError(f"{source} is named after {said}, and not {self.name}. If that is wrong, rename it.")

    def _read_tokenizer(self) -> PublishedTokenizer:
        files, model = self._files.checkpoint, self.config.model
        if not (files.folder / TOKENIZER).exists():
            try:
                files = Published(TOKENIZERS[model.family], ["tokenizer*.json"])
            except InputError as error:
                raise InputError(
                    f"{files.name} needs a tokenizer. {error} Log in and accept its licence, or put its "
                    f"{TOKENIZER} and tokenizer_config.json in {files.folder}."
                ) from None
        tokenizer, family = PublishedTokenizer(files.tokenizer().to_str(), model.family), FAMILIES[model.family]
        for mark in filter(None, (family.start, *family.marks, family.patch) if family.patch else family.turn[:1]):
            if len(ids := tokenizer.markup(mark)) != 1 or ids[0] >= (model.vocabulary or 0):
                raise InputError(f"The tokenizer of {files.name} is not that of {self.name}: it reads {mark} as {ids}.")
        return tokenizer

    def _statistics(self, embodiment: Embodiment) -> Statistics:
        """In the embodiment's units, so that nothing else need know the checkpoint's."""
        where, spans = self._files.checkpoint.name, {}
        for side, span in zip(("state", "action"), self._files.spans(), strict=True):
            if span.shape[1] != (count := len(getattr(embodiment, side))):
                raise InputError(f"The {side} of {where} has {span.shape[1]} values, and that of {self.name} {count}.")
            if not np.isfinite(span).all() or (span[0] > span[1]).any():
                raise InputError(f"The {side} statistics of {where} are damaged.")
            spans[side] = span * getattr(self.release, f"{side}_units")
        # An FR3's elbow and wrist cannot be at zero, so targets lie within the limits, and steps toward them do not.
        centers = zip(embodiment.action, spans["action"].mean(0), strict=True)
        within = [item.low <= center <= item.high for item, center in centers if item.meaning != "gripper"]
        if all(within) != (self.config.action_mode == "absolute"):
            found = ", ".join(f"{center:.2f}" for center in spans["action"].mean(0))
            raise InputError(f"The actions of {where} center on {found}, so they do not mean what {self.name}'s do.")
        summaries = {side: Summary.spanning(*span) for side, span in spans.items()}
        return Statistics(action_mode=self.config.action_mode, state=summaries["state"], action=summaries["action"])
