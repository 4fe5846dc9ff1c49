"""Small data sets in other tools' formats, written without mbjax. Every picture shows its own number."""

import io
import json
import tarfile

import av
import google_crc32c
import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import zstandard
from array_record.python.array_record_module import ArrayRecordWriter
from PIL import Image

WIDTH, HEIGHT, BITS = 96, 64, 12
FR3_HOME = np.array([0, -0.7853, 0, -2.35619, 0, 1.57079, 0])
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + 64 * b"0" + b"\nsize 123456\n"


def picture(number, width=WIDTH, height=HEIGHT):
    """A red mark at the top left, and the number's bits as bars in the lower half."""
    frame = np.full((height, width, 3), 100, np.uint8)
    frame[: height // 4, : width // 4] = 255, 0, 0
    frame[height // 2 :] = 255 * (number >> np.arange(width) * BITS // width & 1)[:, None]
    return frame


def number_in(frame):
    height, width, _ = frame.shape
    assert np.abs(frame[height // 8, width // 8] - np.array([255, 0, 0])).max() < 40, "flipped, or not RGB"
    bars = frame[3 * height // 4, ((np.arange(BITS) + 0.5) * width / BITS).astype(int), 1] > 128
    return int(bars @ 2 ** np.arange(BITS))


def numbers_in(dataset, episode, camera):
    return [number_in(dataset.frames(episode, step)[camera]) for step in range(dataset.lengths[episode])]


def encoded(frame, format="jpeg"):
    Image.fromarray(frame).save(buffer := io.BytesIO(), format)
    return buffer.getvalue()


def write_video(path, frames, fps, codec="libx264"):
    path.parent.mkdir(parents=True, exist_ok=True)
    options = {"g": "4", "preset": "12"} if codec == "libsvtav1" else {"g": "4", "preset": "veryfast"}
    with av.open(str(path), "w") as video:
        stream = video.add_stream(codec, fps, options)
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        for frame in frames:
            video.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        video.mux(stream.encode())


def _write_table(path, table):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(table, path)


def write_lerobot(folder, episodes, *, version="v3.0", fps=15, per_file=None, codec="libx264"):
    """An episode is a dict of a `task`, and of rows by field. `per_file` is each camera's episodes in one video."""
    fields = {key: np.asarray(rows) for key, rows in episodes[0].items() if key != "task"}
    cameras, old = [key for key, rows in fields.items() if rows.ndim == 4], version != "v3.0"
    tasks, lengths = sorted({item["task"] for item in episodes}), [len(item[cameras[0]]) for item in episodes]
    tables, entries = [], []
    for number, (episode, length) in enumerate(zip(episodes, lengths, strict=True)):
        steps = np.arange(length)
        columns = {key: np.asarray(episode[key]).tolist() for key in fields if key not in cameras}
        columns |= {
            "timestamp": np.float32(steps / float(fps)),
            "frame_index": steps,
            "episode_index": [number] * length,
        }
        columns |= {"index": sum(lengths[:number]) + steps, "task_index": [tasks.index(episode["task"])] * length}
        tables.append(pa.table(columns))
        entries.append({"episode_index": number, "tasks": [episode["task"]], "length": length})
    file = "chunk-{chunk_index:03d}/file-{file_index:03d}"
    paths = {"data_path": f"data/{file}.parquet", "video_path": f"videos/{{video_key}}/{file}.mp4"}
    if old:
        paths = {
            "data_path": "data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet",
            "video_path": "videos/chunk-{episode_chunk:03d}/{video_key}/episode_{episode_index:06d}.mp4",
        }

    def path(kind, number, **more):
        place = {"episode_chunk": number // 2, "episode_index": number, "chunk_index": 0, "file_index": number}
        return folder / paths[kind].format(**place, **more)

    for number, table in enumerate(tables if old else [pa.concat_tables(tables)]):
        _write_table(path("data_path", number), table)
    for key in cameras:
        count = 1 if old else (per_file or {}).get(key, len(episodes))
        for number, first in enumerate(range(0, len(episodes), count)):
            frames = [frame for episode in episodes[first : first + count] for frame in episode[key]]
            write_video(path("video_path", number, video_key=key), frames, fps, codec)
            for i, entry in enumerate([] if old else entries[first : first + count], first):
                span = {"from_timestamp": sum(lengths[first:i]), "to_timestamp": sum(lengths[first : i + 1])}
                own = {name: float(count / fps) for name, count in span.items()} | {
                    "chunk_index": 0,
                    "file_index": number,
                }
                entry |= {f"videos/{key}/{name}": value for name, value in own.items()}
    (folder / "meta").mkdir()
    if old:
        lines = {"episodes": entries, "tasks": [{"task_index": i, "task": task} for i, task in enumerate(tasks)]}
        for name, own in lines.items():
            (folder / f"meta/{name}.jsonl").write_text("".join(json.dumps(line) + "\n" for line in own))
    else:
        rows = [entry | {"data/chunk_index": 0, "data/file_index": 0} for entry in entries]
        _write_table(folder / "meta/episodes/chunk-000/file-000.parquet", pa.Table.from_pylist(rows))
        index = {"task_index": list(range(len(tasks))), "__index_level_0__": tasks}
        _write_table(folder / "meta/tasks.parquet", pa.table(index))
    kinds = {key: "string" if rows.dtype.kind == "U" else rows.dtype.name for key, rows in fields.items()}
    features = {key: {"dtype": "video" if key in cameras else kinds[key], "names": None} for key in fields}
    info = {"codebase_version": version, "fps": float(fps), "total_episodes": len(episodes), "chunks_size": 2, **paths}
    (folder / "meta/info.json").write_text(json.dumps(info | {"features": features}))
    return folder


def write_rlds(folder, episodes, *, name="mine", container="tfrecord", shards=1):
    """An episode is a dict of rows by their paths under `steps`, and of single values under `episode_metadata`."""
    from tensorflow_datasets import features
    from tensorflow_datasets.core.example_serializer import ExampleSerializer

    def feature(rows):
        if (rows := np.asarray(rows)).dtype.kind == "U":
            return features.Text()
        if rows.ndim == 4:
            return features.Image(shape=rows.shape[1:], encoding_format="jpeg")
        return features.Tensor(shape=rows.shape[1:], dtype=rows.dtype, doc="Joint velocities, whatever they are.")

    def nested(episode, leaf):
        tree = {}
        for path, rows in episode.items():
            *parents, key = (path if path.startswith("episode_metadata") else f"steps/{path}").split("/")
            branch = tree
            for parent in parents:
                branch = branch.setdefault(parent, {})
            branch[key] = leaf(rows)
        return tree

    tree = nested(episodes[0], feature)
    whole = features.FeaturesDict(tree | {"steps": features.Dataset(tree["steps"])})
    serialize = ExampleSerializer(whole.get_serialized_info()).serialize_example
    records = [
        serialize(nested(episode, lambda rows: list(map(encoded, rows)) if np.ndim(rows) == 4 else rows))
        for episode in episodes
    ]
    folder.mkdir(parents=True)
    parts = np.array_split(np.arange(len(records)), shards)
    for shard, part in enumerate(parts):
        path = folder / f"{name}-train.{container}-{shard:05d}-of-{shards:05d}"
        if container == "tfrecord":
            path.write_bytes(b"".join(_framed(records[i]) for i in part))
        else:
            writer = ArrayRecordWriter(str(path), "group_size:1")
            for i in part:
                writer.write(records[i])
            writer.close()
    whole.save_config(folder)
    split = {"name": "train", "shardLengths": [str(len(part)) for part in parts]}
    info = {"name": name, "version": "1.0.0", "fileFormat": container, "splits": [split]}
    (folder / "dataset_info.json").write_text(json.dumps(info))
    return folder


def _framed(record):
    def with_checksum(content):
        crc = google_crc32c.value(content)
        return content + ((((crc >> 15) | (crc << 17)) + 0xA282EAD8) & 0xFFFFFFFF).to_bytes(4, "little")

    return with_checksum(len(record).to_bytes(8, "little")) + with_checksum(record)


def droid_episode(number, joints, closure, layout="rlds", success=True):
    """Each state is the target before it. Camera c's picture of step t shows 1000 c + 100 `number` + t."""
    count, closure = len(joints), np.reshape(closure, (-1, 1)).astype(float)
    before, text = np.maximum(np.arange(count) - 1, 0), f"Put block {number} in the bowl"
    pictures = [np.stack([picture(1000 * camera + 100 * number + t) for t in range(count)]) for camera in range(3)]
    common = {"language_instruction": [""] * count, "language_instruction_2": [text] * count}
    common |= {"language_instruction_3": [""] * count, "is_last": np.arange(count) == count - 1}
    if layout == "rlds":
        cameras = [f"observation/{name}_left" for name in ("exterior_image_1", "exterior_image_2", "wrist_image")]
        state, action = "observation/", "action_dict/"
        common["episode_metadata/file_path"] = f"/nfs/lab/{'success' if success else 'failure'}/day/trajectory.h5"
    else:
        cameras = [f"observation.images.{name}_left" for name in ("exterior_1", "exterior_2", "wrist")]
        state, action = "observation.state.", "action."
        common |= {"task": "", "is_episode_successful": [success] * count}
    common |= {f"{state}joint_position": joints[before], f"{state}gripper_position": closure[before]}
    common |= {f"{action}joint_position": joints, f"{action}gripper_position": closure, "action": np.ones((count, 7))}
    return common | dict(zip(cameras, pictures, strict=True))


def write_droid(folder, episodes, layout="rlds"):
    """From the arguments of `droid_episode`, less the first."""
    episodes = [droid_episode(i, *own[:2], layout, *own[2:]) for i, own in enumerate(episodes)]
    return write_rlds(folder, episodes, name="droid_101") if layout == "rlds" else write_lerobot(folder, episodes)


FR3_CAMERAS = (
    "droid_shoulder_light_randomization",
    "randomized_zed2_analogue_1",
    "randomized_zed2_analogue_2",
    "randomized_gopro_analogue_1",
    "wrist_camera_zed_mini",
)


def write_house(folder, trajectories, cameras=FR3_CAMERAS, valid=None, named=True):
    """A trajectory is a dict by path of a `scene`, JSON rows and arrays. Frame t of number n shows 100 n + t."""
    folder.mkdir(parents=True)
    with h5py.File(folder / "trajectories_batch_1_of_1.h5", "w") as file:
        for number, trajectory in enumerate(trajectories):
            group = file.create_group(f"traj_{number}")
            for path, rows in trajectory.items():
                if path == "obs_scene":
                    group[path] = json.dumps(rows)
                elif isinstance(rows, list):
                    padded = [list(json.dumps(row).encode().ljust(1000, b"\0")) for row in rows]
                    group.create_dataset(path, data=np.uint8(padded), compression="lzf")
                else:
                    group[path] = rows
            count = len(trajectory["obs/agent/qpos"])
            write_video(first := folder / "first.mp4", [picture(100 * number + t) for t in range(count)], 15)
            for camera in cameras:
                name = f"episode_{number:08d}_{camera}_batch_1_of_1.mp4"
                (folder / name).write_bytes(first.read_bytes())
                group[f"obs/sensor_param/{camera}/intrinsic_cv"] = np.tile(np.eye(3), (count, 1, 1))
                if named:
                    group[f"obs/sensor_data/{camera}"] = np.frombuffer(name.encode().ljust(100, b"\0"), np.uint8)
            first.unlink()
        if valid is not None:
            file["valid_traj_mask"] = np.array(valid)
    return folder


def fr3_trajectory(arms, grippers, **scene):
    """With a dummy first command and a status as the last. A gripper of None is left out."""
    pairs = zip(np.asarray(arms).tolist(), grippers, strict=True)
    commands = [{"arm": arm} | ({} if gripper is None else {"gripper": [gripper]}) for arm, gripper in pairs]
    states = [{"arm": (FR3_HOME + 0.01 * t).tolist(), "gripper": [0.003 + 0.01 * t, 9]} for t in range(len(arms) + 2)]
    return {
        "obs/agent/qpos": states,
        "actions/joint_pos": [{}, *commands, {"done": True}],
        "obs/extra/policy_phase": np.arange(len(states)),
        "obs_scene": {"task_type": "pick", "task_description": "Pick up the mug", "policy_dt_ms": 66.0} | scene,
    }


def write_shard(path, houses):
    """A released archive: a tar of one compressed tar for each house."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, "w") as shard:
        for house in houses:
            with tarfile.open(fileobj=(inner := io.BytesIO()), mode="w") as archive:
                archive.add(house, house.name)
            member = tarfile.TarInfo(f"FrankaPickOmniCamConfig_{house.name}.tar.zst")
            member.size = len(content := zstandard.compress(inner.getvalue()))
            shard.addfile(member, io.BytesIO(content))
    return path
