"""`mbjax serve` against the stock openpi-client and msgpack-numpy. `make test-peers` runs this."""

import contextlib
import json
import os
import pathlib
import subprocess
import sys

import numpy as np
from PIL import Image
from support import peers

import mbjax
from mbjax.core.governor import Governor

pytestmark = peers.needed


@contextlib.contextmanager
def served(export, *options, **variables):
    command = [sys.executable, "-m", "mbjax", "serve", export, "--port", "0", "--max-batch", "1", "--json", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | variables) as server:
        try:
            yield json.loads(server.stdout.readline())["address"]
        finally:
            server.terminate()


def test_stock_clients_drive_a_served_export(tmp_path):
    mbjax.generate(mbjax.data_config("quickstart", "SimConfig.block_size = 8"), tmp_path / "data", 4)
    short = "TrainConfig.steps = 20", "TrainConfig.batch_size = 8"
    mbjax.train(mbjax.train_config("molmobot/tiny", *short), [tmp_path / "data"], tmp_path / "run")
    export, dataset = mbjax.export(tmp_path / "run", tmp_path / "export").path, mbjax.Dataset(tmp_path / "data")
    observation = mbjax.Observation(dataset.frames(0, 5), dataset[0].steps["state"][5], dataset[0].instruction)
    np.savez(tmp_path / "in.npz", **observation.images, state=observation.state, text=observation.instruction)

    with served(export, MBJAX_API_KEY="sesame") as openpi, served(export, "--protocol", "molmospaces") as molmospaces:
        script = pathlib.Path(__file__).with_name("stock_clients.py")
        command = [peers.python("openpi"), script, openpi, molmospaces, tmp_path / "in.npz", tmp_path / "out.npz"]
        subprocess.run(command, check=True)

    theirs, policy = np.load(tmp_path / "out.npz"), mbjax.load_policy(export)
    governor = Governor(policy.embodiment, policy.embodiment)
    inside = [np.asarray(Image.fromarray(frame[37:186]).resize((96, 64), Image.BILINEAR)) for frame in theirs["padded"]]
    unpadded = observation._replace(images=dict(zip(("outside", "wrist"), inside, strict=True)))
    expected, blurred = (governor.chunk(own.state, policy.sample(own)) for own in (observation, unpadded))
    np.testing.assert_allclose(theirs["chunk"] * ([1] * 7 + [255]), expected[:4], atol=1e-4)
    np.testing.assert_allclose(theirs["step"], expected[0], atol=1e-4)
    np.testing.assert_allclose(theirs["from_padded"][:, :7], blurred[:4, :7], atol=1e-4)
    causes = "joint velocities", "shape (7,), not (8,)", "pickles"
    assert all(cause in error for cause, error in zip(causes, theirs["errors"], strict=True))
