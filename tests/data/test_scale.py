import json
import os

import pytest
from support.processes import run_processes

from mbjax.data.writer import DatasetWriter

SHARD_EPISODES, SHARDS = 125, 8000
OPEN = """
import json, re, sys, time
began_s = time.perf_counter()
import mbjax
data = mbjax.Dataset(sys.argv[1])
data[-1], data.frames(len(data) - 1, 3), data.frames(len(data) // 2, 0)
peak_kib = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
print(json.dumps([len(data), time.perf_counter() - began_s, peak_kib / 2**20]))
"""


@pytest.mark.slow
def test_a_million_episodes_open_in_ten_seconds_and_two_gibibytes(write_dataset, embodiment):
    folder = write_dataset([[4] * SHARD_EPISODES]).folder
    for file in list(folder.glob("shards/*")):
        for shard in range(1, SHARDS):  # Links, so that it takes no time and no room.
            os.link(file, file.with_name(file.name.replace("000000", f"{shard:06d}")))
    DatasetWriter(folder, embodiment, True).finish({})
    (job,) = run_processes([["-c", OPEN, folder]])
    episodes, seconds, gibibytes = json.loads(job.stdout)
    print(f"{seconds:.2f} s with the imports, and {gibibytes:.2f} GiB")
    assert (episodes, seconds < 10, gibibytes < 2) == (1_000_000, True, True)
