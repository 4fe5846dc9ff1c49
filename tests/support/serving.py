"""Clients and servers written from the protocols' descriptions, which share no code with mbjax's."""

import contextlib
import threading

import msgpack
import numpy as np
import websockets
from websockets.sync.client import connect
from websockets.sync.server import serve

from mbjax.client import DroidArm
from support.policies import stand_in


class DroidEnv:
    """DROID's RobotEnv, with joints that reach each target at once."""

    action_space, gripper_action_space = "joint_position", "position"

    def __init__(self):
        self.joints, self.fingers, self.commands, self.resets = np.array([0, -0.6, 0, -2.5, 0, 1.9, 0]), 0.0, [], 0
        self.picture = np.zeros((72, 128, 4), np.uint8)
        self.picture[:36, :64, 2] = 255  # Red at the top left, in BGRA.

    def get_observation(self):
        images = {f"{serial}_{side}": self.picture for serial in ("11", "22") for side in ("left", "right")}
        return {
            "image": images,
            "robot_state": {"joint_positions": list(self.joints), "gripper_position": self.fingers},
        }

    def step(self, action):
        self.commands.append(action)
        self.joints, self.fingers = action[:7], action[7]

    def reset(self):
        self.joints, self.resets = self.reset_joints, self.resets + 1


def droid(env=None):
    return DroidArm(env or DroidEnv(), {"outside": "11", "wrist": "22"})


FR3 = droid().embodiment
HOME = np.float32([0, -0.7853, 0, -2.35619, 0, 1.57079, 0])
FRAME = np.zeros((352, 624, 3), np.uint8)


def drifting(observation, seed):
    """Chunks of 16 that move joint 1 by 0.01 a step, and close the gripper. Joint 3 shows the seed."""
    chunks = np.repeat(observation.state[:, None], 16, axis=1)
    chunks[..., 0] += 0.01 * np.arange(1, 17)
    chunks[..., 2], chunks[..., 7] = np.array(seed)[:, None] % 100 / 1000, 255
    return chunks


def drifter(sample=drifting, embodiment=FR3, **options):
    return stand_in(sample, embodiment, 4, **options)


def openpi_request(**changes):
    pictures = {"observation/exterior_image_1_left": FRAME, "observation/wrist_image_left": FRAME}
    state = {"observation/joint_position": HOME, "observation/gripper_position": np.zeros(1)}
    request = pictures | state | {"prompt": "pick up the mug", "action_space": "joint_position"} | changes
    return {key: value for key, value in request.items() if value is not None}


def molmospaces_request(arm=HOME, **changes):
    state = {"qpos": {"arm": arm, "gripper": np.array([0.003, 0.003])}}
    return {"exo_camera_1": FRAME, "wrist_camera": FRAME, "robot_state": state, "task": "pick up the mug"} | changes


def encode(message, protocol):
    def array(value):
        if protocol == "openpi":
            return {b"__ndarray__": True, b"data": value.tobytes(), b"dtype": value.dtype.str, b"shape": value.shape}
        return {b"nd": True, b"type": value.dtype.str, b"kind": b"", b"shape": value.shape, b"data": value.tobytes()}

    return msgpack.packb(message, default=array)


def decode(packed, protocol):
    mark, kind = (b"__ndarray__", b"dtype") if protocol == "openpi" else (b"nd", b"type")

    def array(fields):
        return np.ndarray(fields[b"shape"], fields[kind], fields[b"data"]) if mark in fields else fields

    return packed if isinstance(packed, str) else msgpack.unpackb(packed, object_hook=array)


class Caller:
    def __init__(self, server, **options):
        self.protocol = server.config.protocol
        self.socket = connect(server.address, compression=None, max_size=None, proxy=None, **options).__enter__()
        self.metadata = self.receive()

    def send(self, request):
        self.socket.send(encode(request, self.protocol) if isinstance(request, dict) else request)

    def receive(self):
        return decode(self.socket.recv(timeout=30), self.protocol)

    def __call__(self, request):
        self.send(request)
        return self.receive()


@contextlib.contextmanager
def foreign_server(protocol, new_episode):
    """As others' servers behave: no word on meanings, and after an error its text and a closed connection."""

    def converse(connection):
        answer = new_episode()
        with contextlib.suppress(websockets.ConnectionClosed):
            connection.send(encode({"model_name": "theirs"} if protocol == "molmospaces" else {}, protocol))
            for packed in connection:
                try:
                    reply = encode(answer(decode(packed, protocol)), protocol)
                except KeyError as error:
                    return connection.send(f"Traceback: {error!r}")
                connection.send(reply)

    with serve(converse, "127.0.0.1", 0, compression=None, max_size=None) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"ws://127.0.0.1:{server.socket.getsockname()[1]}"
