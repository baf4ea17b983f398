"""The report of the factor screening."""

from collections.abc import Sequence

import numpy as np

from ...core import Job
from ...explanation.factor_screening import FactorStatistics
from ...io.report_target import ReportTarget
from ...training.samples import Samples
from ..charts import plot_bars
from ..document import Block, Bullets, Cell, Figure, Figures, Section, Table, write_report
from .performance import WEIGHTING_NOTES
from .provenance import build_provenance_section
from .shap import format_band

_MAX_VIF, _MAX_MATRIX_SIZE, _MAX_FIGURE_COUNT, _MAX_BAR_COUNT = 10, 32, 40, 30


def write_factor_report(
    target: ReportTarget, factors: Sequence[FactorStatistics], samples: Samples, job: Job
) -> None:
    ranked = sorted(factors, key=lambda factor: -factor.classes.mutual_information)
    collinear = ", ".join(factor.band.name for factor in factors if factor.vif > _MAX_VIF)
    findings = [
        f"Most informative, each by itself: {', '.join(f.band.name for f in ranked[:3])}.",
        f"Nearly determined by the other factors (VIF above {_MAX_VIF}): {collinear or 'none'}.",
        WEIGHTING_NOTES[samples.weighting],
        "These figures describe all samples. Choosing factors by them makes later scores on the "
        "same samples a little too good.",
    ]
    names = [factor.band.name for factor in ranked]
    bits = [factor.classes.mutual_information for factor in ranked]
    chart = plot_bars(
        "information", names[:_MAX_BAR_COUNT], bits[:_MAX_BAR_COUNT], "Mutual information (bits)", 7
    )
    rows = [
        [name, f"{value:.4f}", f"{factor.vif:.2f}".replace("inf", "∞").replace("nan", "constant")]
        for name, value, factor in zip(names, bits, ranked, strict=True)
    ]
    table = Table(["Factor", "Mutual information (bits)", "VIF"], rows)
    sections = [
        Section("Summary", [Bullets(findings), table, Figures([Figure(chart, "With the label.")])]),
        Section("Correlation", _build_correlation_blocks(factors)),
        Section("Frequency ratio", _build_ratio_blocks(ranked)),
        build_provenance_section(samples.metadata, {}, job.provenance, ()),
    ]
    write_report(target, "Flood factors", samples.raw.layer.name, sections, job)


def _build_correlation_blocks(factors: Sequence[FactorStatistics]) -> list[Block]:
    if not 2 <= len(factors) <= _MAX_MATRIX_SIZE:
        return []
    rows: list[list[str | Cell]] = []
    for number, factor in enumerate(factors, start=1):
        cells = ("" if np.isnan(r) else Cell(f"{r:z.1f}", shade=r) for r in factor.correlations)
        rows.append([f"{number}. {factor.band.name}", *cells])
    return [
        "Rank correlations. With a categorical factor: the canonical correlation, from 0 to 1.",
        Table(["Factor", *map(str, range(1, len(factors) + 1))], rows, "matrix"),
    ]


def _build_ratio_blocks(factors: Sequence[FactorStatistics]) -> list[Block]:
    figures, rows = list[Figure](), []
    for factor in factors:
        name, classes = factor.band.name, factor.classes
        if len(figures) < _MAX_FIGURE_COUNT and len(classes.names) <= _MAX_BAR_COUNT:
            ratios = classes.frequency_ratios.tolist()
            chart = plot_bars(
                f"frequency ratio {name}", classes.names, ratios, "Frequency ratio", 3.2, 1
            )
            figures.append(Figure(chart, format_band(factor.band)))
        columns = classes.sample_counts, classes.area_fractions, classes.flood_fractions
        rows += [
            [name, class_name, f"{count:,}", f"{area:.1%}", f"{floods:.1%}", f"{floods / area:.2f}"]
            for class_name, count, area, floods in zip(classes.names, *columns, strict=True)
        ]
    return [
        "A class's share of the floods, over its share of the land. Above 1, it floods more often "
        "than the average. Numeric factors are cut into fifths of the land.",
        Figures(figures, 3),
        Table(["Factor", "Class", "Samples", "Land", "Floods", "Frequency ratio"], rows),
    ]
