"""The `jax` and `warp` back ends: MJX in plain XLA, and MJX on MuJoCo Warp."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import mujoco
import numpy as np
from jaxtyping import Array, Bool, Float, Int
from mujoco import mjx
from mujoco.batch import MODEL_FIELDS

from mbjax.core.arrays import choose, take
from mbjax.core.control import Failure
from mbjax.core.devices import current_device
from mbjax.core.numeric import AnyArray
from mbjax.sim.physics.contacts import POINTS, SURFACE, Contacts, Touches, read_sensors, sensor_values
from mbjax.sim.physics.loading import BASE, load_batch
from mbjax.sim.physics.seam import PhysicsConfig, Reading
from mbjax.sim.physics.template import Capacity, Style, Template, pose_basis
from mbjax.sim.robots.robot import Robot
from mbjax.sim.scenes.layout import Layout
from mbjax.sim.scenes.scene import PARTNER, TARGET, Scene

START_FIELDS = ("qpos", "ctrl", "mocap_pos", "mocap_quat")
STATE_FIELDS = ("qpos", "qvel", "qacc_warmstart")


@dataclasses.dataclass(frozen=True, eq=False)
class Engine:
    """What all batches of one capacity share on a device."""

    template: Template
    model: mjx.Model


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class DeviceWorlds:
    model_fields: dict[str, Array]
    data: mjx.Data
    basis: Float[Array, "world prop 4 7"]
    contacts: Contacts
    fault: Int[Array, " world"]
    engine: Engine = dataclasses.field(metadata={"static": True})


class JaxPhysics:
    traceable = True
    style = Style(sensors=False, mocap=True)

    def __init__(self, robot: Robot, config: PhysicsConfig) -> None:
        self.robot, self.config = robot, config
        self.solid_boxes: int | None = config.solid_boxes
        self._engine = functools.cache(self._make_engine)
        self.compiler_options: dict[str, Any] | None = None
        if jax.default_backend() == "cpu" and jax.__version_info__ < (0, 11):
            # These emitters recompute each link of MJX's kinematic chain for the next, and are 100 times slower.
            self.compiler_options = {"xla_cpu_use_fusion_emitters": False}

    def load(self, scenes: Sequence[Scene], layout: Layout) -> DeviceWorlds:
        device = current_device()  # MJX would take the first of host 0, on every host.
        engine = self._engine(Capacity.of(layout, self.config), device)
        batch, _ = load_batch(engine.template, layout)
        model_fields = {
            name: jnp.asarray(values, shared.dtype).reshape(batch.nsim, *shared.shape)
            for name, shared in vars(engine.model).items()
            if name in MODEL_FIELDS and isinstance(shared, jax.Array) and (values := batch.expanded(name)) is not None
        }
        start = {name: np.float32(batch.bind(name)) for name in START_FIELDS}
        empty = self._make_data(engine.template, batch.nsim, device)
        data = jax.vmap(lambda fields: empty.replace(**fields))(start)
        untouched = read_sensors(
            jnp.zeros((batch.nsim, sensor_values(len(self.robot.arms), engine.template.capacity.chore)))
        )
        return DeviceWorlds(
            model_fields, data, jnp.asarray(pose_basis(layout)), untouched, jnp.zeros(batch.nsim, jnp.int32), engine
        )

    def step(
        self, worlds: DeviceWorlds, servo_targets: Float[AnyArray, "world joint"], needed: Bool[AnyArray, " world"]
    ) -> DeviceWorlds:
        def advance(world: DeviceWorlds, ctrl: Array) -> DeviceWorlds:
            model = world.engine.model.replace(**world.model_fields)

            def substep(before: tuple[mjx.Data, Array], _: None) -> tuple[tuple[mjx.Data, Array], Array]:
                data = mjx.step(model, before[0])
                finite = jnp.isfinite(data.qpos).all() & (jnp.abs(data.qvel) < mujoco.mjMAXVAL).all()
                fault = jnp.select([self._overflowed(data), ~finite], [Failure.CONTACT_OVERFLOW, Failure.NAN])
                return (data, jnp.where(before[1], before[1], fault)), self._contacts(world.engine.template, data).bumps

            start = world.data.replace(ctrl=ctrl), world.fault
            (data, fault), bumps = jax.lax.scan(substep, start, length=self.config.substeps)
            contacts = self._contacts(world.engine.template, data)._replace(bumps=bumps.max())
            return dataclasses.replace(world, data=data, contacts=contacts, fault=fault)

        def state(some: DeviceWorlds) -> tuple[dict[str, Array], Contacts, Array]:
            return {name: getattr(some.data, name) for name in STATE_FIELDS}, some.contacts, some.fault

        with jax.default_matmul_precision("highest"):
            after = jax.vmap(advance)(worlds, servo_targets)
        fields, contacts, fault = choose(needed, state(after), state(worlds))
        return dataclasses.replace(worlds, data=after.data.replace(**fields), contacts=contacts, fault=fault)

    def read(self, worlds: DeviceWorlds) -> Reading:
        return worlds.engine.template.reading(
            worlds.data.qpos, worlds.data.qvel, worlds.basis, worlds.contacts, worlds.fault
        )

    def _make_engine(self, capacity: Capacity, device: jax.Device) -> Engine:
        template = Template(self.robot, capacity, self.config, self.style)
        return Engine(template, self._put_model(template.model, device))

    def _contacts(self, template: Template, data: mjx.Data) -> Contacts:
        return _measure_contacts(template, self.robot.hands, data._impl.contact, data._impl.efc_force)

    def _put_model(self, model: mujoco.MjModel, device: jax.Device) -> mjx.Model:
        return mjx.put_model(model, device, impl="jax")

    def _make_data(self, template: Template, worlds: int, device: jax.Device) -> mjx.Data:
        return mjx.make_data(template.model, device, impl="jax")

    def _overflowed(self, data: mjx.Data) -> Bool[Array, ""]:
        contact = data._impl.contact
        return (contact.dist < contact.includemargin).sum() > self.config.max_contacts


class WarpPhysics(JaxPhysics):
    style = Style(sensors=True, mocap=True)

    def _contacts(self, template: Template, data: mjx.Data) -> Contacts:
        return take(read_sensors(data.sensordata[None]), 0)

    def _put_model(self, model: mujoco.MjModel, device: jax.Device) -> mjx.Model:
        import warp
        from mujoco.mjx.third_party.mujoco_warp import DeterminismType

        warp.config.log_level = warp.LOG_WARNING  # Or it announces each of its kernels.
        on_device = mjx.put_model(model, device, impl="warp")
        settings: dict[str, Any] = {"opt._impl.warn_overflow": 0, "opt._impl.deterministic": int(DeterminismType.ALL)}
        # These masks use bit 42 for contact sensors. JAX refuses so large a Python int, though only Warp reads it.
        for mask in ("sensor_plain_types", "sensor_maybe_plain_types"):
            settings[f"_impl.{mask}"] = np.int64(getattr(on_device._impl, mask))
        return on_device.tree_replace(settings)

    def _make_data(self, template: Template, worlds: int, device: jax.Device) -> mjx.Data:
        contacts = self.config.max_contacts
        # A contact takes three rows. A joint's limit, its friction and a coupling take one each.
        rows = 3 * contacts + 2 * template.model.njnt + template.model.neq
        return mjx.make_data(template.model, device, impl="warp", naconmax=contacts * worlds, njmax=rows)

    def _overflowed(self, data: mjx.Data) -> Bool[Array, ""]:
        from mujoco.mjx.third_party.mujoco_warp import OverflowType

        harmless = OverflowType.ITERATIONS | OverflowType.LS_ITERATIONS | OverflowType.BADQACC
        return (data._impl.overflow & int(OverflowType.ALL & ~harmless)) != 0


def _measure_contacts(
    template: Template, hands: Sequence[str], contact: Any, efc_force: Float[Array, " row"]
) -> Contacts:
    """What the sensors of the other back ends give, from the list of one world's contacts."""
    model, (target, partner) = template.model, template.prop_bodies[[TARGET, PARTNER]]
    first, second = jnp.asarray(model.geom_bodyid)[contact.geom.T]
    live = contact.dist < contact.includemargin
    forces = (efc_force[contact.efc_address[:, None] + np.arange(3), None] * contact.frame).sum(1)

    def sign(source: int, receiver: int) -> Float[Array, " contact"]:
        """1 or -1 for a contact between the bodies, such that its normal times this points into the receiver."""
        return live * (1.0 * (first == source) * (second == receiver) - (first == receiver) * (second == source))

    def force(source: int, receiver: int) -> Float[Array, "3"]:
        return (sign(source, receiver)[:, None] * forces).sum(0)

    on_target, surface = live & ((first == target) | (second == target)), model.body(SURFACE).id
    other, roots = first + second - target, jnp.asarray(model.body_rootid)
    by_robot, hand_ids = roots[other] == BASE, np.array([[model.body(name).id] for name in hands])
    parents = jnp.asarray(model.body_parentid)
    by_hands = (other == hand_ids) | (parents[other] == hand_ids)
    touches, allowed = None, on_target & by_hands
    if template.capacity.chore:
        on_props = live[None] & (
            (first[None] == template.prop_bodies[:, None]) | (second[None] == template.prop_bodies[:, None])
        )
        on_hands = jnp.any(
            jnp.stack([own[None] == hand_ids for own in (first, second, parents[first], parents[second])]), 0
        )
        allowed, pairs = on_props[:, None] & on_hands[None], (on_props[:, None] & on_props[None]).sum(-1)
        touches = Touches(jnp.diag(pairs), allowed.sum(-1), pairs - jnp.diag(jnp.diag(pairs)))
    toward = sign(partner, target)
    deepest = jnp.argsort(jnp.where(toward != 0, contact.dist, jnp.inf))[np.arange(POINTS)]
    toward = (toward[deepest] * (np.arange(POINTS) < len(toward)))[:, None]
    return Contacts(
        with_robot=(on_target & by_robot).sum(),
        with_others=(on_target & ~by_robot).sum(),
        with_hands=(on_target & by_hands).sum(1),
        bumps=(live & ((roots[first] == BASE) | (roots[second] == BASE))).sum() - allowed.sum(),
        partner_force=force(partner, target),
        surface_force=jnp.stack([force(surface, target), force(surface, partner)]),
        partner_points=jnp.abs(toward) * contact.pos[deepest],
        partner_normals=toward * contact.frame[deepest, 0],
        touches=touches,
    )
