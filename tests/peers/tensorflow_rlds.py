"""Runs in TensorFlow's environment: `read FOLDER OUT.npz`, or `write IN.npz FOLDER CONTAINER`."""

import sys

import numpy as np
import tensorflow_datasets as tfds

tfds.core.utils.gcs_utils._is_gcs_disabled = True  # A new builder would otherwise look for its metadata in a bucket.


def read(folder, out):
    """Every step, through `tf.data`."""
    episodes = tfds.builder_from_directory(folder).as_dataset(
        split="train", read_config=tfds.ReadConfig(interleave_cycle_length=1, try_autocache=False)
    )
    rows = [step | step.pop("observation") for episode in tfds.as_numpy(episodes) for step in episode["steps"]]
    np.savez(out, **{key: np.array([row[key] for row in rows]) for key in rows[0] if key != "observation"})


def write(source, folder, container):
    """With PNG images, raw pixels, and arrays that are stored as bytes."""
    arrays, kinds = dict(np.load(source)), tfds.features
    top, side = arrays["observation.images.top"], arrays["observation.images.side"]
    observation = {
        "top": kinds.Image(shape=top.shape[1:], encoding_format="png"),
        "side": kinds.Tensor(shape=side.shape[1:], dtype=np.uint8, encoding="zlib"),
        "state": kinds.Tensor(shape=(2,), dtype=np.float64, encoding="bytes"),
    }
    step = {"observation": observation, "action": kinds.Tensor(shape=(2,), dtype=np.float64), "task": np.str_}

    def steps(episode):
        for i in np.flatnonzero(arrays["episode"] == episode):
            own = {"top": top[i], "side": side[i], "state": np.float64(arrays["observation.state"][i])}
            yield {"observation": own, "action": np.float64(arrays["action"][i]), "task": str(arrays["task"][i])}

    tfds.dataset_builders.store_as_tfds_dataset(
        name="mine",
        version="1.0.0",
        features=kinds.FeaturesDict({"steps": kinds.Dataset(step)}),
        split_datasets={"train": [(int(i), {"steps": list(steps(i))}) for i in np.unique(arrays["episode"])]},
        data_dir=folder,
        disable_shuffling=True,
        file_format=container,
    )


if __name__ == "__main__":
    {"read": read, "write": write}[sys.argv[1]](*sys.argv[2:])
