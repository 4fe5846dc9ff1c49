"""Runs in the peer's environment: one query by each stock library, with its reply saved."""

import sys

import msgpack_numpy
import numpy as np
from openpi_client import action_chunk_broker, image_tools, websocket_client_policy
from websockets.sync.client import connect

openpi, molmospaces, inputs, outputs = sys.argv[1:]
given = np.load(inputs)
outside, wrist, state, text = given["outside"], given["wrist"], given["state"], str(given["text"])

client = websocket_client_policy.WebsocketClientPolicy(openpi, api_key="sesame")
request = {
    "observation/exterior_image_1_left": outside,
    "observation/wrist_image_left": wrist,
    "observation/joint_position": state[:7],
    "observation/gripper_position": np.float32((state[7] - 0.003) / 0.821033),
    "prompt": text,
}
padded = {key: image_tools.resize_with_pad(value, 224, 224) for key, value in request.items() if "image" in key}
meaning = {"action_space": client.get_server_metadata()["action_space"]}
errors = []
for bad in (request | padded, request | meaning | {"observation/joint_position": state}):
    try:
        client.infer(bad)
    except RuntimeError as error:
        errors.append(str(error))
broker = action_chunk_broker.ActionChunkBroker(client, action_horizon=4)
chunk = [broker.infer(request | meaning)["actions"] for _ in range(4)]
from_padded = client.infer(request | padded | meaning | {"reset": True})["actions"][:4]

with connect(molmospaces, compression=None, max_size=None) as connection:
    assert "model_name" in msgpack_numpy.unpackb(connection.recv())
    joints = {"arm": state[:7], "gripper": state[[7, 7]]}
    connection.send(msgpack_numpy.packb({"anything": np.array([{}], object)}))
    errors.append(connection.recv())
    connection.send(msgpack_numpy.packb({"exo_camera_1": outside, "wrist_camera": wrist, "qpos": joints, "task": text}))
    step = msgpack_numpy.unpackb(connection.recv())

np.savez(
    outputs,
    chunk=chunk,
    from_padded=from_padded,
    step=np.r_[step["arm"], step["gripper"]],
    errors=errors,
    padded=list(padded.values()),
)
