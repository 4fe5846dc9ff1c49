"""TFRecord files, for which TensorFlow Datasets needs TensorFlow. Each record lies between a length and checksums."""

import os
import pathlib
import struct
from collections.abc import Iterator

import google_crc32c

LENGTH, CHECKSUM = struct.Struct("<Q"), struct.Struct("<I")


def read_records(path: pathlib.Path) -> Iterator[bytes]:
    with open(path, "rb") as file:

        def checked(size: int) -> bytes:
            content, checksum = file.read(size), file.read(CHECKSUM.size)
            if checksum != _checksum(content):
                raise ValueError(f"the record before byte {file.tell():,} fails its checksum")
            return content

        while file.tell() < os.fstat(file.fileno()).st_size:
            yield checked(*LENGTH.unpack(checked(LENGTH.size)))


def framed(record: bytes) -> bytes:
    length = LENGTH.pack(len(record))
    return b"".join([length, _checksum(length), record, _checksum(record)])


def _checksum(content: bytes) -> bytes:
    """CRC-32C, rotated and shifted as the format asks."""
    value = google_crc32c.value(content)
    return CHECKSUM.pack(((value >> 15 | value << 17) + 0xA282EAD8) % 2**32)
