"""The `c` back end: MuJoCo's own engine on every CPU core."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import mujoco
import numpy as np
from jaxtyping import Bool, Float, Int
from mujoco.batch import Batch

from mbjax.core.arrays import take
from mbjax.core.control import Failure
from mbjax.core.numeric import AnyArray
from mbjax.sim.physics.contacts import count_bumps, read_sensors
from mbjax.sim.physics.loading import load_batch
from mbjax.sim.physics.seam import PhysicsConfig, Reading
from mbjax.sim.physics.template import FIXED, Capacity, Style, Template, pose_basis
from mbjax.sim.planning.collision import prop_bounds
from mbjax.sim.robots.robot import Robot
from mbjax.sim.scenes.layout import Layout
from mbjax.sim.scenes.scene import Scene

_Warning = mujoco.mjtWarning
OVERFLOWS = [_Warning.mjWARN_CONTACTFULL.value, _Warning.mjWARN_CNSTRFULL.value]
MANY_BOXES, FASTEST_M_S = 64, 8


class CWorlds(NamedTuple):
    template: Template
    batch: Batch
    basis: Float[np.ndarray, "world prop 4 7"]
    bumps: Int[np.ndarray, " world"]
    fault: Int[np.ndarray, " world"]
    bounds: Float[np.ndarray, "world box 2 3"] | None  # Of the furniture, if there is much of it.


def count_warnings_as_faults() -> None:
    """MuJoCo would also print each one, and write a log file into the user's folder."""
    mujoco.set_mju_user_warning(lambda message: None)


class CPhysics:
    traceable = False
    compiler_options: dict[str, Any] | None = None

    def __init__(self, robot: Robot, config: PhysicsConfig) -> None:
        self.robot, self.config = robot, config
        self.solid_boxes: int | None = config.solid_boxes
        count_warnings_as_faults()

    def load(self, scenes: Sequence[Scene], layout: Layout) -> CWorlds:
        template = Template(self.robot, Capacity.of(layout, self.config), self.config, Style(sensors=True, mocap=False))
        # The midphase's boxes are fixed at compile time. A prop at rest costs nothing until something touches it.
        template.model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_MIDPHASE
        template.model.opt.enableflags |= mujoco.mjtEnableBit.mjENBL_SLEEP
        batch, used = load_batch(template, layout, persistent=True)
        for mask in ("geom_contype", "geom_conaffinity"):
            batch.expand(mask)[~used] = 0
        batch.bind("sensordata")
        batch.bind("ncon")
        bounds = None
        if (count := len(template.box_geoms)) > MANY_BOXES:
            batch.bind("geom_xpos")
            bounds = np.asarray(_bounds_of(take(layout.boxes, np.s_[:, :count, None])))
        return CWorlds(template, batch, pose_basis(layout), *np.zeros((2, batch.nsim), np.int32), bounds)

    def step(
        self, worlds: CWorlds, servo_targets: Float[AnyArray, "world joint"], needed: Bool[AnyArray, " world"]
    ) -> CWorlds:
        batch = worlds.batch
        batch.ctrl = np.asarray(servo_targets)
        needed, bumps = np.asarray(needed), worlds.bumps.copy()
        sensed = batch.rollout(self.config.substeps, record=["sensordata"], ids=needed)["sensordata"]
        bumps[needed] = count_bumps(sensed).max(1)
        if worlds.bounds is not None:
            _keep_near_boxes(worlds.template, batch, worlds.bounds, FASTEST_M_S * self.config.period_s)
        # MuJoCo resets a world that holds NaN to a finite state, so only its warnings tell.
        warned = batch.warning[..., 1] > 0
        # C would make room for more contacts, but every back end keeps to one limit. Its `nconmax` drops them silently.
        overflowed = warned[:, OVERFLOWS].any(1) | (batch.ncon > self.config.max_contacts)
        fault = np.select(
            [worlds.fault > 0, overflowed, warned.any(1)], [worlds.fault, Failure.CONTACT_OVERFLOW, Failure.NAN]
        )
        return worlds._replace(bumps=bumps, fault=fault.astype(np.int32))

    def read(self, worlds: CWorlds) -> Reading:
        batch = worlds.batch
        return worlds.template.reading(
            batch.qpos,
            batch.qvel,
            worlds.basis,
            read_sensors(batch.sensordata)._replace(bumps=worlds.bumps),
            worlds.fault,
        )


_bounds_of = jax.jit(jax.vmap(prop_bounds))


def _keep_near_boxes(template: Template, batch: Batch, bounds: np.ndarray, margin_m: float) -> None:
    """MuJoCo tries each box against each moving geom. This spares it those that nothing can reach in the next tick."""
    model = template.model
    moving = np.flatnonzero(model.body_weldid[model.geom_bodyid])
    _, firsts = np.unique(model.body_rootid[model.geom_bodyid[moving]], return_index=True)  # The robot, and each prop.
    centers, reach_m = batch.geom_xpos[:, moving], batch.expand("geom_rbound")[:, moving, None] + margin_m
    low, high = np.minimum.reduceat(centers - reach_m, firsts, 1), np.maximum.reduceat(centers + reach_m, firsts, 1)
    overlap = (bounds[:, None, :, 0] < high[:, :, None]) & (low[:, :, None] < bounds[:, None, :, 1])
    near = np.any(overlap.all(-1), axis=1)
    batch.expand("geom_contype")[:, template.box_geoms] = near * FIXED["contype"]
