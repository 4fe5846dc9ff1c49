"""From a source's videos and images to JPEGs."""

import io
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import IO

import av
import numpy as np
import simplejpeg
from av.video.reformatter import VideoReformatter
from jaxtyping import Float
from PIL import Image

from mbjax.core.images import JpegConfig, decode_jpeg, encode_jpeg, stretched
from mbjax.data.formats.takes import Picture, Steps

Size = tuple[int, int]  # Width and height.
MAX_LAG = 0.4  # In periods, between a step's time and its frame's.
BLANK_SPREAD = 4  # Of 255. Compression leaves this much in a flat color.


def frames_at(file: str, times_s: Float[np.ndarray, " step"], period_s: float) -> Iterator[av.VideoFrame]:
    """The frame at each time. A neighbor never stands in for a missing one."""
    with av.open(file) as video:
        stream, lag_s = video.streams.video[0], MAX_LAG * period_s
        stream.codec_context.thread_count = 1  # Episodes are decoded side by side.
        video.seek(int(times_s[0] * av.time_base))
        frames = video.decode(stream)
        for time_s in times_s.tolist():
            frame = next((frame for frame in frames if frame.time > time_s - lag_s), None)
            if frame is None or frame.time > time_s + lag_s:
                raise ValueError(f"it has no frame at {time_s:.3f} s")
            yield frame


def frames_numbered(file: str | IO[bytes], steps: Steps, count: int) -> Iterator[av.VideoFrame]:
    """From a video that must have `count` frames, whatever their times."""
    with av.open(file, "r") as video:
        stream, wanted, found = video.streams.video[0], set(steps.tolist()), 0
        stream.codec_context.thread_count = 1
        for found, frame in enumerate(video.decode(stream), 1):
            if found - 1 in wanted:
                yield frame
        if found != count:
            raise ValueError(f"it has {found} frames for {count} rows")


def size_of(picture: Picture) -> Size:
    if isinstance(picture, av.VideoFrame):
        return picture.width, picture.height
    return _image(picture).size


def to_jpegs(pictures: Iterable[Picture], size: Size, config: JpegConfig) -> list[bytes]:
    """A JPEG of the right size is kept as it is, and loses nothing. Other sizes are stretched."""
    reformatter = VideoReformatter()

    def to_jpeg(picture: Picture) -> bytes:
        if isinstance(picture, av.VideoFrame):
            return encode_jpeg(reformatter.reformat(picture, *size, format="rgb24", threads=1).to_ndarray(), config)
        if isinstance(picture, bytes) and simplejpeg.is_jpeg(picture):  # Which also looks for its end.
            height, width, *_ = simplejpeg.decode_jpeg_header(picture)
            if (width, height) == size:
                return picture
        return encode_jpeg(stretched(np.asarray(_image(picture).convert("RGB")), size), config)

    return list(map(to_jpeg, pictures))


def is_blank(jpegs: Sequence[bytes]) -> bool:
    """Whether every frame has the same flat color."""
    color = decode_jpeg(jpegs[0])[0, 0].astype(np.int16)
    distinct = (jpeg for jpeg, _ in itertools.groupby(jpegs))
    return all(np.abs(decode_jpeg(jpeg)[::4, ::4] - color).max() <= BLANK_SPREAD for jpeg in distinct)


def _image(picture: bytes | np.ndarray) -> Image.Image:
    return Image.open(io.BytesIO(picture)) if isinstance(picture, bytes) else Image.fromarray(picture)
