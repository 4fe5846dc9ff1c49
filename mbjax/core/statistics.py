"""What a policy must know of its data's ranges. `data` measures them, and `models` scales by them."""

from typing import Self

import numpy as np
from jaxtyping import Float

from mbjax.core.actions import ActionMode
from mbjax.core.config import record

Table = tuple[tuple[float, ...], ...]


@record
class Summary:
    """Each table has a column per dimension, and one row or a row for each step of a chunk."""

    mean: Table
    std: Table
    min: Table
    max: Table
    q01: Table
    q99: Table

    @classmethod
    def of(cls, rows: list[Float[np.ndarray, "_ dimension"]]) -> Self:
        """Summarizes each array of samples into one row, in float64."""

        def measure(samples: np.ndarray) -> list[np.ndarray]:
            samples = samples.astype(np.float64)
            return [samples.mean(0), samples.std(0), *np.quantile(samples, (0, 1, 0.01, 0.99), axis=0)]

        mean, std, low, high, q01, q99 = np.stack([measure(samples) for samples in rows], axis=1).tolist()
        return cls(mean=mean, std=std, min=low, max=high, q01=q01, q99=q99)

    @classmethod
    def spanning(cls, low: Float[np.ndarray, " dimension"], high: Float[np.ndarray, " dimension"]) -> Self:
        """One by which every scaling maps those two values to -1 and 1."""
        mean, std, least, most = np.stack([(low + high) / 2, (high - low) / 2, low, high])[:, None].tolist()
        return cls(mean=mean, std=std, min=least, max=most, q01=least, q99=most)


@record
class Statistics:
    action_mode: ActionMode  # The actions were measured after this transform.
    state: Summary
    action: Summary
    bin_edges: tuple[Table, ...] = ()  # For each of the actions' rows and dimensions, the quantiles 1/n to n/n.
