"""Seeded properties of houses, checked against MuJoCo's collisions, rays and a flood fill."""

import functools
import typing

import mujoco
import numpy as np
import pytest

from mbjax.sim import poses
from mbjax.sim.assets import colliders, meshes, textures
from mbjax.sim.houses import catalog, doors
from mbjax.sim.houses.build import build_house
from mbjax.sim.houses.finishes import FINISHES, PICTURE_FINISHES, draw_material
from mbjax.sim.houses.house import HouseMechanismKind

VARIANTS = range(15)
SEEDS = range(24)
ROUNDING_M = 1e-4  # Assets are in single precision.
ROBOT_RADIUS_M = 0.35
GRID_M = 0.05
# An open gripper in its tool frame, as half sizes and centers: two fingers, and the palm behind them.
GRIPPER = [((0.0125, 0.008, 0.035), (0, y, -0.016)) for y in (-0.057, 0.057)] + [((0.035, 0.065, 0.05), (0, 0, -0.1))]


@functools.cache
def house_of(seed, variants=VARIANTS):
    return build_house(np.random.default_rng(seed), variants)


def solids_of(house):
    return colliders.join([fixture.asset.colliders.moved(fixture.pose) for fixture in house.fixtures])


def parts_of(house):
    return [*house.fixtures, *(part for each in house.mechanisms for part in (each.leaf, each.handle))]


def add_collider(body, shape, size, pose):
    body.add_geom(type=mujoco.mjtGeom(shape), size=np.maximum(size - ROUNDING_M, 0), pos=pose[:3], quat=pose[3:])


def contacts(fixed, movers):
    """Where MuJoCo finds any of the colliders `movers` inside one of `fixed`. They pass through each other."""
    spec = mujoco.MjSpec()
    body = spec.worldbody.add_body()
    body.add_freejoint()
    for owner, solids in ((spec.worldbody, fixed), (body, movers)):
        for collider in zip(*solids, strict=True):
            add_collider(owner, *collider)
    model = spec.compile()
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    mujoco.mj_collision(model, data)
    return data.contact.pos.tolist()


def extents(solids):
    reach = (np.abs(poses.axes(solids.pose)) * solids.size[:, None]).sum(-1)
    return solids.pose[:, :3] - reach, solids.pose[:, :3] + reach


def is_free(house, solids, room, pose, low, high):
    """Whether a box, given in a frame at right angles, is inside the room and touches nothing."""
    low, high = np.sort(poses.apply(pose, np.array([low, high])), axis=0) + np.array([[ROUNDING_M], [-ROUNDING_M]])
    inside = (low[:2] > house.rooms[room].low).all() and (high[:2] < house.rooms[room].high).all()
    return inside and not ((solids[0] < high) & (solids[1] > low)).all(-1).any()


def test_a_seed_fixes_the_house_and_seeds_differ():
    def summary(house):
        return tuple((part.asset.digest, *part.pose, part.finish, part.group) for part in parts_of(house))

    assert summary(build_house(np.random.default_rng(0), VARIANTS)) == summary(house_of(0))
    assert len({summary(house_of(seed)) for seed in SEEDS}) == len(SEEDS)


def test_variants_of_a_kind_share_no_asset():
    def digests_of(piece):
        leaves = (asset for leaf in piece.leaves for asset in (leaf.asset, leaf.handle))
        return {asset.digest for asset in (*piece.parts.values(), *leaves)}

    assert not set.intersection(*(digests_of(doors.door(variant)) for variant in range(2)))
    for kind in catalog.KINDS:
        pieces = [catalog.piece(kind, variant) for variant in range(20)]
        digests = [digest for piece in pieces for digest in digests_of(piece)]
        assert len(set(digests)) == len(digests), kind


def test_houses_stay_within_budget_and_offer_varied_work():
    houses = [house_of(seed) for seed in range(200)]
    triangles = [sum(len(fixture.asset.mesh.look) for fixture in parts_of(house)) for house in houses]
    assert max(triangles) <= 11000
    assert max(len(parts_of(house)) for house in houses) <= 330
    assert {len(house.rooms) for house in houses} == {3, 4, 5, 6}
    working = [[surface for surface in house.surfaces if surface.works] for house in houses]
    assert min(map(len, working)) >= 3
    assert {each.kind for some in working for each in some} >= {"table", "counter", "desk", "dresser", "wall_shelf"}
    assert np.histogram([each.pose[2] for some in working for each in some], 9, (0.35, 1.25))[0].all()


@pytest.mark.parametrize("seed", SEEDS)
def test_nothing_overlaps(seed):
    """Bar the parts of one piece, which share a pose, and walls, which cross in corners."""
    house, spec, bodies = house_of(seed), mujoco.MjSpec(), {}
    for fixture in house.fixtures:
        solids = fixture.asset.colliders.moved(fixture.pose)
        for collider in zip(*solids, strict=True):
            owner = "walls" if fixture.finish == "wall" else tuple(fixture.pose)
            if owner not in bodies:
                bodies[owner] = spec.worldbody.add_body()
                bodies[owner].add_freejoint()
            add_collider(bodies[owner], *collider)
    model = spec.compile()
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    mujoco.mj_collision(model, data)
    assert data.ncon == 0, data.contact.pos


@pytest.mark.parametrize("seed", SEEDS)
def test_surfaces_are_what_they_claim(seed):
    house = house_of(seed)
    solids = extents(solids_of(house))
    for surface in house.surfaces:
        fixture, (x, y), height_m = house.fixtures[surface.fixture], surface.half_m, surface.pose[2]
        low, high = (corner[surface.collider] for corner in extents(fixture.asset.colliders.moved(fixture.pose)))
        corners = poses.apply(surface.pose, np.array([(-x, -y, 0), (x, y, 0)]))
        assert min(x, y, surface.headroom_m) > 0
        assert height_m == pytest.approx(high[2], abs=ROUNDING_M)
        assert ((corners > low) & (corners < high))[:, :2].all()
        free = functools.partial(is_free, house, solids, surface.room, surface.pose)
        assert free((-x, -y, 0), (x, y, surface.headroom_m))
        if surface.works:
            assert 2 * x >= 0.5 and 2 * y >= 0.35 and x >= y  # noqa: PT018
            assert 0.35 <= height_m <= 1.25
            assert surface.headroom_m >= 0.65
            assert any(
                free((start, side * (y + lip), 0.01 - height_m), (start + 0.5, side * (y + lip + 0.75), 0.5))
                for start in (-x, -0.25, x - 0.5)
                for side in (1, -1)
                for lip in (0.01, 0.04, 0.075)  # Handles stick out.
            )


@pytest.mark.parametrize("seed", SEEDS)
def test_a_robot_can_drive_to_every_room(seed):
    house = house_of(seed)
    x, y = (np.arange(0, side, GRID_M) for side in house.rooms[-1].high)
    free = np.ones((len(x), len(y)), bool)
    for low, high in zip(*extents(solids_of(house)), strict=True):
        if low[2] < 1.8:
            gap_x, gap_y = (np.abs(axis - np.clip(axis, low[i], high[i])) for i, axis in enumerate((x, y)))
            free &= np.hypot(gap_x[:, None], gap_y) > ROBOT_RADIUS_M
    frames = [each for each in house.fixtures if each.finish == "trim" and each.asset.bounds[1, 2] > 2.1]
    reached, count = np.zeros_like(free), 0
    reached[tuple(np.round(frames[0].pose[:2] / GRID_M).astype(int))] = True
    while reached.sum() != count:
        count = reached.sum()
        reached |= free & np.any([np.roll(reached, step, axis) for step in (1, -1) for axis in (0, 1)], axis=0)
    for room in house.rooms:
        inside = np.outer(*((axis > room.low[i] + 0.4) & (axis < room.high[i] - 0.4) for i, axis in enumerate((x, y))))
        assert (reached & inside).any(), room.kind


@pytest.mark.parametrize("seed", SEEDS[:6])
def test_no_ray_from_a_lamp_escapes(seed):
    """Only faces that a ray meets from the front stop it, as in the renderer."""
    house, rng = house_of(seed), np.random.default_rng(seed)
    shell = [each for each in house.fixtures if each.finish in ("wall", "floor", "hard_floor", "ceiling", "trim")]
    corners = meshes.join([each.asset.mesh.moved(each.pose) for each in shell]).corners
    for lamp in np.concatenate([room.lamps for room in house.rooms]):
        assert solids_of(house).distances(lamp[None]).min() > 0.1
        edge_normals = np.cross(corners - lamp, np.roll(corners, -1, axis=1) - lamp)
        assert (edge_normals @ rng.normal(size=(3, 1500)) <= 0).all(1).any(0).all()


@pytest.mark.parametrize("seed", SEEDS)
def test_leaves_swing_clear_of_fixtures_and_rest_clear_of_each_other(seed):
    house = house_of(seed)
    swept = [
        each.leaf.asset.colliders.moved(pose)
        for each in house.mechanisms
        for pose in each.pose(each.travel * np.array([0, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 1]))
    ]
    assert not contacts(solids_of(house), colliders.join(swept))
    resting = [each.leaf.asset.colliders.moved(each.pose(each.resting)) for each in house.mechanisms]
    for i, leaf in enumerate(resting):
        assert not contacts(colliders.join(resting[:i]), leaf)


@pytest.mark.parametrize("seed", SEEDS)
def test_an_open_gripper_fits_around_every_handle(seed):
    house, hands = house_of(seed), []
    gripper = colliders.join([colliders.box(*box) for box in GRIPPER])
    for each in house.mechanisms:
        assert len(each.handles) == 1 + (each.kind == "door")
        for handle in each.handles:
            assert 1 <= len(handle.grasps) <= 3
            room = house.rooms[handle.room]
            for grasp in handle.grasps:
                # The bar runs along the pads, is as thick as the fingers can grip, and has no post behind it.
                probes = [(x, y, z) for x in (-0.024, 0.024) for y, z in ((0, 0), (0.0145, 0), (0, 0.02))]
                inside = each.leaf.asset.colliders.distances(poses.apply(grasp, np.array(probes))).min(0) < 0
                assert inside.tolist() == [True, False, False] * 2
                world_from_tool = poses.compose(each.leaf.pose, grasp)
                behind = poses.apply(world_from_tool, (0, 0, -0.5))[:2]
                assert ((room.low < behind) & (behind < room.high)).all()
                hands.append(gripper.moved(world_from_tool))
    closed = [each.leaf.asset.colliders.moved(each.leaf.pose) for each in house.mechanisms]
    assert not contacts(colliders.join([solids_of(house), *closed]), colliders.join(hands))


def test_mechanisms_are_common_and_open_towards_free_floor():
    roomy, hands = {kind: [] for kind in typing.get_args(HouseMechanismKind)}, set()
    for house in map(house_of, SEEDS):
        solids = extents(solids_of(house))
        assert len(house.mechanisms) <= 30
        for each in house.mechanisms:
            assert len(each.leaf.asset.colliders.shape) <= 8
            assert not len(each.handle.asset.colliders.shape)
            closed, ajar = poses.compose(each.pose([0, 0.1]), each.handles[0].grasps[0])
            approach = poses.axes(closed)[:, 2]
            assert (ajar - closed)[:3] @ approach < -0.01
            floor = poses.upright((*closed[:2], 0), np.arctan2(-approach[1], -approach[0]))
            roomy[each.kind].append(
                is_free(house, solids, each.handles[0].room, floor, (0.1, -0.25, 0), (1.25, 0.25, 1.4))
            )
            hands.add((each.kind, each.axis[2]))
    for kind, free in roomy.items():
        assert len(free) >= 0.7 * len(SEEDS), kind
        assert np.mean(free) >= 0.7, kind
    assert hands >= {(kind, hand) for kind in ("cabinet", "door") for hand in (-1, 1)}


def test_colliders_cover_the_looks():
    for kind in catalog.KINDS:
        for variant in range(4):
            piece = catalog.piece(kind, variant)
            parts = [(asset, poses.upright()) for asset in piece.parts.values()]
            parts += [(asset, leaf.origin.pose()) for leaf in piece.leaves for asset in (leaf.asset, leaf.handle)]
            solids = colliders.join([asset.colliders.moved(pose) for asset, pose in parts])
            corners = np.concatenate([asset.mesh.moved(pose).corners.reshape(-1, 3) for asset, pose in parts])
            if len(solids.shape):
                assert solids.distances(corners).min(0).max() < 0.03, kind
            else:
                assert np.ptp(corners, axis=0).min() < 0.025, kind


def test_every_finish_draws_varied_materials():
    used = {fixture.finish for seed in SEEDS for fixture in parts_of(house_of(seed))}
    assert set(PICTURE_FINISHES) <= used == set(FINISHES)
    rng = np.random.default_rng(0)
    for finish in FINISHES:
        materials = [draw_material(rng, finish, range(2)) for _ in range(20)]
        assert len({material.color for material in materials}) == len(materials)
        assert all(min(material.color) >= 0 and max(material.color) <= 1 for material in materials)


@pytest.mark.parametrize("name", textures.PATTERNS)
def test_patterns_are_pictures(name):
    pixels = textures.pattern(name, 0).pixels
    assert (pixels.shape, pixels.dtype) == ((128, 128, 3), np.uint8)
    assert pixels.std() > 1
