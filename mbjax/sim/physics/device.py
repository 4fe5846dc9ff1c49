"""The `jax` and `warp` back ends: MJX in plain XLA, and MJX on MuJoCo Warp."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import mujoco
import numpy as np
from jaxtyping import Array, Bool, Float, Int
from mujoco import mjx
from mujoco.batch import MODEL_FIELDS

from mbjax.core.arrays import AnyArray
from mbjax.core.control import Failure
from mbjax.sim.assets.bank import Bank
from mbjax.sim.physics.loading import load_batch
from mbjax.sim.physics.seam import PhysicsConfig, Reading
from mbjax.sim.physics.template import Template
from mbjax.sim.scenes.scene import Scene

START_FIELDS = ("qpos", "ctrl", "mocap_pos", "mocap_quat")


class DeviceWorlds(NamedTuple):
    model_fields: dict[str, Array]
    data: mjx.Data
    fault: Int[Array, " world"]


class JaxPhysics:
    traceable = True

    def __init__(self, template: Template, config: PhysicsConfig) -> None:
        self.template, self.config = template, config
        self.model = self._put_model(template.model)
        self.compiler_options: dict[str, Any] | None = None
        if jax.default_backend() == "cpu" and jax.__version_info__ < (0, 11):
            # These emitters recompute each link of MJX's kinematic chain for the next, and are 100 times slower.
            self.compiler_options = {"xla_cpu_use_fusion_emitters": False}

    def load(self, bank: Bank, scenes: Scene) -> DeviceWorlds:
        batch = load_batch(self.template, bank, scenes)
        model_fields = {
            name: jnp.asarray(values, shared.dtype).reshape(batch.nsim, *shared.shape)
            for name, shared in vars(self.model).items()
            if name in MODEL_FIELDS and isinstance(shared, jax.Array) and (values := batch.expanded(name)) is not None
        }
        start = {name: np.float32(batch.bind(name)) for name in START_FIELDS}
        empty = self._make_data(batch.nsim)
        data = jax.vmap(lambda fields: empty.replace(**fields))(start)
        return DeviceWorlds(model_fields, data, jnp.zeros(batch.nsim, jnp.int32))

    def step(
        self, worlds: DeviceWorlds, servo_targets: Float[AnyArray, "world joint"], needed: Bool[AnyArray, " world"]
    ) -> DeviceWorlds:
        def substep(world: DeviceWorlds, _: None) -> tuple[DeviceWorlds, None]:
            data = mjx.step(self.model.replace(**world.model_fields), world.data)
            finite = jnp.isfinite(data.qpos).all() & (jnp.abs(data.qvel) < mujoco.mjMAXVAL).all()
            fault = jnp.select([self._overflowed(data), ~finite], [Failure.CONTACT_OVERFLOW, Failure.NAN])
            return world._replace(data=data, fault=jnp.where(world.fault, world.fault, fault)), None

        def advance(world: DeviceWorlds, ctrl: Array) -> DeviceWorlds:
            world = world._replace(data=world.data.replace(ctrl=ctrl))
            return jax.lax.scan(substep, world, length=self.config.substeps)[0]

        with jax.default_matmul_precision("highest"):
            return jax.vmap(advance)(worlds, servo_targets)

    def read(self, worlds: DeviceWorlds) -> Reading:
        return self.template.reading(worlds.data.qpos, worlds.data.sensordata, worlds.fault)

    def _put_model(self, model: mujoco.MjModel) -> mjx.Model:
        return mjx.put_model(model, impl="jax")

    def _make_data(self, worlds: int) -> mjx.Data:
        return mjx.make_data(self.template.model, impl="jax")

    def _overflowed(self, data: mjx.Data) -> Bool[Array, ""]:
        contact = data._impl.contact
        return (contact.dist < contact.includemargin).sum() > self.config.max_contacts


class WarpPhysics(JaxPhysics):
    def _put_model(self, model: mujoco.MjModel) -> mjx.Model:
        import warp
        from mujoco.mjx.third_party.mujoco_warp import DeterminismType

        warp.config.log_level = warp.LOG_WARNING  # Or it announces each of its kernels.
        on_device = mjx.put_model(model, impl="warp")
        settings: dict[str, Any] = {"opt._impl.warn_overflow": 0, "opt._impl.deterministic": int(DeterminismType.ALL)}
        # These masks use bit 42 for contact sensors. JAX refuses so large a Python int, though only Warp reads it.
        for mask in ("sensor_plain_types", "sensor_maybe_plain_types"):
            settings[f"_impl.{mask}"] = np.int64(getattr(on_device._impl, mask))
        return on_device.tree_replace(settings)

    def _make_data(self, worlds: int) -> mjx.Data:
        contacts = self.config.max_contacts
        # A contact takes three rows. Joint limits and couplings take one each.
        rows = 3 * contacts + self.template.joints + self.template.model.neq
        return mjx.make_data(self.template.model, impl="warp", naconmax=contacts * worlds, njmax=rows)

    def _overflowed(self, data: mjx.Data) -> Bool[Array, ""]:
        from mujoco.mjx.third_party.mujoco_warp import OverflowType

        harmless = OverflowType.ITERATIONS | OverflowType.LS_ITERATIONS | OverflowType.BADQACC
        return (data._impl.overflow & int(OverflowType.ALL & ~harmless)) != 0
