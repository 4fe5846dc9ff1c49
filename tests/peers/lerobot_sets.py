"""Runs in LeRobot's environment: `read FOLDER OUT.npz`, or `write IN.npz FOLDER video|image`."""

import pathlib
import sys

import numpy as np
from lerobot.datasets.lerobot_dataset import LeRobotDataset


def read(folder, out):
    """Every row, with a chunk of two actions as a policy would ask for."""
    fps = LeRobotDataset("local/set", root=folder, video_backend="pyav").fps
    data = LeRobotDataset("local/set", root=folder, video_backend="pyav", delta_timestamps={"action": [0, 1 / fps]})
    rows = [data[i] for i in range(len(data))]
    arrays = {key: np.array([np.asarray(row[key]) for row in rows]) for key in rows[0]}
    stats = {f"stats/{key}/{name}": own for key in data.meta.stats for name, own in data.meta.stats[key].items()}
    np.savez(out, **arrays, **stats, fps=fps)


def write(source, folder, kind):
    """Each video file takes one episode or two, so that some are shared."""
    arrays = dict(np.load(source))
    episodes, tasks = arrays.pop("episode"), arrays.pop("task")
    features = {
        key: {"dtype": kind, "shape": rows.shape[1:], "names": ["height", "width", "channels"]}
        if rows.ndim == 4
        else {"dtype": "float32", "shape": rows.shape[1:], "names": [f"motor_{i}.pos" for i in range(rows.shape[1])]}
        for key, rows in arrays.items()
    }
    data = LeRobotDataset.create("local/set", 15, features, root=folder, robot_type="arm", use_videos=kind == "video")
    for episode in np.unique(episodes):
        for row in np.flatnonzero(episodes == episode):
            data.add_frame({key: rows[row] for key, rows in arrays.items()} | {"task": str(tasks[row])})
        data.save_episode(parallel_encoding=False)
        if kind == "video" and episode == 0:
            size_mb = max(path.stat().st_size for path in pathlib.Path(folder).glob("videos/*/*/*.mp4")) / 2**20
            data.meta.update_chunk_settings(video_files_size_in_mb=2.5 * size_mb)
    data.finalize()


if __name__ == "__main__":
    {"read": read, "write": write}[sys.argv[1]](*sys.argv[2:])
