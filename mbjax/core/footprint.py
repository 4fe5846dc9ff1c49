"""Estimates the scratch memory of a traced function, without compiling it.

XLA fuses cheap operations into those that read them. So a value takes memory only if a costly operation writes or
reads it, and it takes that until its last reader has run.
"""

import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

from jax.extend import core

COSTLY = {"dot_general", "scan", "scatter-add", "reduce_sum", "reduce_max"}
READ_FUSED = {"reduce_sum", "reduce_max"}  # These take cheap operations in, but write their results out.
VIEWS = {"reshape", "squeeze", "stop_gradient", "sharding_constraint"}


class _Value(NamedTuple):
    buffers: frozenset[int]  # Those that it is held in, or would be computed from.
    held: bool


def scratch_bytes(jaxpr: core.Jaxpr, size_of: Callable[[Any], float]) -> float:
    """The most that is alive at once, besides the arguments. `size_of` gives the bytes of an abstract value."""
    spans: list[list] = []  # Each buffer's bytes, and the first and last moment of its life.
    clock = itertools.count()

    def allocate(size: float, now: int) -> _Value:
        spans.append([size, now, now])
        return _Value(frozenset([len(spans) - 1]), held=True)

    def use(value: _Value, now: int) -> None:
        for buffer in value.buffers:
            spans[buffer][2] = now

    def run(jaxpr: core.Jaxpr, arguments: list[_Value]) -> list[_Value]:
        values: dict[Any, _Value] = dict(zip(jaxpr.invars, arguments, strict=True))

        def read(atom: Any) -> _Value:
            return values.get(atom, free) if isinstance(atom, core.Var) else free

        for equation in jaxpr.eqns:
            name, inner = equation.primitive.name, list(core.jaxprs_in_params(equation.params))
            if name in COSTLY:
                before, now = next(clock), next(clock)
                for atom in equation.invars:
                    if not read(atom).held and name not in READ_FUSED:
                        use(read(atom), before)
                        size = size_of(atom.aval)
                        in_place = any(spans[buffer][0] == size for buffer in read(atom).buffers)
                        values[atom] = allocate(size, now if in_place else before)
                    use(read(atom), now)
                allocate(sum(scratch_bytes(body, size_of) for body in inner), now)
                results = [allocate(size_of(own.aval), now) for own in equation.outvars]
            elif len(inner) == 1 and len(inner[0].invars) == len(equation.invars):
                results = run(inner[0], list(map(read, equation.invars)))
            else:
                sources = list(map(read, equation.invars))
                buffers = frozenset().union(*(own.buffers for own in sources))
                results = [_Value(buffers, name in VIEWS and sources[0].held)] * len(equation.outvars)
            values.update(zip(equation.outvars, results, strict=True))
        return list(map(read, jaxpr.outvars))

    free = _Value(frozenset(), held=True)
    results, end = run(jaxpr, [free] * len(jaxpr.invars)), next(clock)
    for result in results:
        use(result, end)
    return max(sum(size for size, first, last in spans if first <= now <= last) for now in range(end + 1))
