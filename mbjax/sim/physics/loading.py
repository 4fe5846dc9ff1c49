"""Writes scenes into the template's per-world fields. Every back end loads this way, as only C has `set_const`."""

import numpy as np
from jaxtyping import Bool, Float
from mujoco.batch import Batch

from mbjax.core.arrays import take
from mbjax.core.threads import usable_cores
from mbjax.sim.assets.colliders import Colliders
from mbjax.sim.physics.template import Template
from mbjax.sim.scenes.layout import Layout

BASE = 1  # The robot's first body.
SPECK_M = 0.001  # The size of an unused slot. A prop's hides inside its first collider.
# These lock a joint. A huge armature alone would loosen the solver's tolerance, which scales with the mean inertia.
LOCK_ARMATURE, LOCK_DAMPING = 100, 1e7


def load_batch(
    template: Template, layout: Layout, persistent: bool = False
) -> tuple[Batch, Bool[np.ndarray, "world geom"]]:
    """The loaded worlds, and which geoms each of them uses."""
    setup, model = layout.setup, template.model
    batch = Batch(model, nsim=len(setup.joints), nthread=usable_cores(), persistent=persistent)
    used, worlds = np.ones((batch.nsim, model.ngeom), bool), np.arange(batch.nsim)[:, None]
    for slot, geoms in enumerate(template.prop_geoms):
        if len(geoms):
            own = take(layout.prop_colliders, np.s_[:, slot])
            source, used[:, geoms] = _assign(own.shape, model.geom_type[geoms])
            _set_geoms(batch, geoms, take(own, (worlds, source)), used[:, geoms])
            batch.expand("geom_friction")[:, geoms, 0] = layout.dynamics.friction[:, slot, None]
    boxes = take(layout.boxes, np.s_[:, : len(template.box_geoms)])
    used[:, template.box_geoms] = boxes.shape > 0
    _set_geoms(batch, template.box_geoms, boxes, boxes.shape > 0)

    batch.expand("body_mass")[:, template.prop_bodies] = layout.dynamics.mass_kg
    batch.expand("body_inertia")[:, template.prop_bodies] = layout.dynamics.inertia
    jointed = template.capacity.jointed
    weightless = layout.hinges.counterweighted | ~layout.prop_colliders.shape.any(-1)
    batch.expand("body_gravcomp")[:, template.prop_bodies] = weightless
    if jointed or template.capacity.chore:
        batch.expand("body_ipos")[:, template.prop_bodies] = layout.dynamics.center
    if jointed:
        _load_hinges(batch, template, layout)
    batch.expand("dof_damping")[:, : template.joints] *= setup.damping
    if setup.gains is not None:
        scale_servos(batch.expand("actuator_gainprm"), batch.expand("actuator_biasprm"), setup.gains)
    # The base is no mocap body, because MJX leaves the children of one behind.
    batch.expand("body_pos")[:, BASE], batch.expand("body_quat")[:, BASE] = np.split(setup.base_pose, [3], axis=-1)
    batch.set_const()
    batch.reset(stage=0)  # With sleep on, this is when static geoms get their poses.
    batch.qpos[:, : template.joints] = batch.ctrl = setup.joints
    batch.qpos[:, template.joints :] = 0
    batch.qpos[:, template.joints + 2 * jointed :] = layout.prop_poses[:, jointed:].reshape(batch.nsim, -1)
    return batch, used


def scale_servos(gainprm: np.ndarray, biasprm: np.ndarray, gains: Float[np.ndarray, "*batch servo 2"]) -> None:
    gainprm[..., 0] *= gains[..., 0]
    biasprm[..., 1:3] *= gains


def _load_hinges(batch: Batch, template: Template, layout: Layout) -> None:
    count = template.capacity.jointed
    hinges, places = take((layout.hinges, layout.prop_poses), np.s_[:, :count])
    bodies, joints = template.prop_bodies[:count], np.s_[:, template.joints : template.joints + 2 * count]
    batch.expand("body_pos")[:, bodies], batch.expand("body_quat")[:, bodies] = np.split(places, [3], axis=-1)
    works = np.stack([hinges.slides, ~hinges.slides], axis=-1).reshape(batch.nsim, -1)
    fields = hinges.axis, *hinges.limits, hinges.stiffness, hinges.damping, hinges.friction
    axis, low, high, stiffness, damping, friction = (field.repeat(2, axis=1) for field in fields)
    batch.expand("jnt_axis")[joints] = axis
    batch.expand("jnt_range")[joints] = np.stack([np.where(works, low, -1), high], axis=-1)
    batch.expand("jnt_stiffness")[joints], batch.expand("dof_damping")[joints] = (
        stiffness,
        np.where(works, damping, LOCK_DAMPING),
    )
    batch.expand("dof_frictionloss")[joints] = friction
    batch.expand("dof_armature")[joints] = np.where(works, 0, LOCK_ARMATURE)


def _assign(shapes: np.ndarray, slots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each slot, the collider that fills it (else 0) and whether one does. The nth box takes the nth box slot."""
    fits = shapes[..., None, :] == slots[:, None]
    nth = np.tril(slots[:, None] == slots).sum(1)
    fills = fits & (fits.cumsum(-1) == nth[:, None])
    return fills.argmax(-1), fills.any(-1)


def _set_geoms(batch: Batch, geoms: np.ndarray, colliders: Colliders, used: np.ndarray) -> None:
    size = np.where(used[..., None], colliders.size, SPECK_M)
    half, radius = Colliders(batch.model.geom_type[None, geoms], size, colliders.pose).rounded_boxes()
    batch.expand("geom_size")[:, geoms] = size
    batch.expand("geom_pos")[:, geoms], batch.expand("geom_quat")[:, geoms] = np.split(colliders.pose, [3], axis=-1)
    batch.expand("geom_rbound")[:, geoms] = np.linalg.norm(half, axis=-1) + radius
    batch.expand("geom_aabb")[:, geoms, 3:] = half + radius[..., None]
