"""How a simulated arm follows a logged one, before and after its gains are fitted."""

import io

import numpy as np
from jaxtyping import Float, Shaped

SHOWN_S = 12
STAGES = {"before": "#d95f02", "after": "#1f77b4"}


def plot_tracking(
    names: Shaped[np.ndarray, "arm dof"],
    time_s: Float[np.ndarray, " row"],
    targets: Float[np.ndarray, "row arm dof"],
    measured: Float[np.ndarray, "row arm dof"],
    simulated: Float[np.ndarray, "stage row arm dof"],
    tool_error_m: Float[np.ndarray, "stage row arm"],
) -> bytes:
    """A PNG with a column for each arm: its tool's error, and under that each of its joints."""
    from matplotlib.figure import Figure

    (arms, dof), rows = names.shape, time_s <= time_s[0] + SHOWN_S
    figure, time_s = Figure(figsize=(5 + 4 * arms, 1.5 * (dof + 1)), layout="constrained"), time_s[rows]
    for arm, (top, *below) in enumerate(figure.subplots(dof + 1, arms, sharex=True, squeeze=False).T):
        top.set_title("Tool position error (mm)", fontsize=10)
        for stage, color in enumerate(STAGES.values()):
            top.plot(time_s, 1000 * tool_error_m[stage, rows, arm], color=color)
        top.set_ylim(bottom=0)
        for joint, axes in enumerate(below):
            axes.set_title(f"{names[arm, joint]} (rad)", fontsize=10, parse_math=False)
            axes.step(time_s, targets[rows, arm, joint], where="post", color="0.75", linewidth=0.8, label="command")
            axes.plot(time_s, measured[rows, arm, joint], ".", color="black", markersize=3, label="log")
            for stage, (label, color) in enumerate(STAGES.items()):
                axes.plot(time_s, simulated[stage, rows, arm, joint], color=color, linewidth=1, label=label)
        below[-1].set_xlabel("s, in a motion that was held out of the fit")
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*figure.axes[-1].get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False)
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=100)
    return buffer.getvalue()
