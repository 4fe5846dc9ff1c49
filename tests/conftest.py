"""Shared fixtures. Data sets and runs are made once, small, by the product itself."""

import functools
import os
import pathlib
from typing import NamedTuple

import jax
import mujoco
import numpy as np
import pytest
from support import cloud_storage
from support.policies import stand_in

import mbjax
from mbjax.core.arrays import tree_digest
from mbjax.jobs import drivers
from mbjax.jobs.scoring import Trial, run_trials
from mbjax.sim import poses
from mbjax.sim import simulator as simulator_module
from mbjax.sim.assets import colliders, meshes
from mbjax.sim.assets.asset import Asset
from mbjax.sim.assets.things import Thing
from mbjax.sim.reference.spec import add_contacts, add_looks
from mbjax.sim.robots.robot import COLLIDER_GROUP
from mbjax.sim.scenes.arrangement import Split
from mbjax.sim.scenes.scene import Dynamics, Hinges
from mbjax.sim.scenes.storage import SceneReader, rounded, scene_arrays
from mbjax.sim.simulator import Simulator

jax.config.update("jax_num_cpu_devices", 2)  # So that every training test runs on a real mesh.
os.environ.setdefault("MBJAX_DEVICES", "1")  # Each would compile the simulator anew. tests/test_pod.py uses both.

# Each image size is compiled apart, so houses share one, bare tables another, and the RB-Y1 a third.
IN_A_HOUSE = ("CameraConfig.width = 120", "CameraConfig.height = 68", "RenderConfig.shadow_side = 64")
AT_A_TABLE = ("CameraConfig.width = 48", "CameraConfig.height = 32")
AT_A_DOOR = ("CameraConfig.width = 64", "CameraConfig.height = 48", "RenderConfig.shadow_lights = 0")
BLOCK, ATTEMPTS = 8, 40


@pytest.fixture(scope="session", autouse=True)
def compilation_cache(tmp_path_factory):
    """Jobs build their own jitted functions. This lets tests, and their subprocesses, compile each program once."""
    base = tmp_path_factory.getbasetemp()
    fresh = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "compiled"
    jax.config.update("jax_compilation_cache_dir", os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(fresh)))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)


@pytest.fixture(scope="session", autouse=True)
def shared_parts():
    """Tracing takes seconds even when the compiled program is cached, so simulators share their stateless parts."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("Planner", "Renderer", "Filmer", "make_physics", "Rollout"):
            patch.setattr(simulator_module, name, functools.cache(getattr(simulator_module, name)))
        yield


@pytest.fixture(scope="module", autouse=True)
def room_for_programs():
    """Each compiled program takes memory maps, of which Linux allows a process 65,530. One more is a crash."""
    if (maps := pathlib.Path("/proc/self/maps")).exists() and maps.read_bytes().count(b"\n") > 45_000:
        jax.clear_caches()


@pytest.fixture(scope="session")
def storage():
    """A stand-in for Cloud Storage. Subprocesses reach it too."""
    with cloud_storage.serve() as server:
        yield server


@pytest.fixture
def bucket(storage, tmp_path, monkeypatch):
    """The gs:// path of a new folder there, with an empty cache of downloads."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    yield storage.new_folder()
    assert not storage.unexpected


@pytest.fixture(scope="session")
def robots():
    """The makers' models. BUILD.md says where to get them."""
    if "MBJAX_ROBOTS" not in os.environ:
        pytest.skip("MBJAX_ROBOTS does not name a folder of reference robots")
    return pathlib.Path(os.environ["MBJAX_ROBOTS"])


@pytest.fixture(scope="session")
def small_config():
    """A preset with small images and blocks, on the back end that a CPU would choose."""

    def build(preset, *overrides):
        size = {"quickstart": AT_A_TABLE, "fr3": IN_A_HOUSE, "rby1": AT_A_DOOR}[preset.split("/")[0]]
        blocks = (f"SimConfig.block_size = {BLOCK}", "DataConfig.shard_episodes = 3", "PhysicsConfig.backend = 'c'")
        return mbjax.data_config(preset, *size, *blocks, *overrides)

    return build


@pytest.fixture(scope="session")
def make_simulator(small_config):
    """Equal arguments give the same simulator, with all that it has compiled."""
    return functools.cache(lambda preset, *overrides: Simulator(small_config(preset, *overrides).sim))


@pytest.fixture(scope="session")
def simulator(make_simulator):
    """Houses and every kind of object, at the pick preset's full variety."""
    return make_simulator("fr3/pick")


@pytest.fixture(scope="session")
def door_simulator(make_simulator):
    """Each mobile task's planner is slow to compile, so the RB-Y1's tests share this one."""
    return make_simulator("rby1/door")


@pytest.fixture(scope="session")
def draw():
    """A simulator's first so many scenes, each with what is known of its objects."""
    one = functools.cache(lambda simulator, *name: simulator.sampler.draw(*name))
    return lambda simulator, count, split=Split.TRAIN: [one(simulator, split, 0, number) for number in range(count)]


@pytest.fixture(scope="session")
def scene_digest():
    return lambda scene: tree_digest(scene_arrays(scene))


class Attempt(NamedTuple):
    scene: object
    failure: int
    steps: dict  # With one more row than there are actions.


@pytest.fixture(scope="session")
def attempt():
    """Runs scenes, by default with the expert."""

    def run(simulator, scenes, drive=None):
        attempts = []
        for start in range(0, len(scenes), BLOCK):  # As jobs do, so that nothing is compiled for another size.
            block = scenes[start : start + BLOCK]
            outcome, recording = simulator.run(block, drive or simulator.expert)
            attempts += map(Attempt, block, outcome.failure, map(recording.of, range(BLOCK)))
        return attempts

    return run


@pytest.fixture(scope="session")
def expert_attempts(make_simulator, draw, attempt):
    """The expert in a preset's first few dozen scenes."""

    @functools.cache
    def run(preset):
        simulator = make_simulator(preset)
        return attempt(simulator, [item.scene for item in draw(simulator, ATTEMPTS)])

    return run


@pytest.fixture(scope="session")
def play():
    """Runs given actions in given scenes through the evaluation path, and returns each result with its steps."""

    def run(simulator, scenes, actions):
        trials = [Trial(scene, "", np.float32(rows)) for scene, rows in zip(scenes, actions, strict=True)]
        return [(result, steps()) for result, _, steps in run_trials(simulator, drivers.recording, trials, len(trials))]

    return run


@pytest.fixture(scope="session")
def watch_replay():
    """Lets a stand-in policy repeat an episode, four actions to a query. Returns the result and what it was shown."""

    def run(simulator, scene, episode):
        seen = []

        def sample(observation, seed):
            seen.append(observation)
            return episode.steps["executed"].take(4 * len(seen) - 4 + np.arange(16), 0, mode="clip")[None]

        drive = drivers.from_policy(stand_in(sample, simulator.embodiment, 4), max_step_rad=9)
        ((result, _, _),) = run_trials(simulator, drive, [Trial(scene, episode.instruction)], 1)
        return result, dict(zip(range(0, len(episode), 4), seen, strict=False))

    return run


@pytest.fixture(scope="session")
def fresh_world(simulator):
    """A scene compiled as a model of its own, with no slots, and posed as it starts or as told."""

    def build(scene, joints=None, prop_poses=None, looks=False, robot=simulator.robot):
        spec = robot.spec()
        mounts = {link: (body.name, poses.upright()) for link, body in enumerate(spec.bodies[1:])}
        # The robot's file switches all contacts off by default. Its own parts stay free to overlap one another.
        for geom in spec.geoms:
            geom.userdata, geom.contype, geom.conaffinity = [-1], int(geom.group == COLLIDER_GROUP), 0
        add_contacts(spec, scene, robot.hands)
        if looks:
            add_looks(spec, scene, mounts)
        spec.option.cone, spec.option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, 10
        spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        model = spec.compile()
        data = mujoco.MjData(model)
        data.qpos[: model.nu] = data.ctrl = scene.setup.joints if joints is None else joints
        if prop_poses is not None:
            data.qpos[model.nu :] = prop_poses[: len(scene.props)].ravel()
        mujoco.mj_forward(model, data)
        return model, data

    return build


@pytest.fixture(scope="session")
def block():
    """A box, as a prop or a fixture."""

    def build(half_m, position, turn_deg=(0, 0, 0)):
        asset = Asset.of([meshes.box(half_m)], [colliders.box(half_m)])
        return Thing(asset, poses.turned(position, np.radians(turn_deg)))

    return build


def dynamics_of(mass_kg, radius_m2=1e-3):
    return Dynamics(mass_kg, np.zeros((len(mass_kg), 3)), np.outer(mass_kg, [radius_m2] * 3), np.ones(len(mass_kg)))


@pytest.fixture(scope="session")
def workbench(make_simulator, draw, block):
    """A scene with given props, of 0.1 kg, 0.2 kg and so on. The robot's base and a table's top are 1 m up."""

    def build(props, others=(), table=None, **setup):
        simulator, table = make_simulator("quickstart"), table or block((0.3, 0.5, 0.02), (0.55, 0, 0.98))
        scene, mass_kg = draw(simulator, 1)[0].scene, 0.1 * np.arange(1, len(props) + 1)
        start = {"base_pose": poses.upright((0, 0, 1)), "joints": simulator.robot.vector(simulator.robot.home)}
        return rounded(
            scene._replace(
                setup=scene.setup._replace(**start | setup),
                props=tuple(props),
                dynamics=dynamics_of(mass_kg),
                hinges=Hinges.free(len(props)),
                fixtures=(table, *others),
            )
        )

    return build


@pytest.fixture(scope="session")
def open_floor(door_simulator, draw, block):
    """The RB-Y1 at the origin, with props that are each a thing, whether it slides, its axis and its travel."""

    def build(leaves, fixtures=()):
        scene, robot = draw(door_simulator, 1)[0].scene, door_simulator.robot
        things, *joints = zip(*leaves, strict=True)
        stiffness, damping, friction = np.outer((2, 5, 1), np.ones(len(things)))
        return rounded(
            scene._replace(
                setup=scene.setup._replace(base_pose=poses.upright(), joints=robot.vector(robot.home)),
                props=things,
                dynamics=dynamics_of(np.ones(len(things)), 0.05),
                hinges=Hinges(np.array(joints[0]), *map(np.float32, joints[1:]), stiffness, damping, friction),
                handles=(),
                fixtures=(block((0.1, 0.1, 0.1), (-3, -3, 0.1)), *fixtures),
                decor=(),
            )
        )

    return build


@pytest.fixture(scope="session")
def stored_scene():
    return lambda dataset, number: SceneReader(dataset.asset)(dataset[number].scene)


@pytest.fixture(scope="session")
def data_config(small_config):
    return small_config("quickstart")


@pytest.fixture(scope="session")
def dataset(data_config, tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    mbjax.generate(data_config, folder, 10)
    return mbjax.Dataset(folder)


@pytest.fixture(scope="session")
def house_dataset(small_config, tmp_path_factory):
    """Picks in houses, with images."""
    folder = tmp_path_factory.mktemp("houses")
    mbjax.generate(small_config("fr3/pick"), folder, 9)
    return mbjax.Dataset(folder)


@pytest.fixture(scope="session")
def place_dataset(small_config, tmp_path_factory):
    """Placing in houses, without images."""
    folder = tmp_path_factory.mktemp("places")
    mbjax.generate(small_config("fr3/place"), folder, 12, images=False)
    return mbjax.Dataset(folder)


@pytest.fixture(scope="session")
def door_dataset(small_config, tmp_path_factory):
    """The RB-Y1 opening doors, with images."""
    folder = tmp_path_factory.mktemp("doors")
    mbjax.generate(small_config("rby1/door"), folder, 3)
    return mbjax.Dataset(folder)


@pytest.fixture(scope="session")
def train_config():
    small = ("VisionConfig.image_height = 32", "VisionConfig.image_width = 32", "TrainConfig.batch_size = 8")
    often = ("TrainConfig.steps = 60", "TrainConfig.log_every = 10", "TrainConfig.checkpoint_every = 30")
    return mbjax.train_config("molmobot/tiny", *small, *often)


@pytest.fixture(scope="session")
def run(train_config, dataset, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    mbjax.train(train_config, [dataset.folder], folder)
    return folder


@pytest.fixture(scope="session")
def policy(run):
    return mbjax.load_policy(run)


@pytest.fixture(scope="session")
def observation(dataset):
    return mbjax.Observation(dataset.frames(0, 5), dataset[0].steps["state"][5], dataset[0].instruction)


@pytest.fixture(scope="session")
def embodiment(simulator):
    return simulator.embodiment
