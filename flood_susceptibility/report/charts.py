"""Line charts, drawn without pyplot, which is not safe outside the main thread."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import MaxNLocator, NullLocator, StrMethodFormatter
from numpy.typing import NDArray

from ..metrics.classification import Reliability
from ..metrics.ranking import ScoreHistogram
from .document import Figure, Figures
from .images import REFERENCE_ID, Image, can_draw_text

if TYPE_CHECKING:  # evaluating a map must not need scikit-learn
    from ..training.learning_curves import CurvePoint

# The Okabe-Ito palette, which is colour-blind safe.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#888888")
_LINE_STYLES = ("-", "--", "-.", ":")
_REFERENCE_STYLE: dict[str, Any] = {
    "color": "#999999",
    "linewidth": 0.7,
    "linestyle": ":",
    "gid": REFERENCE_ID,
}


def _create_chart(
    x_label: str, y_label: str, size: tuple[float, float] = (3.1, 3.0)
) -> tuple[Canvas, Axes]:
    canvas = Canvas(size, layout="constrained")
    axes = canvas.subplots()
    axes.set_xlabel(x_label, fontsize=9)
    axes.set_ylabel(y_label, fontsize=9)
    axes.tick_params(labelsize=8)
    axes.spines[["top", "right"]].set_visible(False)
    return canvas, axes


def _get_style(index: int) -> dict[str, Any]:
    return {"color": _COLOURS[index % 8], "linestyle": _LINE_STYLES[index % 4], "linewidth": 1.4}


def plot_score_curves(results: Mapping[str, tuple[ScoreHistogram, Reliability | None]]) -> Figures:
    roc = _create_chart("False-positive rate", "Recall")
    precision = _create_chart("Recall", "Precision")
    calibration = _create_chart("Mapped value", "Share that is flooded")
    for index, (name, (histogram, reliability)) in enumerate(results.items()):
        path = histogram.recall + histogram.false_positive_rate
        rows = np.searchsorted(path, np.linspace(0, path[-1], 300))
        rows = np.unique(rows.clip(0, len(path) - 1))
        recall, style = histogram.recall[rows], _get_style(index) | {"label": name}
        rates = np.append(0, histogram.false_positive_rate[rows])
        roc[1].plot(
            rates, np.append(0, recall), **style | {"label": f"{name} (AUC {histogram.auc:.3f})"}
        )
        precision[1].plot(recall[recall > 0], histogram.precision[rows][recall > 0], **style)
        if reliability is not None:
            bins = reliability.weight > reliability.weight.sum() / 1000
            means = np.array([reliability.predicted, reliability.flooded])[:, bins]
            calibration[1].plot(*means / reliability.weight[bins], marker=".", **style)
    precision[1].axhline(histogram.precision[-1], **_REFERENCE_STYLE)
    roc[1].legend(fontsize=6.5, frameon=False, loc="lower right")
    captions = (
        "ROC curve. The nearer the top left corner, the better; the dotted line is guessing.",
        "Precision against recall. The dotted line is the flooded share.",
        "Reliability. On the dotted line, a value of 0.3 means that 30% of such places flood.",
    )
    charts = [roc, precision, calibration][: 3 if calibration[1].lines else 2]
    for _, axes in charts:
        axes.set(xlim=(0, 1.01), ylim=(0, 1.01))
        if axes is not precision[1]:
            axes.plot([0, 1], [0, 1], **_REFERENCE_STYLE)
    names = "roc", "precision recall", "reliability"
    images = [Image(name, canvas) for name, (canvas, _) in zip(names, charts, strict=False)]
    return Figures([Figure(*pair) for pair in zip(images, captions, strict=False)], 3)


def plot_partial_dependence(
    name: str, values: NDArray, probability: NDArray, y_max: float
) -> Image:
    canvas, axes = _create_chart("", "Mean value", (2.3, 1.6))
    axes.plot(values, probability, marker=".", markersize=3, **_get_style(0))
    axes.set_ylim(0, y_max)
    _scale_feature_axis(axes, values)
    return Image(f"response {name}", canvas, file_x_label=name)


def plot_shap_dependence(name: str, values: NDArray, shap: NDArray) -> Image:
    canvas, axes = _create_chart("", "SHAP value", (2.3, 1.7))
    axes.scatter(values, shap, 5, _COLOURS[0], alpha=0.6, linewidths=0)
    axes.axhline(0, **_REFERENCE_STYLE)
    _scale_feature_axis(axes, np.sort(values))
    return Image(f"shap {name}", canvas, "png", file_x_label=name)


def plot_shap_summary(names: Sequence[str], shap: NDArray, ranks: NDArray) -> Image:
    """Plot a row of dots for each column of `shap`, coloured by `ranks`; NaN ranks are grey."""
    canvas, axes = _create_chart("SHAP value (log-odds)", "", (7, 1 + 0.28 * len(names)))
    heights = np.arange(len(names)) + np.random.default_rng(0).uniform(-0.3, 0.3, shap.shape)
    colours = colormaps["viridis"].with_extremes(bad="#888888")
    style: dict[str, Any] = {"cmap": colours, "vmin": 0, "vmax": 1, "plotnonfinite": True}
    dots = axes.scatter(shap.ravel(), heights.ravel(), 5, ranks.ravel(), linewidths=0, **style)
    axes.axvline(0, **_REFERENCE_STYLE)
    _label_rows(axes, names)
    bar = canvas.colorbar(dots, ax=axes, aspect=30)
    bar.set_ticks([0, 1], labels=["Low value", "High value"], fontsize=8)
    features = np.tile(np.array(names, object), len(shap))
    columns = {"feature": features, "value_rank": ranks.ravel(), "shap": shap.ravel()}
    return Image("shap summary", canvas, "png", columns)


def plot_bars(
    name: str,
    labels: list[str],
    values: list[float],
    x_label: str,
    width: float,
    reference: float = 0,
) -> Image:
    canvas, axes = _create_chart(x_label, "", (width, 0.8 + 0.2 * len(labels)))
    axes.barh(range(len(labels)), values, color=_COLOURS[0])
    axes.axvline(reference, **_REFERENCE_STYLE)
    _label_rows(axes, labels)
    return Image(name, canvas, "svg", {"name": np.array(labels, object), x_label: np.array(values)})


def _label_rows(axes: Axes, names: Sequence[str]) -> None:
    # Users' names are plain text, in which Matplotlib would read "$" as the start of a formula.
    labels = [name if len(name) <= 24 else f"{name[:23]}…" for name in names]
    labels = [text if can_draw_text(text) else f"No. {i}" for i, text in enumerate(labels, start=1)]
    axes.set_yticks(range(len(names)), labels, parse_math=False)
    axes.set_ylim(len(names) - 0.5, -0.5)


def _scale_feature_axis(axes: Axes, values: NDArray) -> None:
    """Make the axis logarithmic if the ascending `values` have a long tail."""
    axes.xaxis.set_major_locator(MaxNLocator(4))
    median = np.median(np.abs(values))
    if values[0] >= 0 and values[-1] > 12 * median > 0:
        axes.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(median)))
        axes.set_xlim(left=0)
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))


def plot_loss_exceedance(
    probabilities: NDArray, losses: NDArray, no_loss_probability: float
) -> Image:
    """Plot `losses` over descending `probabilities`, on an axis that spreads the rare ones."""
    canvas, axes = _create_chart("Annual probability of this loss or more", "Loss", (7, 3.2))
    knots = np.array([probabilities[-1] / 2, *probabilities[::-1], no_loss_probability])
    x = np.union1d(np.geomspace(knots[0], knots[-1], 300), knots)
    y, style = np.interp(x, knots, [losses[-1], *losses[::-1], 0]), _get_style(0)
    is_mapped = (x >= knots[1]) & (x <= knots[-2])
    axes.plot(x, y, **style | {"linestyle": "--"})
    axes.plot(x[is_mapped], y[is_mapped], **style)
    axes.plot(probabilities, losses, "o", color=style["color"])
    axes.set(xscale="log", xlim=knots[[0, -1]], ylim=(0, 1.08 * losses.max() or 1))
    axes.set_xticks(knots[1:], [f"{100 * probability:.3g}%" for probability in knots[1:]])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.12g}"))
    columns = {"annual_probability": knots[1:], "loss": np.append(losses[::-1], 0)}
    return Image("loss exceedance", canvas, "svg", columns)


def plot_learning_curves(points: list[CurvePoint], difference: bool = False) -> Image:
    y_label = f"AUC minus that of {points[0].method}" if difference else "AUC on separate ground"
    canvas, axes = _create_chart("Labels", y_label, (4.6, 3.3))
    draw_learning_curves(axes, points, difference)
    return Image("learning curves" + " difference" * difference, canvas)


def draw_learning_curves(axes: Axes, points: list[CurvePoint], difference: bool = False) -> None:
    """Draw the mean AUC and its interval, or the paired `difference` from the first method."""
    for index, name in enumerate(dict.fromkeys(point.method for point in points)):
        curve = [point for point in points if point.method == name]
        counts = [point.label_count for point in curve]
        mean, low, high = np.array([p.difference if difference else p.auc for p in curve]).T
        style = _get_style(index)
        axes.plot(counts, mean, marker=".", label=name, **style)
        axes.fill_between(counts, low, high, color=style["color"], alpha=0.12, linewidth=0)
    axes.set_xscale("log")
    axes.set_xticks(counts, [f"{count:,}" for count in counts])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.legend(fontsize=7, frameon=False)
