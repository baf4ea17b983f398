"""Cross-validation scores as summary text, curves and tables."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from ...metrics.names import SCORE_NAMES
from ...models.skill import describe_lack_of_skill, describe_scores, has_no_skill
from ...training.validation_names import (
    ASSUMED_PREVALENCE,
    BALANCED,
    RANDOM,
    REGIONS,
    SPATIAL,
    TRUE_PREVALENCE,
)
from ..charts import plot_score_curves
from ..document import Block, Cell, Heading, Section, Table

if TYPE_CHECKING:  # evaluating a map must not need scikit-learn
    from ...training.cross_validation import CrossValidationResult, ResultsByMethod

_VALIDATION_NOTES = {
    REGIONS: (
        "Each third of the area is held out in turn, as where the map extends beyond the known "
        "floods."
    ),
    RANDOM: (
        "Samples are held out at random, so their neighbours stay in training. This flatters "
        "every model, local ones most."
    ),
}
_SPLIT_NOTE = "A random part is held out, as in most publications. It flatters as random folds do."
WEIGHTING_NOTES = {
    TRUE_PREVALENCE: "Samples are weighted to the true shares of flooded and dry land.",
    ASSUMED_PREVALENCE: (
        "The flooded share is unknown, so samples are weighted as if all the land that was "
        "assumed to be dry were dry."
    ),
    BALANCED: "The flooded share is unknown, so both classes are weighted equally.",
}
_SCORE_KEYS = (
    *("auc", "average_precision", "accuracy", "recall", "precision", "f1", "kappa"),
    *("false_positive_rate", "csi", "brier"),
)


def describe_auc(auc: float) -> str:
    pair_count = min(round(100 * auc), 99 if auc < 1 else 100)
    frequency = f"{pair_count} of 100 pairs (50 is guessing)"
    return f"a flooded place gets a higher value than a dry one in {frequency}"


def summarize_performance(
    results: Sequence[CrossValidationResult],
    baseline: Sequence[CrossValidationResult],
    weighting: str,
    threshold: float,
    scores: Mapping[str, float],
) -> list[str]:
    """Return the summary's sentences on accuracy. `threshold` and `scores` are the model's."""
    if "auc" not in scores:
        return ["It was not tested on separate ground, so its accuracy there is unknown."]
    lines = describe_scores(scores, weighting != BALANCED)
    lines.append(f"An AUC of {scores['auc']:.3f} means that {describe_auc(scores['auc'])}.")
    if has_no_skill(scores):
        lines.insert(0, f"{describe_lack_of_skill(scores)} Do not rely on the map.")
    elif scores["auc_low"] < 0.55:
        lines.insert(0, "The map is not clearly better than guessing. Do not rely on it.")
    if not results or results[0].validation != SPATIAL:
        return lines
    recall, precision = (results[0].scores[name] for name in ("recall", "precision"))
    population = "of the balanced samples" if weighting == BALANCED else "of the land"
    lines.append(
        f"The model marks ground as flood-prone from a threshold of {threshold:.3g}. In gaps, a "
        f"threshold chosen in the same way found {recall:.0%} of the floods, and {precision:.0%} "
        f"{population} that it marked did flood."
    )
    if baseline:
        lines.append(
            "The best threshold on a single feature, which simpler tools offer, reaches "
            f"{baseline[0].scores['auc']:.3f} on the same blocks."
        )
    return lines


def build_performance_section(results: ResultsByMethod, weighting: str, grouping: str) -> Section:
    names = list(dict.fromkeys(result.validation for runs in results.values() for result in runs))
    if not names:
        return Section("Scores", [])
    curves = {method: (runs[0].histogram, runs[0].reliability) for method, runs in results.items()}
    blocks: list[Block] = [
        plot_score_curves(curves),
        f"The curves are for {names[0]}. {WEIGHTING_NOTES[weighting]} "
        "Scaling, tuning, calibration and the threshold "
        "come from each fold's training part alone. Small print gives 95% intervals from "
        "resampling blocks. Lower is better for the false-positive rate and the Brier score.",
    ]
    spatial_note = f"Whole {grouping} are held out, as in a gap of the flood map."
    notes = {SPATIAL: spatial_note} | _VALIDATION_NOTES
    for name in names:
        rows = [
            _format_row(method, result)
            for method, runs in results.items()
            for result in runs
            if result.validation == name
        ]
        header = ["Method", *(SCORE_NAMES[k] for k in _SCORE_KEYS), "Folds' threshold", "Fit (s)"]
        blocks += [Heading(name.capitalize()), notes.get(name, _SPLIT_NOTE), Table(header, rows)]
    return Section("Scores", blocks)


def _format_row(method: str, result: CrossValidationResult) -> list[str | Cell]:
    cells = [
        Cell(f"{result.scores[key]:.3f}", "{:.2f}\N{EN DASH}{:.2f}".format(*result.intervals[key]))
        for key in _SCORE_KEYS
    ]
    return [method, *cells, f"{result.threshold:.3g}", f"{result.fit_seconds:.2f}"]
