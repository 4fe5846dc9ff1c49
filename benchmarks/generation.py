"""Times `generate` beside a stock MuJoCo loop on the same episodes: `python benchmarks/generation.py --help`."""

import json
import multiprocessing
import os
import pathlib
import tempfile
from concurrent.futures import ProcessPoolExecutor

import cyclopts

os.environ.setdefault("MUJOCO_GL", "egl")  # Read when MuJoCo is imported. Only the stock loop uses OpenGL.

import jax
import numpy as np
from stock_loop import Share, Work, run_share

import mbjax
from mbjax.core.threads import usable_cores
from mbjax.jobs.generate import DataConfig
from mbjax.jobs.simulators import stored_simulator
from mbjax.sim.scenes.scene import TARGET
from mbjax.sim.scenes.storage import SceneReader


def compare(config: DataConfig, episodes: int, stock_episodes: int, images: bool, seed: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        ours = mbjax.generate(config, f"{scratch}/data", episodes, seed=seed, images=images)
        dataset = mbjax.Dataset(f"{scratch}/data")
        simulator, cores = stored_simulator(dataset), usable_cores()
        read, to_targets = SceneReader(dataset.asset), jax.vmap(simulator.robot.servo_targets, (0, 0, None))
        work = []
        for episode in map(dataset.__getitem__, range(min(stock_episodes, episodes))):
            scene, steps = read(episode.scene), episode.steps
            targets = np.asarray(to_targets(steps["executed"], steps["joints"], scene.setup.joints))
            work.append(Work(scene, targets, steps["prop_poses"][-1, TARGET, :3]))
        jpeg = config.jpeg if images else None
        shares = [Share(config.sim, jpeg, work[i::cores], pathlib.Path(scratch, f"stock{i}")) for i in range(cores)]
        os.environ["JAX_PLATFORMS"] = "cpu"  # The workers must not open the accelerator.
        with ProcessPoolExecutor(cores, multiprocessing.get_context("spawn")) as pool:
            alike, seconds = np.array(list(pool.map(run_share, shares))).T
    running_s = ours.seconds - ours.compile_seconds
    # The stock loop is charged neither for starting its processes nor for the wait on the slowest of them, and
    # all of its episodes count as kept.
    ours_per_hour, stock_per_hour = 3600 * ours.kept / running_s, 3600 * len(work) / seconds.mean()
    return {
        "episodes_per_hour": ours_per_hour,
        "episodes_per_hour_with_compiling": 3600 * ours.kept / ours.seconds,
        "compile_seconds": ours.compile_seconds,
        "frames_per_second": images * ours.steps * len(dataset.embodiment.cameras) / running_s,
        "expert_success": ours.kept / ours.attempted,
        "steps_per_episode": ours.steps / ours.kept,
        "stock_episodes_per_hour": stock_per_hour,
        "stock_ends_alike": alike.sum() / len(work),
        "ratio": ours_per_hour / stock_per_hour,
    }


def main(
    preset: str = "fr3/place",
    *,
    without_images: tuple[int, int] = (1024, 64),
    with_images: tuple[int, int] = (128, 4),
    seed: int = 0,
    gin: tuple[str, ...] = (),
) -> None:
    """Print both sides' rates as JSON.

    Args:
        preset: A data preset or a .gin file.
        without_images: How many episodes mbjax makes, and how many of those the stock loop repeats.
        with_images: The same, with frames.
        seed: Of the scenes.
        gin: Overrides.
    """
    config = mbjax.data_config(preset, *gin)
    results = {
        "cores": usable_cores(),
        "device": jax.devices()[0].device_kind,
        "backend": config.sim.resolved().physics.backend,
        "without_images": compare(config, *without_images, images=False, seed=seed),
        "with_images": compare(config, *with_images, images=True, seed=seed),
    }
    print(json.dumps(results, indent=1))


if __name__ == "__main__":
    cyclopts.run(main)
