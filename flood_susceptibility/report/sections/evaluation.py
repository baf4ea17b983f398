"""The evaluation report of an existing map."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from ...core import Job
from ...io.grid import Grid
from ...io.palettes import OUTCOME_CLASSES
from ...io.report_target import ReportTarget
from ...metrics.names import SCORE_NAMES
from ...metrics.streaming import Evaluation
from ..charts import plot_score_curves
from ..document import Block, Bullets, Figure, Figures, Heading, Section, write_report
from ..maps import MapRenderer
from .performance import describe_auc
from .provenance import build_metadata_table, build_provenance_section


def write_evaluation_report(
    target: ReportTarget,
    result: Evaluation,
    grid: Grid,
    values: NDArray,
    outcomes: NDArray,
    warnings: list[str],
    metadata: Mapping[str, str],
    job: Job,
) -> None:
    """Write the report to `target`. `values` and `outcomes` are decimated rasters on `grid`."""
    scores, renderer = result.scores, MapRenderer(grid)
    cutoff = f"{result.threshold:.4g} ({result.threshold_source})"
    findings = [
        f"The AUC is {scores['auc']:.3f}: {describe_auc(scores['auc'])}.",
        f"At the threshold {cutoff}, the map finds {scores['recall']:.0%} of the flooded cells, "
        f"and {scores['precision']:.0%} of the cells that it marks did flood.",
    ]
    limits = np.array([0.0, 1.0])
    if not result.reliability and np.isfinite(values).any():
        limits = np.nanquantile(values, [0.02, 0.98])
    value_map = renderer.render_values(values, "Value", *limits)
    outcome_map = renderer.render_classes("outcomes", outcomes, OUTCOME_CLASSES, 7.5)
    maps = [
        Figure(value_map, "The map, at reduced resolution."),
        Figure(outcome_map, "Blank land was not studied."),
    ]
    curves = plot_score_curves({"Map": (result.histogram, result.reliability)})
    note = f"Every studied cell counts once. The threshold is {cutoff}."
    score_texts = {SCORE_NAMES[name]: f"{value:.3f}" for name, value in scores.items()}
    summary: list[Block] = [Heading("How good it is"), Bullets(findings)]
    summary += [Heading("What limits this"), Bullets(warnings)]
    sections = [
        Section("Summary", summary),
        Section("Map", [Figures(maps)]),
        Section("Scores", [curves, note, build_metadata_table(score_texts)]),
        build_provenance_section(metadata, {}, job.provenance),
    ]
    subject = f'"{metadata["Map"]}" against "{metadata["Floods"]}"'
    write_report(target, "Flood map evaluation", subject, sections, job)
