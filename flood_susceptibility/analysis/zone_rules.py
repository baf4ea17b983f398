"""Choose the four breaks between zones. A value that equals a break is in the upper zone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..core import InputError, Job, validate_choice
from ..core.tiled_array import TiledArray
from ..io.grid import Window
from . import zone_choices
from .susceptibility_map import SusceptibilityMap
from .zone_choices import AUTOMATIC_RULE, CAPTURE, NATURAL, PROBABILITY_BREAKS, QUANTILES

_QUINTILES = (0.2, 0.4, 0.6, 0.8)
# Both the fraction of the floods below each break and, under `Automatic`, its highest probability.
_CAPTURE_FRACTIONS = (0.02, 0.1, 0.25, 0.5)
_SAMPLE_SIZE = 1_000_000
_MAX_GROUP_COUNT = 1000


@dataclass(frozen=True)
class ZoneRule:
    name: str = AUTOMATIC_RULE
    breaks: Sequence[float] | None = None  # values, or fractions of the floods or of the area

    def __post_init__(self) -> None:
        name = validate_choice(zone_choices.ZONE_RULES, self.name, "RULE")
        breaks = [] if self.breaks is None else [float(value) for value in self.breaks]
        object.__setattr__(self, "name", CAPTURE if breaks and name == AUTOMATIC_RULE else name)
        object.__setattr__(self, "breaks", breaks)
        if breaks and (len(breaks) != 4 or not (np.diff(breaks) > 0).all()):
            raise InputError(f"BREAKS must be four rising numbers, not {breaks}.")
        if breaks and name == NATURAL:
            raise InputError(f'With "{name}", BREAKS must be empty.')
        if breaks and name != PROBABILITY_BREAKS and not 0 < breaks[0] < breaks[-1] < 1:
            raise InputError(f'With "{self.name}", BREAKS must be shares between 0 and 1.')


def read_held_out_percentiles(source: SusceptibilityMap) -> NDArray:
    """Return the values below which 0%, 1%, ... of held-out floods lie, or an empty array."""
    return np.array(source.tags.get("FLOOD_PERCENTILES", "").split(), float)


def compute_breaks(
    source: SusceptibilityMap, rule: ZoneRule, labels: TiledArray | None, job: Job
) -> tuple[NDArray, str]:
    """Return ascending breaks of the map's signed scores, and the name of the rule that gave them.

    The floods are the FLOOD cells of `labels`, or else the held-out ones that the map records.
    """
    name, has_floods = rule.name, labels is not None or len(read_held_out_percentiles(source)) > 0
    if name == AUTOMATIC_RULE and "VALUE" in source.tags and "SCREENING" not in source.tags:
        breaks = np.array(_CAPTURE_FRACTIONS)
        if has_floods:
            breaks = np.minimum(_compute_capture_breaks(source, labels, breaks, job), breaks)
        return breaks, name
    if name == AUTOMATIC_RULE:
        name = CAPTURE if has_floods else QUANTILES
    fractions = np.array(rule.breaks or (_CAPTURE_FRACTIONS if name == CAPTURE else _QUINTILES))
    if name == CAPTURE:
        return _compute_capture_breaks(source, labels, fractions, job), name
    if name == PROBABILITY_BREAKS and rule.breaks:
        return np.sort(source.sign * fractions), name
    scores, counts = _sample_scores(source, job)
    if name == NATURAL:
        return compute_natural_breaks(scores, counts, len(fractions)), name
    if name == QUANTILES:
        return compute_quantile_breaks(scores, counts, fractions), name
    lowest, highest = sorted(source.sign * scores[[0, -1]])
    if lowest < 0 or highest > 1:
        raise source.layer.make_error(
            f"has values from {lowest:g} to {highest:g}, which are no probabilities. Give BREAKS."
        )
    return np.sort(source.sign * fractions), name


def _compute_capture_breaks(
    source: SusceptibilityMap, labels: TiledArray | None, fractions: NDArray, job: Job
) -> NDArray:
    if labels is not None:
        histogram = source.build_histogram(labels, job)
        return compute_quantile_breaks(histogram.values[::-1], histogram.flooded[::-1], fractions)
    if len(percentiles := read_held_out_percentiles(source)) == 0:
        raise source.layer.make_error(
            "does not record where held-out floods lie, as the unchanged maps of validated models "
            f'do. For "{CAPTURE}", give the known floods (FLOODS), or choose another RULE.'
        )
    return compute_quantile_breaks(*np.unique(percentiles, return_counts=True), fractions)


def _sample_scores(source: SusceptibilityMap, job: Job) -> tuple[NDArray, NDArray]:
    """Return distinct scores and their counts, in a strided sample of the cells."""
    stride = source.grid.cell_count // _SAMPLE_SIZE | 1

    def sample_window(window: Window) -> NDArray:
        scores = source.read_scores(window)
        return scores[~np.isnan(scores)][::stride].astype(float)

    scores = np.concatenate(job.map_items(sample_window, source.make_windows()))
    if len(scores) == 0:
        raise source.layer.make_error("has no values: every cell is nodata.")
    return np.unique(scores, return_counts=True)


def compute_quantile_breaks(values: NDArray, weights: NDArray, fractions: NDArray) -> NDArray:
    """Return the midpoints of `values` whose cumulative weights are nearest to `fractions`.

    `values` is distinct and ascending. Where ties allow, the breaks are distinct, so no zone is
    empty.
    """
    if len(values) < 2:
        return np.repeat(values, len(fractions))
    cdf = np.cumsum(weights)[:-1] / weights.sum()
    # A tie selects the highest gap, so that values with zero weight stay in the lower zone.
    errors = np.abs(cdf[::-1, None] - fractions)
    gaps = len(cdf) - 1 - errors.argmin(axis=0)
    ranks = np.arange(len(fractions))
    gaps = np.minimum(np.maximum.accumulate(gaps - ranks), len(cdf) - len(fractions)) + ranks
    return (values[:-1] / 2 + values[1:] / 2)[np.maximum(gaps, 0)]


def compute_natural_breaks(values: NDArray, weights: NDArray, break_count: int) -> NDArray:
    """Return the breaks of ascending `values` with minimum within-zone variance (Fisher, 1958)."""
    if len(values) <= break_count + 1:
        fractions = np.arange(1, break_count + 1) / (break_count + 1)
        return compute_quantile_breaks(values, weights, fractions)
    by_value = np.searchsorted(values, np.linspace(values[0], values[-1], _MAX_GROUP_COUNT // 2))
    by_rank = np.linspace(0, len(values), _MAX_GROUP_COUNT // 2).astype(int)
    cuts = np.union1d(by_value, by_rank)
    centred = values - np.average(values, weights=weights)
    weight_sums = np.append(0, np.cumsum(weights))[cuts]
    value_sums = np.append(0, np.cumsum(weights * centred))[cuts]
    # Equivalently, maximize the between-zone variance: the sum of each zone's total² / weight.
    zone_weights = weight_sums - weight_sums[:, None]
    gain = np.full(zone_weights.shape, -np.inf)
    zone_totals = value_sums - value_sums[:, None]
    np.divide(zone_totals**2, zone_weights, out=gain, where=zone_weights > 0)
    best_gain, backpointers = gain[0], []
    for _ in range(break_count):
        backpointers.append((best_gain[:, None] + gain).argmax(axis=0))
        best_gain = (best_gain[:, None] + gain).max(axis=0)
    cut_indices = [len(cuts) - 1]
    for previous in reversed(backpointers):
        cut_indices.append(previous[cut_indices[-1]])
    zone_starts = cuts[cut_indices[:0:-1]]
    return values[zone_starts - 1] / 2 + values[zone_starts] / 2
