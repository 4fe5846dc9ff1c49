"""The `c` back end: MuJoCo's own engine on every CPU core."""

from typing import Any, NamedTuple

import mujoco
import numpy as np
from jaxtyping import Bool, Float, Int
from mujoco.batch import Batch

from mbjax.core.arrays import AnyArray
from mbjax.core.control import Failure
from mbjax.sim.assets.bank import Bank
from mbjax.sim.physics.loading import load_batch
from mbjax.sim.physics.seam import PhysicsConfig, Reading
from mbjax.sim.physics.template import Template
from mbjax.sim.scenes.scene import Scene

_Warning = mujoco.mjtWarning
OVERFLOWS = [_Warning.mjWARN_CONTACTFULL.value, _Warning.mjWARN_CNSTRFULL.value]


class CWorlds(NamedTuple):
    batch: Batch
    fault: Int[np.ndarray, " world"]


class CPhysics:
    traceable = False
    compiler_options: dict[str, Any] | None = None

    def __init__(self, template: Template, config: PhysicsConfig) -> None:
        self.template, self.config = template, config
        # The midphase's boxes are fixed at compile time.
        template.model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_MIDPHASE
        # Warnings are counted as faults. MuJoCo would also print each one, and write a log file into the user's folder.
        mujoco.set_mju_user_warning(lambda message: None)

    def load(self, bank: Bank, scenes: Scene) -> CWorlds:
        batch = load_batch(self.template, bank, scenes)
        batch.bind("sensordata")
        batch.bind("ncon")
        return CWorlds(batch, np.zeros(batch.nsim, np.int32))

    def step(
        self, worlds: CWorlds, servo_targets: Float[AnyArray, "world joint"], needed: Bool[AnyArray, " world"]
    ) -> CWorlds:
        batch = worlds.batch
        batch.ctrl = np.asarray(servo_targets)
        batch.step(np.asarray(needed), nstep=self.config.substeps)
        # MuJoCo resets a world that holds NaN to a finite state, so only its warnings tell.
        warned = batch.warning[..., 1] > 0
        # C would make room for more contacts, but every back end keeps to one limit. Its `nconmax` drops them silently.
        overflowed = warned[:, OVERFLOWS].any(1) | (batch.ncon > self.config.max_contacts)
        fault = np.select(
            [worlds.fault > 0, overflowed, warned.any(1)], [worlds.fault, Failure.CONTACT_OVERFLOW, Failure.NAN]
        )
        return CWorlds(batch, fault.astype(np.int32))

    def read(self, worlds: CWorlds) -> Reading:
        return self.template.reading(worlds.batch.qpos, worlds.batch.sensordata, worlds.fault)
