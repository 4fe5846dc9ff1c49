"""Fits FAST on a data set, and measures it on the episodes that training holds out."""

import argparse
import json
import time

import numpy as np

import mbjax
from mbjax.data.chunks import action_chunks
from mbjax.jobs.fitting import fit_spec, with_fast
from mbjax.models.speech import ChunkScaler


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--gin", action="append", default=[])
    options = parser.parse_args()
    config, data = mbjax.train_config("simvla/paper", *options.gin), mbjax.Dataset(options.data)
    parts, (held_out,) = config.split([data])
    spec, began_s = fit_spec(config, parts, data.embodiment), time.process_time()
    fast, fitting_s = with_fast(config, parts, spec).fast, time.process_time() - began_s
    scaler = ChunkScaler(data.embodiment, spec.statistics.action, config.policy.min_scale)
    episodes = map(data.read, held_out.episodes)
    chunks = np.concatenate([scaler(*action_chunks(own, np.arange(0, len(own), 7), 50)[1:]) for own in episodes])
    tokens = fast.encode(chunks)
    errors = np.sqrt(np.square(np.array(list(map(fast.decode, tokens))) - chunks.clip(-1, 1)).mean(axis=(1, 2)))
    lengths = np.array(list(map(len, tokens)))
    row = {
        "chunks": len(chunks),
        "compression": chunks[0].size / lengths.mean(),
        "least_compression": chunks[0].size / lengths.max(),
        "truncated": (lengths > fast.budget).mean(),
        "mean_rms": errors.mean(),
        "worst_rms": errors.max(),
        "fitting_cpu_seconds": fitting_s,
    }
    print(json.dumps(row, default=float))


if __name__ == "__main__":
    main()
