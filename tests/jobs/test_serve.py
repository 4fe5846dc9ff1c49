import contextlib
import dataclasses
import http.client
import socket
import threading
from concurrent import futures

import numpy as np
import pytest
import websockets
from support.serving import FR3, FRAME, HOME, Caller, drifter, drifting, encode, molmospaces_request, openpi_request

import mbjax
from mbjax.core.embodiment import Camera
from mbjax.core.sight import SightConfig
from mbjax.wire.molmospaces import MolmoSpaces

OUTSIDE, JOINTS = "observation/exterior_image_1_left", "observation/joint_position"


@pytest.fixture
def start():
    with contextlib.ExitStack() as servers:
        yield lambda policy=None, **options: servers.enter_context(
            mbjax.serve(policy or drifter(), mbjax.ServeConfig(port=0, **options))
        )


def health(server):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=10)
    connection.request("GET", "/healthz")
    response = connection.getresponse()
    return response.status, response.read()


def spying(seen, **options):
    return drifter(lambda observation, seed: seen.append(observation) or drifting(observation, seed), **options)


class Gate:
    """A policy that stops at the instruction "slow" until it is let through."""

    def __init__(self):
        self.entered, self.open, self.batches = threading.Event(), threading.Event(), []

    def __call__(self, observation, seed):
        self.batches.append(observation.instruction)
        if "slow" in observation.instruction:
            self.entered.set()
            assert self.open.wait(30)
        if "crash" in observation.instruction:
            raise RuntimeError("a secret path")
        return drifting(observation, seed)


def test_openpi_gets_whole_chunks_with_grippers_from_0_to_1(start):
    server = start(spying(seen := []))
    ask = Caller(server)
    first, second = ask(openpi_request()), ask(openpi_request(**{"observation/gripper_position": 1.0}))
    assert (server.address, ask.metadata["action_space"]) == (f"ws://127.0.0.1:{server.port}", "joint_position")
    np.testing.assert_allclose(first["actions"][:, [0, 7]], np.c_[0.01 * np.arange(1, 17), np.ones(16)], atol=1e-6)
    np.testing.assert_allclose([item.state[0, 7] for item in seen[-2:]], [0.003, 0.824033])
    assert {"infer_ms", "prev_total_ms"} <= set(second["server_timing"])
    assert health(server) == (200, b"OK\n")


@pytest.mark.parametrize("mode", ["absolute", "delta"])
def test_molmospaces_gets_one_filtered_position_a_step_from_a_kept_chunk(start, mode):
    def sample(observation, seed):
        return drifting(observation._replace(state=observation.state * (mode == "absolute")), seed)

    ask = Caller(start(drifter(sample, action_mode=mode), protocol="molmospaces"))
    replies = [ask(molmospaces_request()) for _ in range(6)]
    np.testing.assert_allclose([reply["arm"][0] for reply in replies], [0.01, 0.02, 0.03, 0.04, 0.01, 0.02])
    np.testing.assert_allclose(replies[0]["arm"][1:], HOME[1:])
    assert replies[0]["gripper"].tolist() == [255]
    assert "model_name" in ask.metadata
    pushed = ask(molmospaces_request(HOME + np.eye(7)[0]))["arm"][0]
    assert pushed == pytest.approx(0.8 if mode == "absolute" else 1.03)


def test_openpis_own_droid_script_is_refused_before_it_can_move_the_arm(start):
    padded = np.zeros((224, 224, 3), np.uint8)
    padded[49:175] = 200
    script = openpi_request(action_space=None, **{OUTSIDE: padded})
    ask = Caller(start())
    assert "joint velocities" in ask(script)
    assert "expects 'joint_velocity'" in ask(script | {"action_space": "joint_velocity"})
    assert "'joint_delta'" in Caller(start(drifter(action_mode="delta")))(openpi_request())
    Caller(start(spying(seen := []), assume_actions="joint_position"))(script)
    np.testing.assert_array_equal(seen[-1].images["outside"], np.full((1, 352, 624, 3), 200))
    with pytest.raises(mbjax.InputError, match="this policy's are 'joint_position'"):
        start(assume_actions="joint_velocity")


BAD = [
    (b"\xc1", "msgpack"),
    (b"\x01", "a map"),
    ("hello", "binary"),
    (openpi_request(**{OUTSIDE: None, "side": FRAME}), f"lacks '{OUTSIDE}'.*'side'"),
    (openpi_request(**{OUTSIDE: FRAME.astype("f4")}), "uint8"),
    (openpi_request(**{OUTSIDE: FRAME.transpose(2, 0, 1)}), r"\(3, 352, 624\)"),
    (openpi_request(**{OUTSIDE: np.ones((224, 224, 3), np.uint8)}), "Crop"),
    (openpi_request(**{JOINTS: np.zeros(6)}), r"\(7,\), not \(6,\)"),
    (openpi_request(**{JOINTS: [[1], [2, 3]]}), "numbers"),
    (openpi_request(**{JOINTS: np.full(7, np.nan)}), "NaN"),
    (openpi_request(**{"observation/gripper_position": 255}), "from 0, open, to 1"),
    (openpi_request(prompt=3), "text"),
    (openpi_request(step=-1), "whole number"),
    (openpi_request(prompt="crash"), "^The policy failed on this request. The server's log says why.$"),
]


def test_a_bad_request_gets_its_cause_as_text_and_changes_nothing(start):
    server = start(drifter(Gate()))
    ask, alone = Caller(server), Caller(server)
    for request, cause in BAD:
        with pytest.raises(ValueError, match=cause):
            raise ValueError(ask(request))
        np.testing.assert_array_equal(ask(openpi_request())["actions"], alone(openpi_request())["actions"])


def test_a_policy_that_gives_nan_sends_nothing(start):
    assert "NaN" in Caller(start(drifter(lambda *_, seed: np.full((len(seed), 4, 8), np.nan))))(openpi_request())


def test_oversized_and_abandoned_requests_harm_nobody_else(start):
    server = start(drifter(gate := Gate()), max_request_mb=2)
    bystander, greedy, hasty, stalled = (Caller(server) for _ in range(4))
    with pytest.raises(websockets.ConnectionClosed, match="1009"):
        greedy(bytes(2_000_001))
    stalled.socket.socket.sendall(b"\x82\xfe\xff\xff" + bytes(100))  # The start of a message that never ends.
    hasty.send(openpi_request(prompt="slow"))
    assert gate.entered.wait(30)
    hasty.socket.socket.shutdown(socket.SHUT_RDWR)
    gate.open.set()
    assert bystander(openpi_request())["actions"].shape == (16, 8)


def test_a_slow_query_blocks_no_ping_or_connection_and_those_that_wait_share_a_batch(start, monkeypatch):
    policy, queued = drifter(gate := Gate()), threading.Semaphore(0)
    server = start(policy)
    first = Caller(server)
    first.send(openpi_request(prompt="slow"))
    assert gate.entered.wait(30)
    assert first.socket.ping().wait(10)
    assert health(server)[0] == 200
    submit = futures.ThreadPoolExecutor.submit
    monkeypatch.setattr(futures.ThreadPoolExecutor, "submit", lambda *call: (submit(*call), queued.release()))
    others = [Caller(server) for _ in range(4)]
    for number, other in enumerate(others):
        other.send(openpi_request(prompt="crash" if number == 3 else f"client {number}", seed=number))
        assert queued.acquire(timeout=30)
    gate.open.set()
    assert [other.receive()["actions"][0, 2] for other in others[:3]] == pytest.approx([0, 0.001, 0.002])
    assert "failed" in others[3].receive()
    assert ["client 0", "client 1", "client 2", "crash"] in gate.batches


def test_a_request_that_must_be_compiled_holds_nobody_up(start):
    server = start(drifter(gate := Gate(), sight=SightConfig(optional_cameras=("outside",))))
    (unusual := Caller(server)).send(openpi_request(prompt="slow", **{OUTSIDE: None}))
    assert gate.entered.wait(30)
    assert "actions" in Caller(server)(openpi_request())
    gate.open.set()
    assert "actions" in unusual.receive()


def test_connections_are_refused_until_the_policy_is_warm():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port, sizes = probe.getsockname()[1], []

    def sample(observation, seed):
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.1", port))
        sizes.append(len(seed))
        return drifting(observation, seed)

    with mbjax.serve(drifter(sample), mbjax.ServeConfig(port=port, max_batch=6)):
        assert sizes == [1, 2, 4, 6]
        with pytest.raises(mbjax.InputError, match="already in use"):
            mbjax.serve(drifter(), mbjax.ServeConfig(port=port))


@pytest.mark.parametrize("protocol", ["openpi", "molmospaces"])
def test_each_connection_has_its_own_frames_and_a_reset_forgets_them(start, protocol):
    def sample(observation, seed):
        chunks = drifting(observation, seed)
        chunks[..., 4] = sum(past["wrist"][:, :1, 0, 0] for past in observation.past) / 1000
        return chunks

    server = start(drifter(sample, sight=SightConfig(frames=2, frame_gap=4)), protocol=protocol)

    def remembered(ask, shade, step):
        if protocol == "openpi":
            return ask(openpi_request(step=step, **{"observation/wrist_image_left": FRAME + shade}))["actions"][0, 4]
        requests = [molmospaces_request(wrist_camera=FRAME + shade, reset=step + i == 0) for i in range(4)]
        return [ask(request) for request in requests][-1]["arm"][4]

    a, b = Caller(server), Caller(server)
    turns = [(a, 10, 0), (b, 20, 0), (a, 11, 4), (b, 21, 4), (a, 12, 8), (a, 30, 0), (a, 31, 4), (b, 22, 8)]
    assert [round(1000 * remembered(*turn)) for turn in turns] == [0, 0, 10, 20, 11, 0, 30, 21]
    if protocol == "openpi":
        assert "needs 'step'" in a(openpi_request())


def test_a_hundred_clients_each_get_their_own_answer_and_one_too_many_is_told(start):
    tiny = dataclasses.replace(FR3, cameras=(Camera(name="wrist", width=8, height=8),))
    server = start(drifter(embodiment=tiny), max_clients=100)
    callers = [Caller(server) for _ in range(100)]
    for number, caller in enumerate(callers):
        caller.send(openpi_request(seed=number, **{OUTSIDE: None, "observation/wrist_image_left": FRAME[:8, :8]}))
    assert [round(1000 * caller.receive()["actions"][0, 2]) for caller in callers] == list(range(100))
    with pytest.raises(websockets.InvalidStatus, match="503"):
        Caller(server)


def test_a_key_and_a_web_page_are_checked_before_anything_is_said(start):
    server = start(api_key="sesame")
    for headers in ({}, {"Authorization": "Api-Key sesam"}):
        with pytest.raises(websockets.InvalidStatus, match="401"):
            Caller(server, additional_headers=headers)
    assert "actions" in Caller(server, additional_headers={"Authorization": "Api-Key sesame"})(openpi_request())
    assert health(server)[0] == 200
    assert "sesame" not in repr(server.config)
    with pytest.raises(websockets.InvalidStatus, match="403"):
        Caller(start(), origin="http://page.invalid")


def test_the_rby1_has_molmobots_move_groups_fisheye_and_point_prompt(start, door_simulator):
    robot, seen = door_simulator.embodiment, []

    def sample(observation, seed):
        seen.append(observation)
        return np.tile(np.r_[np.arange(1, 11) / 1000, 100, np.zeros(7), -100, 0.1], (len(seed), 4, 1))

    server = start(drifter(sample, robot, sight=SightConfig(point_camera="head")), protocol="molmospaces")
    joints = {"base": [1, 2, 3], "left_arm": [4] * 7, "left_gripper": [-0.05, 0.05], "right_arm": [5] * 7}
    joints |= {"right_gripper": [0, 0], "torso": [9, 0.1, -0.2, 0.3, 9, 9]}
    picture = np.random.default_rng(0).integers(256, size=(48, 64, 3), dtype=np.uint8)
    points = {"door_handle": {"head_camera": {"points": np.float32([[0.5, 0.5], [np.nan] * 2]), "num_points": [1]}}}
    request = dict.fromkeys(("head_camera", "wrist_camera_l", "wrist_camera_r"), picture)
    reply = Caller(server)(request | {"qpos": joints, "task": "Push the door open", "object_image_points": points})
    np.testing.assert_allclose(seen[-1].state[0], [1, 2, 3, *[4] * 7, -0.05, *[5] * 7, 0, 0.1, -0.2, 0.3])
    np.testing.assert_array_equal(seen[-1].images["head"][0], robot.cameras[1].lens.warp(picture))
    assert seen[-1].instruction == ['Push the door open <points coords="1 1 500 500">door handle</points>']
    np.testing.assert_allclose(np.r_[reply["base"], reply["left_arm"]], np.arange(1, 11) / 1000)
    assert [reply[group][0] for group in ("left_gripper", "right_gripper", "torso")] == pytest.approx([100, -100, 0.1])
    again = MolmoSpaces(robot).write_request(mbjax.Observation({}, seen[-1].state[0], ""))["qpos"]
    np.testing.assert_allclose(again["torso"], [0, 0.1, -0.2, 0.3, 0, 0])


def test_a_served_export_gives_what_it_gives_in_process(start, policy, observation):
    ask, gripper = Caller(start(policy, max_batch=1)), (observation.state[7] - 0.003) / 0.821033
    request = {OUTSIDE: observation.images["outside"], "observation/wrist_image_left": observation.images["wrist"]}
    request |= {JOINTS: observation.state[:7], "observation/gripper_position": float(gripper)}
    assert "1 to 256 words" in ask(openpi_request(prompt="", **request))
    served = ask(encode(openpi_request(prompt=observation.instruction, seed=5, **request), "molmospaces"))["actions"]
    np.testing.assert_allclose(served[:2] * ([1] * 7 + [255]), policy.sample(observation, 5)[:2], atol=1e-4)
