"""Times a LeRobot import beside bare video decoding and JPEG encoding: python benchmarks/importing.py DATASET FOLDER

DATASET is an mbjax data set with images. It is exported to FOLDER, and imported again whole and in part. Each figure
comes from a process of its own, on every core. It needs Linux.
"""

import json
import multiprocessing
import pathlib
import re
import shutil
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from typing import Any

import av
import numpy as np
import simplejpeg
from av.video.reformatter import VideoReformatter

import mbjax
from mbjax.core.threads import usable_cores
from mbjax.jobs.convert import convert

ROUNDS = 3


def bare(folder: pathlib.Path) -> int:
    """It never seeks, checks or stores anything."""

    def transcode(path: pathlib.Path) -> int:
        reformatter, frames = VideoReformatter(), 0
        with av.open(str(path)) as video:
            video.streams.video[0].codec_context.thread_count = 1
            for frame in video.decode(video=0):
                pixels = reformatter.reformat(frame, format="rgb24", threads=1).to_ndarray()
                simplejpeg.encode_jpeg(np.ascontiguousarray(pixels), 90, "RGB", "420")
                frames += 1
        return frames

    with ThreadPoolExecutor(usable_cores()) as pool:
        return sum(pool.map(transcode, folder.glob("lerobot/videos/*/*/*.mp4")))


def imported(folder: pathlib.Path, episodes: int | None = None) -> int:
    result = convert(folder / "lerobot", folder / "imported", episodes=episodes)
    return result.steps * len(result.cameras)


def timed(job: Callable[..., int], *arguments: Any) -> dict[str, float]:
    began_s, began_cpu_s = time.perf_counter(), time.process_time()
    frames = job(*arguments)
    return {
        "frames": frames,
        "frames_per_second": frames / (time.perf_counter() - began_s),
        "frames_per_cpu_second": frames / (time.process_time() - began_cpu_s),
        "peak_mb": int(re.findall(r"VmHWM:\s*(\d+)", pathlib.Path("/proc/self/status").read_text())[0]) / 1024,
    }


def main(dataset: str, folder: pathlib.Path) -> None:
    episodes = mbjax.convert(dataset, folder / "lerobot", to="lerobot").episodes
    jobs = {"bare": (bare, folder), "import": (imported, folder), "import_quarter": (imported, folder, episodes // 4)}
    rounds = {name: [] for name in jobs}
    for name, job in [*jobs.items()] * ROUNDS:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            rounds[name].append(process.submit(timed, *job).result())
        shutil.rmtree(folder / "imported", ignore_errors=True)
    medians = {
        name: {key: statistics.median(row[key] for row in own) for key in own[0]} for name, own in rounds.items()
    }
    rates = "frames_per_second", "frames_per_cpu_second"
    print(json.dumps(medians | {"share": {key: medians["import"][key] / medians["bare"][key] for key in rates}}))


if __name__ == "__main__":
    main(sys.argv[1], pathlib.Path(sys.argv[2]))
