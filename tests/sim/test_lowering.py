"""All of generation's device work, for every data preset, traced as on a TPU and lowered for one."""

import functools

import jax
import numpy as np
import pytest

import mbjax
from mbjax.cli.gin_files import preset_names
from mbjax.core.arrays import pad_rows, take
from mbjax.sim.filming import Filmer, FilmSet
from mbjax.sim.planning.collision import Obstacles
from mbjax.sim.render.renderer import Renderer
from mbjax.sim.render.tuning import tune_for
from mbjax.sim.rollout import Limits
from mbjax.sim.scenes.arrangement import Split
from mbjax.sim.scenes.scene import MAX_PROPS, Configuration
from mbjax.sim.simulator import Simulator
from mbjax.sim.tasks.planner import Request


def lower(function, *arguments):
    """Returns the shapes of the results."""
    traced = jax.jit(function).trace(*arguments)
    assert "callback" not in traced.lower(lowering_platforms=("tpu",)).as_text()
    return traced.out_info


@pytest.mark.slow
@pytest.mark.parametrize("preset", [name for name in preset_names("data") if not name.startswith("kitchen/")])
def test_generation_lowers_for_tpu(preset, monkeypatch):
    simulator = Simulator(mbjax.data_config(preset, "PhysicsConfig.backend = 'jax'").sim)
    scenes = [simulator.sampler.draw(Split.TRAIN, 0, number).scene for number in range(2)]
    layout, planner, rollout = simulator.lay_out(scenes), simulator.planner, simulator.rollout
    start, zeros = Configuration(layout.setup.joints, layout.prop_poses), np.zeros(2, np.int32)
    course, _ = lower(planner._plan, Request(layout, start, layout.prop_poses[:, 0], zeros, zeros))

    monkeypatch.setattr(planner, "_example", course)  # Its shapes are enough, so nothing is compiled for the CPU.
    fixed = layout, jax.vmap(Obstacles.of)(layout.boxes), Limits(simulator.config.max_steps, careful=False)
    carry = rollout.start(scenes, layout, planner.start(layout))
    assert lower(functools.partial(rollout.scan, ticks=8), fixed, carry)[1].real.shape == (8, 2)

    width, height = simulator.config.cameras.width, simulator.config.cameras.height
    tuning = tune_for("tpu", width, height)
    filmer = Filmer(simulator.robot, Renderer(simulator.config.render, width, height, tuning))
    with monkeypatch.context() as patch:
        patch.setattr(filmer, "_prepare", lambda stage, rig: (None, None))
        stage, rig = filmer.build_set(scenes[0])[:2]
    shots = take(Configuration(start.joints, pad_rows(start.prop_poses[0], MAX_PROPS)[None]), [0] * tuning.shots)

    def draw(stage, rig, shots):
        on = FilmSet(stage, rig, *filmer._backdrop(stage, rig))
        return filmer.draw(on, shots, on.plate).color

    assert lower(draw, stage, rig, shots).shape == (tuning.shots, len(simulator.embodiment.cameras), height, width)
