"""The baseline classifier: a threshold on one feature."""

import numpy as np
from numpy.typing import NDArray

from ...core import InputError
from ...metrics.ranking import ScoreHistogram
from ...models.encoding import Encoding
from ...models.predictors.linear import Linear
from ...models.predictors.scaling import Scaling
from ..base import BaseFloodClassifier, FitData
from ..options import THRESHOLD


class Threshold(BaseFloodClassifier):
    """The threshold that minimises the false-positive rate plus the false-negative rate.

    The score is 0 at the threshold and monotonic in the feature, so both rank samples alike.

    Parameters
    ----------
    band : str or None, default=None
        Name of the feature; `fit` names the columns x0, x1 and so on. None selects the best one.
    """

    parameter_options = THRESHOLD
    has_fixed_threshold = True
    predictor_: Linear

    def __init__(self, band: str | None = None) -> None:
        self.band = band

    def _fit_predictor(self, data: FitData) -> Linear:
        band, features = self.params_.band, data.features
        columns = [
            index
            for index, name in enumerate(data.bands)
            if band is None or band.strip().casefold() == name.casefold()
        ]
        if not columns:
            raise InputError(f'BAND is "{band}", but the features are {sorted(set(data.bands))}.')
        splits = data.job.map_items(lambda i: _find_split(features[:, i], data.labels), columns)
        best = int(np.argmax([abs(gain) for gain, _ in splits]))
        self.column_, (gain, threshold) = columns[best], splits[best]
        self.fitted_prevalence_ = 0.5
        side = "below" if gain >= 0 else "above"
        self.choices_ = {"band": data.names[self.column_], "cut": threshold, "floods_lie": side}
        scaling = Scaling.from_features(features)
        coefficients = np.zeros(features.shape[1])
        coefficients[self.column_] = -2 if gain >= 0 else 2
        scaled = scaling.scale_features(np.full((1, len(coefficients)), threshold), np.float64)[0]
        return Linear(scaling, coefficients, -float(scaled @ coefficients))

    def reduce_to_band(self, encoding: Encoding) -> tuple[int, Linear]:
        band_index = encoding.names.index(encoding.column_bands[self.column_])
        return band_index, self.predictor_.select_columns(encoding.column_slices[band_index])


def _find_split(values: NDArray, labels: NDArray) -> tuple[float, float]:
    """Return the best informedness (negative if floods lie above) and its threshold."""
    histogram = ScoreHistogram.from_scores(-values, labels)
    best = int(np.abs(histogram.informedness).argmax())
    return float(histogram.informedness[best]), -histogram.get_threshold(best)
