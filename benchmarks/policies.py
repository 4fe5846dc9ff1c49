"""Times a train step and a query of a preset, beside `transformers` running only its SmolVLM backbone.

    python benchmarks/policies.py [PRESET] [--peer PYTHON] [--batch N] [--precision P] [--random-weights]

`--peer` names a Python that has PyTorch, such as the one that `make test-peers` installs.
"""

import argparse
import dataclasses
import json
import pathlib
import subprocess
import tempfile
import time

import jax
import numpy as np

import mbjax
from mbjax.core.flops import model_flops, peak_flops
from mbjax.core.memory import reuse_freed_memory
from mbjax.core.mesh import batch_sharding, make_mesh, one_device_mesh
from mbjax.data.sampling import pick_order, picks_of
from mbjax.jobs.feeding import examples_for
from mbjax.jobs.optimization import Trainer
from mbjax.jobs.starting import find_start, start_state

REPEATS = 3


def median_s(run: object) -> tuple[float, float]:
    """Of a call, and what the first call took beyond that."""
    times = []
    for _ in range(1 + REPEATS):
        began = time.perf_counter()
        jax.block_until_ready(run())
        times.append(time.perf_counter() - began)
    return float(np.median(times[1:])), times[0] - float(np.median(times[1:]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("preset", nargs="?", default="molmobot/small")
    parser.add_argument("--peer")
    parser.add_argument("--batch", type=int, default=2 if jax.default_backend() == "cpu" else 64, help="0 only queries")
    parser.add_argument("--precision", choices=("float32", "bfloat16"))
    parser.add_argument("--random-weights", action="store_true")
    options = parser.parse_args()
    reuse_freed_memory()

    config = mbjax.train_config(options.preset, *["TrainConfig.pretrained = None"] * options.random_weights)
    precision = options.precision or config.policy.model.precision
    config = config.with_model(dataclasses.replace(config.policy.model, precision=precision))
    with tempfile.TemporaryDirectory() as folder:
        mbjax.generate(mbjax.data_config("fr3/pick", "SimConfig.block_size = 2"), f"{folder}/data", 1)
        dataset, mesh = mbjax.Dataset(f"{folder}/data"), make_mesh(config.mesh)
        parts = config.split([dataset])[0]
        start = find_start(config, parts, None, mesh)
        picks = picks_of(pick_order(config.sampling, parts, 0), 0, max(options.batch, 1))
        policy, batch = start.policy, examples_for(start.policy, [dataset], config.sampling).read(picks)
        observation = mbjax.Observation(dataset.frames(0, 0), dataset[0].steps["state"][0], dataset[0].instruction)

    results = {"device": jax.devices()[0].device_kind, "precision": precision, "batch": options.batch}
    if options.batch:
        trainer = Trainer(policy, config.optimizer, config.steps, 0, mesh)  # The peer does not augment either.
        states, placed = [start_state(trainer, start)], jax.device_put(batch, batch_sharding(mesh, options.batch))
        flops = model_flops(trainer.step.trace(states[0], placed, trainer.tick(0)).jaxpr.jaxpr)

        def step() -> object:
            states[0], metrics = trainer.step(states[0], placed, trainer.tick(0))
            return states[0], metrics

        results["step_s"], results["step_compile_s"] = median_s(step)
        results["tflops"] = flops / results["step_s"] / 1e12
        results["mfu"] = flops / results["step_s"] / peak if (peak := peak_flops()) else None
        states.clear()

    layout = policy.weight_layout(one_device_mesh(), rounded=True)  # As `load_policy` gives them.
    draw = jax.jit(lambda key: jax.tree.map(lambda own, to: own.astype(to.dtype), policy.initial_weights(key), layout))
    policy.weights = draw(jax.random.key(0))  # Their values make no difference to the time.
    results["query_s"], results["query_compile_s"] = median_s(lambda: policy.sample(policy.history()(observation)))

    if options.peer:
        prompt = batch.inputs.prompt
        job = {"name": config.checkpoints[0], "precision": precision, "repeats": REPEATS, "images": len(policy.slots)}
        job |= {"ids": prompt.ids.tolist(), "inserts": prompt.inserts.tolist(), "present": prompt.present.tolist()}
        command = [options.peer, pathlib.Path(__file__).with_name("torch_backbone.py")]
        peer = json.loads(subprocess.check_output(command, input=json.dumps(job).encode()))
        for name in peer.keys() & results.keys():
            results |= {f"peer_{name}": peer[name], name.replace("_s", "_ratio"): peer[name] / results[name]}
    print(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
