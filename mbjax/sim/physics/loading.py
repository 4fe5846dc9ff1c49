"""Writes scenes into the template's per-world fields. Every back end loads this way, as only C has `set_const`."""

import numpy as np
from mujoco.batch import Batch

from mbjax.core.threads import usable_cores
from mbjax.sim import poses
from mbjax.sim.assets.asset import Shape
from mbjax.sim.assets.bank import Bank, Colliders
from mbjax.sim.physics.template import Template
from mbjax.sim.scenes.scene import Scene

BASE = 1  # The robot's first body.
SPECK_M = 0.001  # The size of an unused collider slot, which hides inside a used one.
PARKING_M = np.array([-20.0, 0, 5])  # Unused bodies wait in a row from here.


def load_batch(template: Template, bank: Bank, scenes: Scene) -> Batch:
    batch = Batch(template.model, nsim=len(scenes.joints), nthread=usable_cores())
    _load_props(batch, template, bank, scenes)
    _load_fixtures(batch, template, bank, scenes)
    batch.qpos[:, : template.joints] = batch.ctrl = scenes.joints
    # The base is no mocap body, because MJX leaves the children of one behind.
    batch.expand("body_pos")[:, BASE], batch.expand("body_quat")[:, BASE] = np.split(scenes.base_pose, [3], axis=-1)
    batch.set_const()
    return batch


def prop_inertia(bounds: np.ndarray, mass_kg: np.ndarray) -> np.ndarray:
    """That of a solid box which fills the bounds."""
    squares = np.square(np.maximum(bounds[..., 1, :] - bounds[..., 0, :], 0.01))
    return mass_kg[..., None] / 12 * (squares.sum(-1, keepdims=True) - squares)


def _load_props(batch: Batch, template: Template, bank: Bank, scenes: Scene) -> None:
    assets, bodies, model = scenes.props.asset, template.prop_bodies, template.model
    colliders = Colliders(*(field[assets] for field in bank.colliders))
    source, used = _assign(colliders.shape, template.prop_shapes)
    size, pose = (np.take_along_axis(field, source[..., None], -2) for field in (colliders.size, colliders.pose))
    _set_geoms(batch, template.prop_geoms, np.where(used[..., None], size, SPECK_M), pose)

    batch.expand("body_mass")[:, bodies] = scenes.mass_kg
    batch.expand("body_inertia")[:, bodies] = prop_inertia(bank.bounds[assets], scenes.mass_kg)
    batch.expand("body_gravcomp")[:, bodies] = assets == 0
    start = np.where(assets[..., None] == 0, _parking(len(bodies), row=0), scenes.props.pose)
    batch.qpos[:, template.joints :] = start.reshape(batch.nsim, -1)

    # A prop sets the friction of its contacts. Between two props, the more slippery one does.
    of_geom = np.full((batch.nsim, model.ngeom), np.inf)
    of_geom[:, template.prop_geoms] = scenes.friction[..., None]
    of_pair = np.minimum(of_geom[:, model.pair_geom1], of_geom[:, model.pair_geom2])
    batch.expand("pair_friction")[..., :2] = np.where(np.isfinite(of_pair), of_pair, 1)[..., None]


def _load_fixtures(batch: Batch, template: Template, bank: Bank, scenes: Scene) -> None:
    shape, size, pose = (
        field[scenes.fixtures.asset].reshape(batch.nsim, -1, *field.shape[2:]) for field in bank.colliders
    )
    slots, worlds = len(template.fixture_geoms), np.arange(batch.nsim)[:, None]
    source, used = _assign(shape, np.full(slots, Shape.BOX))
    size = np.where(used[..., None], size[worlds, source], SPECK_M)
    _set_geoms(batch, template.fixture_geoms, size, pose[worlds, source])
    owners = scenes.fixtures.pose[worlds, source // bank.colliders.shape.shape[1]]
    places = np.where(used[..., None], owners, _parking(slots, row=1))
    batch.mocap_pos, batch.mocap_quat = np.split(places, [3], axis=-1)


def _assign(shapes: np.ndarray, slots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each slot, the collider that fills it (else 0) and whether one does. The nth box takes the nth box slot."""
    fits = shapes[..., None, :] == slots[:, None]
    nth = np.tril(slots[:, None] == slots).sum(1)
    fills = fits & (fits.cumsum(-1) == nth[:, None])
    if (fills.sum((-2, -1)) != np.count_nonzero(shapes, axis=-1)).any():
        raise ValueError("A scene has more colliders of some shape than the capacity has slots.")
    return fills.argmax(-1), fills.any(-1)


def _set_geoms(batch: Batch, geoms: np.ndarray, size: np.ndarray, pose: np.ndarray) -> None:
    shape = np.broadcast_to(batch.model.geom_type[geoms], size.shape[:-1])
    half, radius = Colliders(shape, size, pose).rounded_boxes()
    batch.expand("geom_size")[:, geoms] = size
    batch.expand("geom_pos")[:, geoms], batch.expand("geom_quat")[:, geoms] = np.split(pose, [3], axis=-1)
    batch.expand("geom_rbound")[:, geoms] = np.linalg.norm(half, axis=-1) + radius
    batch.expand("geom_aabb")[:, geoms, 3:] = half + radius[..., None]


def _parking(count: int, row: int) -> np.ndarray:
    return np.array([poses.upright(PARKING_M + np.array([-i, row, 0])) for i in range(count)])
