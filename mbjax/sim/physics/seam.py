"""What the rest of mbjax knows of physics. Every function takes a whole batch of worlds."""

from typing import Any, Literal, NamedTuple, Protocol

from jaxtyping import Bool, Float, Int

from mbjax.core.arrays import AnyArray
from mbjax.core.config import Count, Positive, record
from mbjax.sim.assets.bank import Bank
from mbjax.sim.scenes.scene import Configuration, Scene

Backend = Literal["c", "jax", "warp"]
Worlds = Any  # A back end's own state of a batch.


@record
class PhysicsConfig:
    backend: Backend | None = None  # None takes the fastest one present.
    period_s: Positive = 0.066  # Of control.
    substeps: Count = 16
    solver_iterations: Count = 20
    max_contacts: Count = 80  # In one world. A world that needs more is dropped.

    def __post_init__(self) -> None:
        if self.period_s / self.substeps > 0.005:
            raise ValueError("a physics step, period_s / substeps, must not exceed 0.005 s, or grasps become unstable")


class Reading(NamedTuple):
    configuration: Configuration
    # How many contacts the target has with the robot, and with anything else.
    robot_contacts: Int[AnyArray, "*world"]
    other_contacts: Int[AnyArray, "*world"]
    fault: Int[AnyArray, "*world"]  # A `Failure`. Once set, it stays.


class Physics(Protocol):
    traceable: bool  # Whether `step` and `read` may be called under `jax.jit`,
    compiler_options: dict[str, Any] | None  # and with what options.

    def load(self, bank: Bank, scenes: Scene) -> Worlds: ...

    def step(
        self, worlds: Worlds, servo_targets: Float[AnyArray, "world joint"], needed: Bool[AnyArray, " world"]
    ) -> Worlds:
        """Runs one control period. Worlds that are no longer `needed` may be skipped, and `worlds` may be reused."""

    def read(self, worlds: Worlds) -> Reading: ...
