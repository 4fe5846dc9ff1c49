"""The `c` back end: MuJoCo's own engine on every CPU core."""

import mujoco
import numpy as np
from jaxtyping import Bool, Float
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


class CPhysics:
    traceable = False

    def __init__(self, template: Template, config: PhysicsConfig) -> None:
        self.template, self.substeps = template, config.substeps
        # The midphase's boxes are fixed at compile time.
        template.model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_MIDPHASE
        # Warnings are counted as faults. MuJoCo would also print each one, and write a log file into the user's folder.
        mujoco.set_mju_user_warning(lambda message: None)

    def load(self, bank: Bank, scenes: Scene) -> Batch:
        batch = load_batch(self.template, bank, scenes)
        batch.bind("sensordata")
        batch.forward()
        return batch

    def step(
        self, worlds: Batch, servo_targets: Float[AnyArray, "world joint"], needed: Bool[AnyArray, " world"]
    ) -> Batch:
        worlds.ctrl = np.asarray(servo_targets)
        worlds.step(np.asarray(needed), nstep=self.substeps)
        return worlds

    def read(self, worlds: Batch) -> Reading:
        # MuJoCo resets a world that holds NaN to a finite state, so only its warnings tell.
        warned = worlds.warning[..., 1] > 0
        fault = np.select([warned[:, OVERFLOWS].any(1), warned.any(1)], [Failure.CONTACT_OVERFLOW, Failure.NAN])
        return self.template.reading(worlds.qpos, worlds.sensordata, fault.astype(np.int32))
