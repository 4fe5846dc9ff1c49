"""A chore as arrays. They are part of its scene, so that one compiled tick judges every chore."""

from typing import NamedTuple

from jaxtyping import Float, Int

from mbjax.core.numeric import AnyArray

MAX_ROLES, MAX_MOVING, MAX_CONDITIONS, MAX_STAGES, MAX_CLAUSES = 8, 4, 16, 12, 8
NOTHING = -1


class Roles(NamedTuple):
    """The objects and the places that a chore names. Each has a volume, which for an object ends at its rim."""

    prop: Int[AnyArray, "*batch"]  # The object, or a place's door or drawer. Else `NOTHING`.
    carrier: Int[AnyArray, "*batch"]  # The prop that the volume moves with. Else `NOTHING`.
    pose: Float[AnyArray, "*batch 7"]  # Of the volume's center, in the carrier's frame or the world's.
    half_m: Float[AnyArray, "*batch 3"]
    handle: Float[AnyArray, "*batch 7"]  # A tool's pose, in the frame of a door or a drawer.
    landmark: Float[AnyArray, "*batch 3"]  # What is looked for, in the prop's frame or the world's.
    area_m2: Float[AnyArray, "*batch"]  # As it is seen from the side.
    parking: Float[AnyArray, "*batch 3"]  # The x, y and yaw of a base that faces it,
    leeway_m: Float[AnyArray, "*batch"]  # and how far to either side does as well.


class Goals(NamedTuple):
    """A rule holds if any of its clauses does. A clause has 1 for what must hold, -1 for what must not, and else 0."""

    roles: Roles
    conditions: Int[AnyArray, "*batch condition 3"]  # A predicate's number, and two roles.
    stages: Int[AnyArray, "*batch stage"]  # The condition of each, or `NOTHING`.
    after: Int[AnyArray, "*batch stage"]  # The stage that must be reached first, or `NOTHING`.
    credited_by: Int[AnyArray, "*batch stage"]  # A later stage that also counts for it, or itself.
    success: Int[AnyArray, "*batch clause condition"]
    abort: Int[AnyArray, "*batch clause condition"]
