"""Shared fixtures. Data sets and runs are made once, small, by the product itself."""

import os
import pathlib

import jax
import pytest

import mbjax
from mbjax.sim.simulator import Simulator

jax.config.update("jax_num_cpu_devices", 2)  # So that every training test runs on a real mesh.


@pytest.fixture(scope="session", autouse=True)
def compilation_cache(tmp_path_factory):
    """Jobs build their own jitted functions. This lets tests, and their subprocesses, compile each program once."""
    base = tmp_path_factory.getbasetemp()
    folder = str((base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "compiled")
    jax.config.update("jax_compilation_cache_dir", folder)
    os.environ["JAX_COMPILATION_CACHE_DIR"] = folder


@pytest.fixture(scope="session")
def robots():
    """The makers' models. BUILD.md says where to get them."""
    if "MBJAX_ROBOTS" not in os.environ:
        pytest.skip("MBJAX_ROBOTS does not name a folder of reference robots")
    return pathlib.Path(os.environ["MBJAX_ROBOTS"])


@pytest.fixture(scope="session")
def data_config():
    small = ("CameraConfig.width = 48", "CameraConfig.height = 32", "SimConfig.block_size = 8")
    return mbjax.data_config("quickstart", *small, "DataConfig.shard_episodes = 3", "PhysicsConfig.backend = 'c'")


@pytest.fixture(scope="session")
def simulator():
    """Every kind of object, at the pick preset's full variety."""
    overrides = ("CameraConfig.width = 120", "CameraConfig.height = 68", "PhysicsConfig.backend = 'c'")
    return Simulator(mbjax.data_config("fr3/pick", *overrides).sim)


@pytest.fixture(scope="session")
def dataset(data_config, tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    mbjax.generate(data_config, folder, 10)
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
