"""Msgpack with arrays of plain numbers. Either protocol's encoding of them is read, and no pickle ever is."""

import functools
import re
from collections.abc import Callable
from typing import Any, Literal

import msgpack
import numpy as np

from mbjax.core.errors import InputError

ProtocolName = Literal["openpi", "molmospaces"]
Message = dict[str, Any]

# Arrays are bytes, and count as one value. These bound the time and memory that reading the rest can take.
MAX_VALUES, MAX_TEXT_BYTES = 100_000, 100_000
PLAIN_TYPE = re.compile(r"[<>|=][biufSU]\d{1,6}")


def pack(message: Message, protocol: ProtocolName) -> bytes:
    return msgpack.packb(message, default=functools.partial(_encode, protocol))


def unpack(packed: str | bytes) -> Message:
    """Its arrays are read-only."""
    if isinstance(packed, str):
        raise InputError("A message must be binary msgpack, not text.")
    values = 0

    def counting(convert: Callable[[Any], Any]) -> Callable[[Any], Any]:
        def hook(container: list | dict) -> Any:
            nonlocal values
            if (values := values + 1 + len(container)) > MAX_VALUES:
                raise InputError(f"A message may hold {MAX_VALUES:,} values. Send pictures as arrays, not as lists.")
            return convert(container)

        return hook

    limits = {"max_array_len": MAX_VALUES, "max_map_len": MAX_VALUES, "max_str_len": MAX_TEXT_BYTES}
    try:
        message = msgpack.unpackb(packed, object_hook=counting(_decode), list_hook=counting(list), **limits)
    except InputError:
        raise
    except (ValueError, TypeError, KeyError, OverflowError) as error:
        raise InputError(f"The message cannot be read as msgpack: {type(error).__name__} {error}"[:300]) from None
    if not isinstance(message, dict):
        raise InputError(f"A message must be a map, not {type(message).__name__}.")
    return message


def _encode(protocol: ProtocolName, value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    shared = {b"shape": value.shape, b"data": np.ascontiguousarray(value).data}
    if protocol == "openpi":
        return {b"__ndarray__": True, b"dtype": value.dtype.str, **shared}
    return {b"nd": True, b"type": value.dtype.str, b"kind": b"", **shared}


def _decode(fields: dict) -> Any:
    if b"__npgeneric__" in fields:
        return fields[b"data"]
    if b"__ndarray__" not in fields and b"nd" not in fields:
        return fields
    dtype = fields.get(b"dtype", fields.get(b"type"))
    if fields.get(b"kind") or not isinstance(dtype, str) or not PLAIN_TYPE.fullmatch(dtype):
        raise InputError("Arrays must hold plain numbers. Objects, which are pickles, and records are refused.")
    return np.frombuffer(fields[b"data"], dtype).reshape(fields.get(b"shape", ()))[()]
