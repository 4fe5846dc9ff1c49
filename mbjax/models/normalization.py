"""Scales states and actions by their training statistics."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Self

import numpy as np
from jaxtyping import Bool, Float

from mbjax.core.embodiment import Dimension
from mbjax.core.numeric import AnyArray
from mbjax.core.statistics import Summary

# What maps to [-1, 1]: the 1st to the 99th percentile, the least to the greatest value, or one deviation either way.
Scaling = Literal["quantile", "range", "standard"]

# By default no scale is below this share of a dimension's limits. Otherwise a joint that barely moved in training
# would turn a small offset on the robot into a huge input.
MIN_SCALE = 0.002


class Normalizer(NamedTuple):
    center: Float[np.ndarray, "row dimension"]
    scale: Float[np.ndarray, "row dimension"]
    flat: Bool[np.ndarray, " dimension"]  # Whether the floor sets the scale in every row.

    @classmethod
    def fit(
        cls,
        summary: Summary,
        scaling: Scaling,
        dimensions: Sequence[Dimension],
        grippers_by_limits: bool = False,
        min_scale: float = MIN_SCALE,
    ) -> Self:
        if scaling == "standard":
            center, scale = np.array([summary.mean, summary.std])
        else:
            low, high = np.array([summary.q01, summary.q99] if scaling == "quantile" else [summary.min, summary.max])
            center, scale = (low + high) / 2, (high - low) / 2
        for column, item in enumerate(dimensions):
            if grippers_by_limits and item.meaning == "gripper":
                center[:, column], scale[:, column] = (item.low + item.high) / 2, (item.high - item.low) / 2
        floor = min_scale * np.abs([item.high - item.low for item in dimensions])
        return cls(center.astype(np.float32), np.maximum(scale, floor).astype(np.float32), (scale < floor).all(0))

    def normalize(self, values: Float[AnyArray, "*batch dimension"]) -> Float[AnyArray, "*batch dimension"]:
        return (values - self.center) / self.scale

    def restore(self, values: Float[np.ndarray, "*batch dimension"]) -> Float[np.ndarray, "*batch dimension"]:
        return values * self.scale + self.center
