"""Streaming metrics for data that does not fit in memory."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .classification import Reliability
from .ranking import ScoreHistogram

_MAX_EDGE_COUNT = 1 << 14  # per class; a bin then holds too little weight to affect a score


@dataclass(frozen=True)
class Evaluation:
    scores: dict[str, float]
    threshold: float
    threshold_source: str
    histogram: ScoreHistogram
    reliability: Reliability | None  # None unless the values lie from 0 to 1


class QuantileBins:
    """One bin for each edge, so that ties stay exact, and one for each interval between edges."""

    def __init__(self, *samples: NDArray) -> None:
        """Use the quantiles of each array in `samples` as the edges."""
        quantiles = [np.sort(sample)[:: len(sample) // _MAX_EDGE_COUNT + 1] for sample in samples]
        self._edges = np.unique(np.concatenate(quantiles))

    def count_values(self, values: NDArray) -> NDArray:
        sorted_values = np.sort(values)
        bounds = [np.searchsorted(sorted_values, self._edges, side) for side in ("left", "right")]
        return np.diff(np.column_stack(bounds).ravel(), prepend=0, append=len(values))

    def to_score_histogram(self, flooded: NDArray, dry: NDArray) -> ScoreHistogram:
        edges = self._edges.astype(float)
        widths = np.diff(edges, append=edges[-1] + 1)
        values = np.append(edges[0] - 1, np.column_stack([edges, edges + widths / 2]))
        nonempty = np.flatnonzero(flooded + dry)[::-1]
        flooded, dry = flooded[nonempty].astype(float), dry[nonempty].astype(float)
        return ScoreHistogram(values[nonempty], flooded, dry)
