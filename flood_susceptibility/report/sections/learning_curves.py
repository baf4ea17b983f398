"""The summary, charts and table of the learning curve report."""

from ...training.learning_curves import CurvePoint, summarize_learning_curves
from ..charts import plot_learning_curves
from ..document import Bullets, Cell, Figure, Figures, Section, Table


def build_learning_sections(points: list[CurvePoint]) -> list[Section]:
    def to_cell(estimate: tuple[float, float, float], sign: str = "") -> Cell:
        mean, low, high = (f"{value:{sign}.3f}" for value in estimate)
        return Cell(mean, f"{low} to {high}")

    figures = [Figure(plot_learning_curves(points), "Means and their 95% intervals.")]
    if len({point.method for point in points}) > 1:
        paired = plot_learning_curves(points, difference=True)
        figures.append(Figure(paired, "Differences on the same labels and test points."))
    rows: list[list[str | Cell]] = []
    for point in points:
        scores = to_cell(point.auc), to_cell(point.difference, "+"), to_cell(point.accuracy)
        rows.append([point.method, f"{point.label_count:,}", *scores])
    difference_heading = f"AUC minus that of {points[0].method}"
    header = ["Method", "Labels", "AUC", difference_heading, "Balanced accuracy"]
    protocol = (
        f"In each of {points[0].draw_count} draws, the blocks of ground are dealt into two "
        "halves. All methods get the same labels, half flooded and half dry, from one half, "
        "and are tested on the other. The intervals cover the luck of the draw in this one area."
    )
    return [
        Section("Summary", [Bullets(summarize_learning_curves(points))]),
        Section("Learning curves", [Figures(figures, 2), protocol, Table(header, rows)]),
    ]
