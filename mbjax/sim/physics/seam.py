"""What the rest of mbjax knows of physics. Every function takes a whole batch of worlds."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, Protocol

from jaxtyping import Bool, Float, Int

from mbjax.core.config import Count, Positive, record
from mbjax.core.numeric import AnyArray
from mbjax.sim.physics.contacts import Contacts
from mbjax.sim.scenes.layout import Layout
from mbjax.sim.scenes.scene import Configuration, Scene

Backend = Literal["c", "jax", "warp"]
Worlds = Any  # A back end's own state of a batch.


@record
class PhysicsConfig:
    backend: Backend | None = None  # None takes the fastest one present.
    period_s: Positive = 0.066  # Of control.
    substeps: Count = 16
    solver_iterations: Count = 20
    max_contacts: Count = 160  # In one world. A world that needs more is dropped.
    solid_boxes: Count = 16  # The furniture nearest the route has contacts.

    def __post_init__(self) -> None:
        if self.period_s / self.substeps > 0.005:
            raise ValueError("a physics step, period_s / substeps, must not exceed 0.005 s, or grasps become unstable")


class Reading(NamedTuple):
    configuration: Configuration
    joint_velocities: Float[AnyArray, "*world joint"]
    contacts: Contacts
    fault: Int[AnyArray, "*world"]  # A `Failure`. Once set, it stays.


class Physics(Protocol):
    traceable: bool  # Whether `step` and `read` may be called under `jax.jit`,
    compiler_options: dict[str, Any] | None  # and with what options.
    solid_boxes: int | None  # How many of a layout's boxes the robot's colliders touch. With None, all touches all.

    def load(self, scenes: Sequence[Scene], layout: Layout) -> Worlds: ...

    def step(
        self, worlds: Worlds, servo_targets: Float[AnyArray, "world joint"], needed: Bool[AnyArray, " world"]
    ) -> Worlds:
        """Runs one control period in the worlds that are `needed`. The others stand still. `worlds` may be reused."""

    def read(self, worlds: Worlds) -> Reading: ...
