"""Line charts, as images that a page can hold inline."""

import base64
import io
from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure


def line_chart(
    lines: Mapping[str, Mapping[str, float]], x_label: str, chosen: float | None = None
) -> str:
    """An SVG data URI, with a rule at the `chosen` x. Each line maps x, written out, to y."""
    figure = Figure(figsize=(3.6, 2.7), layout="constrained")
    axes = figure.subplots()
    for label, points in lines.items():
        axes.plot(list(map(float, points)), list(points.values()), marker=".", label=label)
    if chosen is not None:
        axes.axvline(chosen, color="grey", linestyle=":", label="chosen")
    axes.set_xlabel(x_label)
    axes.locator_params(axis="x", integer=x_label == "epoch")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(frameon=False, fontsize="small", loc="outside upper center", ncols=3)
    image = io.BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"


def loss_chart(curve: Sequence[Mapping[str, float]], best_epoch: int) -> str:
    lines = {
        label: {str(epoch): point[name] for epoch, point in enumerate(curve) if name in point}
        for label, name in (("training", "train_loss"), ("validation", "valid_loss"))
    }
    return line_chart({label: line for label, line in lines.items() if line}, "epoch", best_epoch)
