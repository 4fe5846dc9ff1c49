"""Where a run starts: from scratch, from pretrained backbones, or from another policy."""

import dataclasses
import itertools
import logging
import textwrap
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
import pydantic
from jax.sharding import Mesh

from mbjax.core.config import describe, to_plain
from mbjax.core.errors import InputError
from mbjax.core.mesh import place, whole
from mbjax.data.questions import Questions
from mbjax.data.sampling import Part
from mbjax.jobs.fitting import fit_spec, with_fast
from mbjax.jobs.optimization import Trainer, TrainState
from mbjax.jobs.train_config import TrainConfig
from mbjax.models import storage
from mbjax.models.groups import by_name, group_of
from mbjax.models.lora import is_adapter
from mbjax.models.policy import Policy
from mbjax.models.pretrained.backbones import Pretrained, adopt
from mbjax.models.released.opening import open_released
from mbjax.models.spec import PolicyConfig
from mbjax.models.tokenizer import FIRST_WORD

Layout = Mapping[str, jax.ShapeDtypeStruct]
BACKBONE_SETTINGS = ("family", "vision", "language", "vocabulary", "text_length")
SCALING_SETTINGS = ("state_scaling", "action_scaling", "scale_per_step", "grippers_by_limits", "min_scale")
AFRESH = "Set TrainConfig.keep_statistics = False to measure them on the new data."

logger = logging.getLogger(__name__)


class Start(NamedTuple):
    policy: Policy  # Without weights.
    load: Callable[[Layout], dict[str, jax.Array]]  # Gives those weights that do not start afresh.


def find_start(
    config: TrainConfig, parts: Sequence[Part], init: str | None, mesh: Mesh, questions: Sequence[Questions] = ()
) -> Start:
    datasets = [part.dataset for part in parts]
    if init and (base := open_released(init)) and not base.release.embodiment:
        config = _as_released(dataclasses.replace(config, keep_statistics=False), base.config, init)
        spec = dataclasses.replace(fit_spec(config, parts, config.embodiment_of(datasets), False), origin=base.name)
        return Start(Policy(spec, tokenizer=base.tokenizer), base.load)
    if init:
        return _from_policy(config, parts, questions, storage.restore_policy(init, mesh).without_adapters(), init)
    embodiment, tokenizer, load = config.embodiment_of(datasets), None, lambda _: {}
    if config.checkpoints:
        pretrained = Pretrained(config.checkpoints, config.policy.model)
        config, tokenizer, load = config.with_model(pretrained.config), pretrained.tokenizer, pretrained.load
    spec = fit_spec(config, parts, embodiment, not tokenizer, questions)
    return Start(Policy(with_fast(config, parts, spec), tokenizer=tokenizer), load)


def start_state(trainer: Trainer, start: Start) -> TrainState:
    """Says what was loaded, what is new and what is frozen, and refuses to freeze what a loader missed."""
    layout, policy = by_name(trainer.layout.weights), start.policy
    loaded = start.load(layout)
    fresh = [name for name in layout if name not in loaded]
    if random := trainer.frozen.intersection(fresh):
        message = (
            f"The group {group_of(min(random))!r} is frozen, but these would stay random: {_layers(random, layout)}."
        )
        if loaded:
            raise InputError(
                f"{message} Nothing was loaded for them. See OptimizerConfig.frozen and LoraConfig.groups."
            )
        logger.warning(message)
    counts = (sum(layout[name].size for name in names) for names in (layout, loaded, fresh, trainer.frozen))
    logger.info("The policy has {:,} parameters: {:,} loaded, {:,} new, and {:,} frozen.".format(*counts))
    if loaded and (new := [name for name in fresh if not is_adapter(name)]):
        logger.info("These start afresh: %s.", _layers(new, layout))
    for kind, normalizer in (("state", policy.states), ("action", policy.actions)):
        if flat := [item.name for item in itertools.compress(getattr(policy.embodiment, kind), normalizer.flat)]:
            logger.warning("The %s hardly varies in %s, so the scale there is set to a floor.", kind, ", ".join(flat))
    return trainer.start(loaded)


def _network_of(old: PolicyConfig, config: TrainConfig, name: str) -> dict[str, Any]:
    """The settings of the old network, less those that its weights leave open."""
    network, kind = to_plain(old.model), config.policy.model.kind
    if network["kind"] != kind:
        raise InputError(f"{name} is a {network['kind']} policy, and the config is of a {kind} one.")
    del network["precision"], network["language"]["dropout"]
    network.get("flow", {}).pop("draws", None)
    return network


def _as_released(config: TrainConfig, old: PolicyConfig, name: str) -> TrainConfig:
    """No preset describes a release, so it decides the whole network, and what its statistics mean."""
    names = (*SCALING_SETTINGS, *(("action_mode", "max_delta") if config.keep_statistics else ()))
    settings = {"model": _network_of(old, config, name)} | {name: getattr(old, name) for name in names}
    return dataclasses.replace(config, policy=adopt(config.policy, settings, name))


def _from_policy(
    config: TrainConfig, parts: Sequence[Part], questions: Sequence[Questions], old: Policy, name: str
) -> Start:
    before = _network_of(old.config, config, name)
    if old.spec.origin:
        config = _as_released(config, old.config, name)
    elif config.checkpoints or old.tokenizer:  # As checkpoints decided the old policy's backbone, it decides this one.
        backbone = {key: before[key] for key in BACKBONE_SETTINGS if key in before}
        config = config.with_model(adopt(config.policy.model, backbone, name))
    embodiment, order = config.embodiment_of([part.dataset for part in parts]), old.embodiment.camera_names
    if old.tokenizer:  # A pretrained model tells the cameras apart by their places alone.
        cameras = sorted(embodiment.cameras, key=lambda camera: (*order, camera.name).index(camera.name))
        embodiment = dataclasses.replace(embodiment, cameras=tuple(cameras))
    spec, known = fit_spec(config, parts, embodiment, not old.tokenizer, questions), set(old.spec.vocabulary)
    vocabulary = (*old.spec.vocabulary, *(word for word in spec.vocabulary if word not in known))
    spec = dataclasses.replace(spec, vocabulary=vocabulary, origin=old.spec.origin)
    if config.keep_statistics:
        try:
            old.spec.embodiment.seeing(()).require_same(embodiment.seeing(()), name, "the data")
            spec = dataclasses.replace(spec, statistics=old.spec.statistics, fast=old.spec.fast)
        except (InputError, pydantic.ValidationError) as error:
            reason = describe(error) if isinstance(error, pydantic.ValidationError) else error
            raise InputError(f"The statistics of {name} do not fit this run: {reason}. {AFRESH}") from None
    policy = Policy(with_fast(config, parts, spec), tokenizer=old.tokenizer)
    return Start(policy, lambda layout: _carry_over(old, policy, layout))


def _carry_over(old: Policy, new: Policy, layout: Layout) -> dict[str, jax.Array]:
    """Each weight of the same name and shape, and the rows of the words and cameras that both policies have."""
    weights, old.weights = by_name(old.weights), None
    words = [(range(FIRST_WORD) if not policy.tokenizer else (), policy.spec.vocabulary) for policy in (old, new)]
    labels = {name: [[*reserved, *own] for reserved, own in words] for name in ("words", "text.words")}
    labels["camera_marks"] = [list(policy.embodiment.camera_names) for policy in (old, new)]
    for name in labels.keys() & weights.keys() & layout.keys():
        had, wanted = labels[name]
        if had != wanted and weights[name].shape[1:] == layout[name].shape[1:]:
            rows, places = whole(weights[name]), {label: row for row, label in enumerate(had)}
            table = np.random.default_rng(0).normal(0, rows.std(), layout[name].shape).astype(rows.dtype)
            for row, label in enumerate(wanted):
                table[row] = rows[places[label]] if label in places else table[row]
            weights[name] = place(table, layout[name].sharding)
            if added := [label for label in wanted if label not in places]:
                logger.info(
                    "These rows of %s start afresh: %s.", name, textwrap.shorten(", ".join(map(str, added)), 300)
                )
    if dropped := weights.keys() - layout.keys():
        logger.warning("The new policy has no place for: %s.", _layers(dropped))
    return {name: weight for name, weight in weights.items() if name in layout and weight.shape == layout[name].shape}


def _layers(names: Collection[str], among: Collection[str] = ()) -> str:
    """Names the layers of some weights, or a whole part where none of `among` is left out of it."""

    def shortest(name: str) -> str:
        layer = name.rpartition(".")[0] or name
        parts = itertools.accumulate(layer.split("."), "{}.{}".format) if among else ()
        return next((part for part in parts if not any(other.startswith(f"{part}.") for other in others)), layer)

    others = set(among) - set(names)
    return ", ".join(sorted(set(map(shortest, names))))
