"""A trained model: everything that prediction needs, as plain data."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core import SILENT, Job
from .applicability import Applicability
from .calibration import Calibration, compute_sigmoid
from .checks import require_valid
from .encoding import UNSEEN, Encoding
from .predictors.boosting import Boosting
from .predictors.ensemble import Ensemble
from .predictors.forest import Forest
from .predictors.kernel import KernelExpansion
from .predictors.linear import Linear
from .predictors.local_ensemble import LocalEnsemble, LocalForestEnsemble, LocalLinearEnsemble
from .uncertainty import Uncertainty

# Each has `column_count`, and `score(features, locations, job)`: uncalibrated log-odds of flooding.
Predictor = (
    Forest
    | Linear
    | KernelExpansion
    | LocalLinearEnsemble
    | LocalForestEnsemble
    | Boosting
    | Ensemble
)

PROBABILITY, RELATIVE = "probability", "relative score"
MEANINGS = {
    PROBABILITY: "The chance that a place like this lies inside the reference flood extent. "
    "It is not an annual probability.",
    RELATIVE: "A relative score: higher values are more flood-prone, but the share of land that "
    "floods is not known, so it is neither a chance of flooding nor an annual probability.",
}
TITLES = {PROBABILITY: "Flood probability", RELATIVE: "Flood susceptibility (relative score)"}


@dataclass(frozen=True, eq=False)
class Model:
    method: str
    encoding: Encoding
    predictor: Predictor
    calibration: Calibration
    applicability: Applicability
    value_kind: str
    crs: str  # of the training locations; empty if they had none
    settings: dict[str, Any]
    scores: dict[str, float]
    uncertainty: Uncertainty = field(default_factory=Uncertainty)
    # For a flood map that leaves tributaries out: log-odds below which no prediction falls.
    tributary_predictor: Boosting | None = None

    def __post_init__(self) -> None:
        expected_kinds = f"one of {[*MEANINGS]}"
        require_valid(self.value_kind in MEANINGS, "meaning", self.value_kind, expected_kinds)
        expected = self.encoding.column_count
        for name, count in (
            ("predictor.column_count", self.predictor.column_count),
            ("tributaries.column_count", (self.tributary_predictor or self.predictor).column_count),
            ("len(applicability.weights)", len(self.applicability.weights)),
        ):
            require_valid(count == expected, name, count, f"{expected}, one per encoded column")

    @property
    def is_local(self) -> bool:
        """Whether its predictions need locations."""
        return isinstance(self.predictor, LocalEnsemble)

    @property
    def uses_locations(self) -> bool:
        """Whether its predictions use locations where there are any."""
        is_ensemble = isinstance(self.predictor, Ensemble)
        return self.is_local or (is_ensemble and self.uncertainty.label_distance is not None)

    def predict_probability(
        self, values: NDArray, locations: NDArray | None = None, job: Job = SILENT
    ) -> NDArray:
        """Return the calibrated probability of each row of `values`.

        `values` has a column for each band, and no NaN. `locations` are in metres, in `crs`.
        """
        features = self.encoding.expand_categories(values)
        log_odds = self.calibration.to_log_odds(self.predictor.score(features, locations, job))
        if self.tributary_predictor:
            log_odds = np.maximum(log_odds, self.tributary_predictor.score(features))
        return compute_sigmoid(log_odds).astype(np.float32)

    def compute_disagreement(self, values: NDArray) -> NDArray:
        """Return the difference in log-odds between the members of an ensemble, else 0."""
        if not isinstance(self.predictor, Ensemble):
            return np.zeros(len(values), np.float32)
        features = self.encoding.expand_categories(values)
        return self.calibration.slope * self.predictor.compute_disagreement(features)

    def compute_dissimilarity(self, values: NDArray) -> NDArray:
        """Return each row's dissimilarity index: at least twice the limit if it has UNSEEN."""
        index = self.applicability.compute_index(self.encoding.expand_categories(values))
        for band, column in zip(self.encoding.bands, values.T, strict=True):
            if band.categorical:
                min_index = 2 * self.applicability.threshold
                np.maximum(index, min_index, out=index, where=column == UNSEEN)
        return index
