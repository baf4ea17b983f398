"""Report blocks for importance, partial dependence, collinearity and coefficients."""

from collections.abc import Sequence

import numpy as np

from ...core.categories import format_category
from ...estimators.linear.logistic import Coefficients
from ...explanation.collinearity import Collinearity
from ...explanation.importance import MIN_GROUP_CORRELATION, Importance
from ...explanation.partial_dependence import PartialDependence
from ...models.encoding import Encoding
from ..charts import plot_partial_dependence
from ..document import Block, Cell, Figure, Figures, Heading, Table
from .shap import format_band

_MAX_MATRIX_SIZE = 30


def build_importance_blocks(importances: Sequence[Importance], encoding: Encoding) -> list[Block]:
    max_loss = max(importances[0].auc_loss, 1e-9)
    rows: list[list[str | Cell]] = []
    for group in importances:
        names = ", ".join(encoding.names[band] for band in group.bands)
        loss = f"{group.auc_loss:.3f} ± {group.loss_std:.3f}"
        rows.append([names, Cell(loss, bar=max(group.auc_loss, 0) / max_loss)])
    return [
        Heading("Importance"),
        "The AUC lost on held-out ground when a feature's values are shuffled. Features with a "
        f"rank correlation of about {MIN_GROUP_CORRELATION} or more are shuffled together, "
        "because each would stand in for the other.",
        Table(["Features", "AUC lost"], rows),
    ]


def build_dependence_blocks(
    responses: Sequence[PartialDependence], encoding: Encoding
) -> list[Block]:
    y_max = 1.05 * max(response.probability.max() for response in responses)
    curves, tables = [], []
    for response in responses:
        band, values, mean = response.band, response.values, response.probability
        if band.categorical:
            names = [format_category(encoding.categories[band.name][int(code)]) for code in values]
            cells = [Cell(f"{value:.3f}", bar=value / y_max) for value in mean]
            tables.append(Table([band.name, "Mean value"], list(zip(names, cells, strict=True))))
        else:
            image = plot_partial_dependence(band.name, values, mean, y_max)
            curves.append(Figure(image, format_band(band)))
    return [
        Heading("Response"),
        "The map's mean value on held-out ground if one feature had the value below everywhere, "
        "and the others stayed as they are. It shows what the model does, not what causes floods.",
        Figures(curves, 4),
        *tables,
    ]


def build_collinearity_blocks(result: Collinearity, encoding: Encoding) -> list[Block]:
    if len(result.band_indices) < 2:
        return []
    columns = range(len(result.band_indices) if len(result.band_indices) <= _MAX_MATRIX_SIZE else 0)
    rows: list[list[str | Cell]] = []
    statistics = zip(result.band_indices, result.correlation, result.vif, strict=True)
    for number, (band, row, vif) in enumerate(statistics, start=1):
        cells = [Cell(f"{row[i]:.1f}".replace("-0.0", "0.0"), shade=row[i]) for i in columns]
        vif_text = f"{vif:.1f}" if np.isfinite(vif) else "∞"
        rows.append([f"{number}. {encoding.names[band]}", *cells, vif_text])
    return [
        Heading("Correlation between features"),
        "Rank correlations, and each feature's variance inflation factor (VIF). A VIF above 10 "
        "means that the other features nearly determine it: that unsettles a regression's "
        "coefficients, but not its map.",
        Table(["Feature", *(str(column + 1) for column in columns), "VIF"], rows, "matrix"),
    ]


def _format_coefficients(fit: Coefficients, encoding: Encoding) -> list[list[str]]:
    units = {band.name: band.unit for band in encoding.bands}
    sd_odds = np.exp(np.clip(fit.scaled[0], -300, 300))
    rows = [["intercept", f"{fit.per_unit[0, 0]:.5g}", "", "", "", f"{fit.t_values[0, 0]:.1f}"]]
    terms = zip(encoding.column_names, fit.compute_odds_ratios(), strict=True)
    for index, (name, (step, ratio)) in enumerate(terms, start=1):
        step_text = f"{step:,.12g} {units.get(name, '')}".strip()
        odds = step_text, f"{ratio:.3g}", f"{sd_odds[index]:.3g}"
        rows.append([name, f"{fit.per_unit[0, index]:.5g}", *odds, f"{fit.t_values[0, index]:.1f}"])
    return rows


def build_coefficient_blocks(fit: Coefficients, encoding: Encoding) -> list[Block]:
    odds_headings = ["Step", "Odds ratio per step", "Odds ratio per standard deviation"]
    return [
        Heading("Coefficients"),
        "Of the regression on all samples, before calibration. For a compressed feature, the "
        "values per unit hold at its median. A category's odds ratio is against the average "
        "category. The t-values assume independent samples, so they overstate the evidence of "
        "neighbouring cells.",
        Table(
            ["Term", "Coefficient per unit", *odds_headings, "t"],
            _format_coefficients(fit, encoding),
        ),
    ]
