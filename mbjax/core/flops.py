"""Counts the arithmetic that a traced function needs, and knows how much some accelerators can do."""

import math

import jax
from jax.extend import core

# The makers' figures for dense bfloat16, in TFLOP/s. The first name within a device's own counts.
PEAKS = {
    **{"H100 PCIe": 756, "H100 NVL": 835, "H200 NVL": 835, "H100": 989, "H200": 989, "B200": 2250, "A100": 312},
    **{"L40S": 362, "RTX 4090": 165, "TPU v4": 275, "TPU v5 lite": 197, "TPU v5": 459, "TPU v6 lite": 918},
}


def model_flops(jaxpr: core.Jaxpr) -> float:
    """Of its matrix products, less those that are only redone to save memory. XLA's own count takes a loop once."""
    total = 0.0
    for equation in jaxpr.eqns:
        if "rematted_computation" in str(equation.source_info.name_stack):
            continue
        if equation.primitive.name == "dot_general":
            (summed, _), _ = equation.params["dimension_numbers"]
            left, result = (getattr(own[0].aval, "shape", ()) for own in (equation.invars, equation.outvars))
            total += 2 * math.prod(result) * math.prod(left[axis] for axis in summed)
        inner = sum(map(model_flops, core.jaxprs_in_params(equation.params)))
        total += inner * equation.params.get("length", 1)
    return total


def peak_flops() -> float | None:
    """A second, on all devices together. None if they are of a kind that is not known."""
    kind = jax.local_devices()[0].device_kind
    return next((1e12 * peak * jax.device_count() for name, peak in PEAKS.items() if name in kind), None)
