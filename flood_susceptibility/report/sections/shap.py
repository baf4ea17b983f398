"""Report blocks for SHAP values: a summary, dependence plots, and responses against physics."""

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata, spearmanr

from ...core import InputError, Job
from ...explanation.importance import draw_subsample
from ...explanation.shap_values import Explainer
from ...features.catalog import get_effect_sign
from ...models.band import Band
from ...training.pipeline import TrainingResult
from ..charts import plot_shap_dependence, plot_shap_summary
from ..document import Block, Bullets, Figure, Figures, Heading
from ..images import can_draw_text

_EXACT_ROW_COUNT, _SAMPLED_ROW_COUNT = 1000, 150
_MAX_SUMMARY_COUNT, _MAX_DEPENDENCE_COUNT = 12, 8
# A response is against physics from this rank correlation, and this fraction of the strongest one.
_MIN_CORRELATION, _MIN_STRENGTH_FRACTION = 0.5, 0.2


def build_shap_blocks(training: TrainingResult, seed: int, job: Job) -> list[Block]:
    try:
        explainer = Explainer(training.model)
    except InputError as error:  # the rest of the report is still of use
        return [Heading("SHAP values"), str(error)]
    dataset, bands = training.samples.examples, training.model.encoding.bands
    count = _EXACT_ROW_COUNT if explainer.is_exact else _SAMPLED_ROW_COUNT
    rows = dataset.select_rows(draw_subsample(dataset, count, np.random.default_rng(seed)))
    values = rows.values[:, [dataset.encoding.names.index(band.name) for band in bands]]
    shap = explainer.explain_rows(values, rows.locations, job)[:, : len(bands)]
    order = np.argsort(-np.abs(shap).mean(axis=0), kind="stable")[:_MAX_SUMMARY_COUNT]
    ranks = rankdata(values[:, order], axis=0) / len(values)
    ranks[:, [bands[index].categorical for index in order]] = np.nan
    names = [bands[index].name for index in order]
    caption = "The strongest features. Each dot is a sample."
    if not all(map(can_draw_text, names)):
        caption += f" From the top: {', '.join(names)}."
    summary = plot_shap_summary(names, shap[:, order], ranks)
    figures = [
        Figure(plot_shap_dependence(bands[i].name, values[:, i], shap[:, i]), format_band(bands[i]))
        for i in order
        if not bands[i].categorical
    ]
    blocks: list[Block] = [
        Heading("SHAP values"),
        f"What each feature adds to the log-odds of {len(values):,} training samples, "
        f"{'exactly' if explainer.is_exact else 'estimated from permutations'}. Values above 0 "
        "make a place more flood-prone.",
        Figures([Figure(summary, caption)]),
        Figures(figures[:_MAX_DEPENDENCE_COUNT], 4),
    ]
    if findings := describe_unphysical_responses(bands, values, shap):
        blocks += [Heading("Responses against physics"), Bullets(findings)]
    return blocks


def format_band(band: Band) -> str:
    return f"{band.name} ({band.unit})" if band.unit else band.name


def describe_unphysical_responses(
    bands: tuple[Band, ...], values: NDArray, shap: NDArray
) -> list[str]:
    strengths, findings = np.abs(shap).mean(axis=0), []
    for band, column, effects, strength in zip(bands, values.T, shap.T, strengths, strict=True):
        sign = get_effect_sign(band.name)
        is_notable = strength >= _MIN_STRENGTH_FRACTION * strengths.max()
        if sign and is_notable and np.ptp(column) and np.ptp(effects):  # noqa: SIM102
            if sign * spearmanr(column, effects)[0] < -_MIN_CORRELATION:
                findings.append(
                    f"Susceptibility {'falls' if sign > 0 else 'rises'} with {band.name}, where "
                    "water would do the opposite. The feature may offset a correlated one, or "
                    "mirror how the floods were mapped. It may not hold on other ground."
                )
    return findings
