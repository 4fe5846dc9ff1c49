"""Our description of the RB-Y1, against the maker's."""

import itertools
import os

import mujoco
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from mbjax.sim.reference.rby1 import JOINTS, LINKS, rby1
from mbjax.sim.robots.built_in import built_in_robot

RBY1 = built_in_robot("rby1")
LOOKS, COLLIDERS, OUTLINE = 2, 3, 4
SIDES = ("left", "right")
ARM_HOME = (0.5, 0, 0, -2.3, 0, -0.5, 0, 0, 0)
HOME = np.array([0] * 9 + [*ARM_HOME] * 2 + [0, 0.6])
FINGERS = [16, 17, 25, 26]
STEP_S, PERIOD_S, LEAD = 0.004, 0.1, 0.05
SCALES, OFFSETS = np.array([joint[1:] for joint in JOINTS]).T


def makers_spec():
    if "MBJAX_ROBOTS" not in os.environ:
        pytest.skip("MBJAX_ROBOTS does not name a folder of reference robots")
    return rby1(RBY1).spec


class Rig:
    """Either model, set and read in our joints, and stepped as the simulator steps it."""

    def __init__(self, makers, furnish=lambda spec: None):
        spec = makers_spec() if makers else RBY1.spec()
        if not makers:
            spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
            spec.option.cone, spec.option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, 10
            for geom in spec.geoms:
                geom.contype = geom.group == COLLIDERS
        spec.option.timestep = STEP_S
        furnish(spec)
        for body in spec.bodies[1:]:
            body.gravcomp = 1
        self.model = spec.compile()
        self.data = mujoco.MjData(self.model)
        self.ids = self.model.actuator_trnid[:, 0]
        self.scales, self.offsets = (SCALES, OFFSETS) if makers else (1, 0)

    @property
    def joints(self):
        return (self.data.qpos[self.ids] - self.offsets) / self.scales

    def pose(self, joints):
        mujoco.mj_resetData(self.model, self.data)
        self.data.qpos[self.ids] = self.scales * joints + self.offsets
        mujoco.mj_forward(self.model, self.data)

    def run(self, targets, seconds):
        self.data.ctrl = self.scales * targets + self.offsets
        path = []
        for _ in range(round(seconds / STEP_S)):
            mujoco.mj_step(self.model, self.data)
            path.append(self.joints)
        return np.array(path)

    def surface(self, geom):
        """Points on a collider, in the world."""
        size, kind = self.model.geom_size[geom], self.model.geom_type[geom]
        points = np.array(list(itertools.product(np.linspace(-1, 1, 6), repeat=3)))
        if kind == mujoco.mjtGeom.mjGEOM_MESH:
            mesh = self.model.mesh(self.model.geom_dataid[geom])
            points = self.model.mesh_vert[mesh.vertadr.item() :][: mesh.vertnum.item()]
        elif kind == mujoco.mjtGeom.mjGEOM_BOX:
            points = points[np.abs(points).max(1) == 1] * size
        else:
            points = size[0] * points / np.linalg.norm(points, axis=1, keepdims=True) + points * (0, 0, size[1])
        return self.data.geom_xpos[geom] + points @ self.data.geom_xmat[geom].reshape(3, 3).T

    def body_surface(self, name):
        geoms = (self.model.geom_bodyid == self.model.body(name).id) & (self.model.geom_contype > 0)
        return np.vstack([self.surface(geom) for geom in np.flatnonzero(geoms)])


@pytest.fixture(scope="module")
def ours():
    return Rig(makers=False)


@pytest.fixture(scope="module")
def theirs():
    return Rig(makers=True)


@pytest.fixture(params=["ours", "theirs"])
def either(request):
    return request.getfixturevalue(request.param)


def random_poses(ours, count):
    return np.random.default_rng(0).uniform(*ours.model.jnt_range.T, (count, ours.model.njnt))


def in_tool_frame(ours, side, points):
    tool = ours.data.site(f"{side}_tool")
    return (points - tool.xpos) @ tool.xmat.reshape(3, 3)


def test_links_and_gravity_torques_match_the_makers(ours, theirs):
    for joints in random_poses(ours, 20):
        ours.pose(joints)
        theirs.pose(joints)
        mine, yours = ours.model.jnt_bodyid, theirs.model.jnt_bodyid[theirs.ids]
        # Lengths are rounded to a micrometer, centers of mass to ten, and masses to 0.1 g.
        np.testing.assert_allclose(ours.data.xipos[mine[3:]], theirs.data.xipos[yours[3:]], atol=2e-5)
        np.testing.assert_allclose(ours.data.xaxis, SCALES[:, None] * theirs.data.xaxis[theirs.ids], atol=1e-5)
        np.testing.assert_allclose(ours.data.qfrc_bias, SCALES * theirs.data.qfrc_bias[theirs.ids], atol=0.01)
        for link, body in LINKS.items():
            np.testing.assert_allclose(ours.data.body(link).xpos, theirs.data.body(body).xpos, atol=1e-5)


def test_limits_and_inertias_match_the_makers(ours, theirs):
    limits = np.sort(SCALES[:, None] * ours.model.jnt_range + OFFSETS[:, None])
    np.testing.assert_allclose(limits, theirs.model.jnt_range[theirs.ids], atol=1e-6)
    np.testing.assert_allclose(limits, theirs.model.actuator_ctrlrange, atol=1e-6)
    rng = np.random.default_rng(1)
    for joints in random_poses(ours, 5):
        speeds, momenta = rng.normal(size=len(joints)), []
        for rig in (ours, theirs):
            rig.pose(joints)
            rig.data.qvel[rig.ids], momentum = rig.scales * speeds, np.zeros(len(joints))
            mujoco.mj_mulM(rig.model, rig.data, momentum, rig.data.qvel)
            momenta.append(rig.scales * momentum[rig.ids])
        np.testing.assert_allclose(*momenta, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("side", SIDES)
def test_the_tool_lies_between_pads_that_open_100_mm(ours, either, side):
    for joints in random_poses(ours, 5):
        joints[FINGERS] = 0
        ours.pose(joints)
        either.pose(joints)
        first = FINGERS[2 * SIDES.index(side)]
        for joint, sense in ((first, 1), (first + 1, -1)):
            points = in_tool_frame(ours, side, either.body_surface(either.model.jnt_bodyid[either.ids[joint]]))
            assert (sense * points[:, 1]).min() == pytest.approx(0.05, abs=1e-4)
            assert points[:, 2].max() == pytest.approx(0.019, abs=1e-4)


def test_the_outline_encloses_the_colliders(ours, either):
    spheres = ours.model.geom_group == OUTLINE
    for joints in (HOME, *random_poses(ours, 5)):
        joints[FINGERS] = 0
        ours.pose(joints)
        either.pose(joints)
        for geom in np.flatnonzero(either.model.geom_contype):
            distances = np.linalg.norm(either.surface(geom)[:, None] - ours.data.geom_xpos[spheres], axis=-1)
            outside_m = (distances - ours.model.geom_size[spheres, 0]).min(1).max()
            assert outside_m < 0.0105, either.model.body(either.model.geom_bodyid[geom]).name


@pytest.mark.parametrize("name", ["head", "left_wrist", "right_wrist"])
def test_no_mounting_error_puts_a_lens_inside_a_part(ours, name):
    ours.pose(HOME)
    camera, error_m = ours.data.camera(name), (0.01, 0.01, 0.01) if name == "head" else (0.015, 0.005, 0.01)
    errors = np.array(list(itertools.product(np.linspace(-1, 1, 5), repeat=3))) * error_m
    lenses = camera.xpos + errors @ camera.xmat.reshape(3, 3).T
    for geom in np.flatnonzero(ours.model.geom_group == LOOKS):
        size, box = ours.model.geom_size[geom], ours.model.geom_type[geom] == mujoco.mjtGeom.mjGEOM_BOX
        local = (lenses - ours.data.geom_xpos[geom]) @ ours.data.geom_xmat[geom].reshape(3, 3)
        assert (np.abs(local) > (size if box else size[[0, 0, 1]])).any(1).all()


def test_servos_lag_by_60_ms_without_overshoot_or_chatter(either):
    stretched = HOME.copy()
    stretched[[9, 18]], stretched[[12, 21]], stretched[[10, 19]] = -1.5, -0.1, (0.1, -0.1)
    for start, joint in itertools.product((HOME, stretched), np.delete(np.arange(len(HOME)), FINGERS)):
        either.pose(start)
        step = -LEAD if joint == 19 else LEAD  # The right shoulder starts at its upper limit.
        progress = (either.run(start + step * (np.arange(len(start)) == joint), 0.4) - start)[:, joint] / step
        assert 0.045 < (1 - progress).sum() * STEP_S < 0.075, joint
        assert progress.max() < 1.01, joint
        assert np.abs(progress[-10:] - 1).max() < 0.01, joint


def test_fingers_close_within_half_a_second(either):
    either.pose(HOME)
    closed = HOME.copy()
    closed[FINGERS] = 0.05
    np.testing.assert_allclose(either.run(closed, 0.48)[-1], closed, atol=5e-4)


def test_both_models_move_alike(ours, theirs):
    leads, paths = np.random.default_rng(0).uniform(-LEAD, LEAD, (20, len(HOME))), []
    leads[:, FINGERS] = 0.01
    for rig in (ours, theirs):
        rig.pose(HOME)
        paths.append(np.vstack([rig.run(rig.joints + lead, PERIOD_S) for lead in leads]))
    np.testing.assert_allclose(*paths, atol=2e-4)


@pytest.mark.parametrize("makers", [False, True])
@pytest.mark.parametrize("side", SIDES)
def test_a_hand_holds_a_bar_against_40_n_by_friction(ours, makers, side):
    ours.pose(HOME)
    tool = ours.data.site(f"{side}_tool")
    axes = tool.xmat.reshape(3, 3).copy()

    def add_bar(spec):
        quat = Rotation.from_matrix(axes).as_quat(scalar_first=True)
        bar = spec.worldbody.add_body(name="bar", pos=tool.xpos, quat=quat)
        bar.add_joint(name="bar", type=mujoco.mjtJoint.mjJNT_SLIDE, axis=(0, 0, 1))
        contact = {"solref": (0.01, 1), "solimp": (0.95, 0.99, 0.001, 0.5, 2), "priority": 1, "conaffinity": 1}
        bar.add_geom(
            type=mujoco.mjtGeom.mjGEOM_CAPSULE, fromto=(-0.06, 0, 0, 0.06, 0, 0), size=(0.01, 0, 0), mass=3, **contact
        )

    rig, grip = Rig(makers, add_bar), HOME.copy()
    grip[FINGERS] = 0.05
    rig.pose(HOME)
    rig.run(grip, 0.5)
    rig.data.joint("bar").qfrc_applied = 40
    rig.run(grip, 3)
    ours.pose(rig.joints)
    assert 0 < rig.data.joint("bar").qpos.item() < 0.01  # The give of the whole robot, and any slip.
    assert abs(in_tool_frame(ours, side, rig.data.body("bar").xpos)[2]) < 0.002
