import pathlib
import pickle

import msgpack
import numpy as np
import pytest
from support.serving import decode, encode, openpi_request

from mbjax import InputError
from mbjax.wire.messages import pack, unpack


@pytest.mark.parametrize("protocol", ["openpi", "molmospaces"])
def test_arrays_cross_in_each_protocols_own_encoding(protocol):
    arrays = {"strided": np.arange(24, dtype=">f8").reshape(2, 3, 4)[:, ::-1], "flags": np.ones(2, bool)}
    np.testing.assert_equal(decode(pack(arrays, protocol), protocol), arrays)
    np.testing.assert_equal(unpack(encode(arrays, protocol)), arrays)


def test_scalars_are_read_in_both_encodings():
    theirs = {"a": {b"__npgeneric__": True, b"data": 0.5, b"dtype": "<f4"}}
    theirs["b"] = {b"nd": False, b"type": "<f4", b"data": np.float32(0.25).tobytes()}
    assert unpack(msgpack.packb(theirs)) == {"a": 0.5, "b": 0.25}


@pytest.mark.parametrize(("kind", "dtype"), [(b"O", [["", "|O"]]), (b"O", "<f4"), (b"", "|O"), (b"V", "|V8")])
def test_a_pickle_is_never_loaded(tmp_path, kind, dtype):
    class Trap:
        def __reduce__(self):
            return pathlib.Path.touch, (tmp_path / "ran",)

    array = {b"nd": True, b"type": dtype, b"kind": kind, b"shape": [1], b"data": pickle.dumps(Trap())}
    with pytest.raises(InputError, match="plain numbers"):
        unpack(msgpack.packb({"image": array}))
    assert not (tmp_path / "ran").exists()


def test_pictures_as_lists_are_refused_with_advice():
    with pytest.raises(InputError, match="as arrays"):
        unpack(msgpack.packb({"image": np.zeros((200, 200, 3), int).tolist()}))


def test_damage_anywhere_gives_a_message_or_an_input_error():
    small = np.zeros((2, 2, 3), np.uint8)
    whole = encode({key: small if "image" in key else value for key, value in openpi_request().items()}, "openpi")
    rng, refused = np.random.default_rng(0), 0
    for _ in range(3000):
        damaged = np.frombuffer(whole, np.uint8).copy()
        damaged[rng.integers(len(whole), size=2)] = rng.integers(256, size=2)
        try:
            assert isinstance(unpack(damaged.tobytes()), dict)
        except InputError:
            refused += 1
    assert 1000 < refused < 3000
