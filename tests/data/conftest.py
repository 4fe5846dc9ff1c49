import numpy as np
import pytest
from etils import epath

from mbjax import Dataset
from mbjax.core.episode import Episode
from mbjax.core.images import JpegConfig, encode_jpeg
from mbjax.data.format import Tally, pack_frames
from mbjax.data.writer import DatasetWriter


@pytest.fixture
def write_dataset(embodiment, tmp_path):
    """Writes shards of episodes with given lengths. State 0 holds 100 x episode + step, and so does action 0."""

    def write(shards, name="data", parent=tmp_path):
        folder, rng, number = epath.Path(parent / name), np.random.default_rng(0), 0
        folder.mkdir()
        writer = DatasetWriter(folder, embodiment, True)
        for lengths in shards:
            episodes, frames = [], []
            for length in lengths:
                state, action = rng.normal(number, 1 + number, (2, length, 8)).astype(np.float32)
                state[:, 0] = action[:, 0] = 100 * number + np.arange(length)
                episodes.append(Episode(instruction=f"Pick up № {number}", steps={"state": state, "action": action}))
                for step in range(length):
                    shades = {"outside": 10 * number, "wrist": 10 * step}
                    jpegs = {
                        name: encode_jpeg(np.full((68, 120, 3), shade % 256, np.uint8), JpegConfig())
                        for name, shade in shades.items()
                    }
                    frames.append(pack_frames(jpegs, np.full((2, 1, 10, 2), step, np.float32)))
                number += 1
            writer.write_shard(episodes, {}, iter(frames), Tally(attempted=number, dropped={}, redrawn={}))
        writer.finish({})
        return Dataset(folder)

    return write
