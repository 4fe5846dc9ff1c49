"""Videos, plots and contact sheets."""

import fractions
import io
import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from jaxtyping import UInt8
from PIL import Image

from mbjax.core.embodiment import Embodiment
from mbjax.core.episode import Episode

Frame = UInt8[np.ndarray, "height width 3"]
MIN_VIDEO_HEIGHT, MAX_SHEET_FRAME_WIDTH = 240, 320


def encode_video(frames: Iterable[Frame], period_s: float) -> bytes:
    """H.264 that browsers play. Small frames are enlarged, with their pixels left sharp."""
    import av

    frames, buffer = iter(frames), io.BytesIO()
    first = next(frames)
    zoom = -(-MIN_VIDEO_HEIGHT // len(first))
    with av.open(buffer, "w", format="mp4") as container:
        rate = fractions.Fraction(1 / period_s).limit_denominator(1000)
        height, width = (side * zoom // 2 * 2 for side in first.shape[:2])  # The codec needs even sides.
        stream = container.add_stream("libx264", rate, {"preset": "veryfast"}, width=width, height=height)
        for frame in itertools.chain([first], frames):
            large = frame.repeat(zoom, 0).repeat(zoom, 1)[:height, :width]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(large, "rgb24")))
        container.mux(stream.encode())
    return buffer.getvalue()


def plot_loss(log: Sequence[dict[str, float]]) -> bytes:
    """The loss curve as SVG."""
    figure = _figure(8, 3)
    axes = figure.add_subplot(xlabel="step", ylabel="training loss", yscale="log")
    axes.plot([row["step"] for row in log], [row["loss"] for row in log], marker="." if len(log) < 20 else "")
    axes.grid(alpha=0.3, which="both")
    axes.spines[["top", "right"]].set_visible(False)
    return svg(figure)


def plot_actions(embodiment: Embodiment, episodes: Sequence[Episode]) -> bytes:
    """Each value of the action against time, with a line for each episode."""
    figure, panels = action_panels(embodiment)
    for episode in episodes:
        for axes, values in zip(panels, episode.steps["action"].T, strict=True):
            axes.plot(embodiment.period_s * np.arange(len(episode)), values, linewidth=1)
    return svg(figure)


def action_panels(embodiment: Embodiment) -> tuple[Any, list[Any]]:
    """A figure, and its empty plot against time for each value of the action."""
    rows = -(-len(embodiment.action) // 4)
    figure = _figure(10, 1.9 * rows)
    for column, item in enumerate(embodiment.action):
        axes = figure.add_subplot(rows, 4, column + 1, xlabel="s")
        axes.set_title(f"{item.name} ({item.unit})", fontsize=10, parse_math=False)
        axes.spines[["top", "right"]].set_visible(False)
    return figure, figure.axes


def contact_sheet(frames: Sequence[Frame], columns: int) -> UInt8[np.ndarray, "_height _width 3"]:
    """The number of frames must be a multiple of `columns`. Large ones are shrunk."""
    frames = [
        np.asarray(Image.fromarray(frame).reduce(-(-frame.shape[1] // MAX_SHEET_FRAME_WIDTH))) for frame in frames
    ]
    framed = np.pad(frames, ((0, 0), (1, 1), (1, 1), (0, 0)), constant_values=255)
    return np.vstack([np.hstack(row) for row in framed.reshape(-1, columns, *framed.shape[1:])])


def _figure(width_in: float, height_in: float) -> Any:
    from matplotlib.figure import Figure

    return Figure(figsize=(width_in, height_in), layout="constrained")


def svg(figure: Any) -> bytes:
    figure.savefig(buffer := io.BytesIO(), format="svg")
    return buffer.getvalue()
