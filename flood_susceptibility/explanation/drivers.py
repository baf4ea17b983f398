"""Group correlated bands under plain names, and put a row's strongest groups into words."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..core.categories import format_category
from ..features.catalog import FEATURES, RIVER_CELLS
from ..models.band import Band
from ..models.encoding import UNSEEN, Encoding
from .shap_values import LOCATION

REASON_COUNT = 3
# By group: each measure's phrase, in which {} is the value with its unit.
_PHRASES = {
    "height above the river": {
        **dict.fromkeys(("hand", "straight_height", "mean_hand"), "{} above the {stream}"),
        **dict.fromkeys(("above_river", "above_main_stem"), "{} above the {stream}"),
        "gfi": "a geomorphic flood index of {}",
    },
    "distance to the river": {
        "flow_distance": "{} from the {stream}, along the flow",
        "straight_distance": "{} from the {stream}",
    },
    "position in the valley": {
        "above_mean": "{} above the mean ground{window}",
        "above_lowest": "{} above the lowest ground{window}",
        "elevation_rank": "an elevation rank of {}{window}",
        "standardised_height": "{} standard deviations above the mean ground{window}",
        "curvature": "a curvature of {}",
        "depression_depth": "in a hollow {} deep",
    },
    "steepness": {
        "slope": "a slope of {}",
        "mean_slope": "a mean slope of {}{window}",
        "roughness": "a roughness of {}{window}",
    },
    "upstream area": {
        "contributing_area": "{} drain through here",
        "wetness_index": "a wetness index of {}",
        "stream_power": "a stream power of {}",
        "drainage_density": "{} of streams{window}",
    },
    "elevation": {"elevation": "an elevation of {}"},
    "aspect": {"aspect_sine": "an eastness of {}", "aspect_cosine": "a northness of {}"},
}
TERRAIN_GROUPS = tuple(_PHRASES)
_GROUP_BY_MEASURE = {measure: group for group, phrases in _PHRASES.items() for measure in phrases}


@dataclass(frozen=True)
class DriverGroups:
    """A band that is no terrain feature, and the location, each form a group of their own."""

    encoding: Encoding
    names: list[str]
    members: list[list[int]]  # each group's columns of the SHAP values

    @classmethod
    def from_encoding(cls, encoding: Encoding, uses_locations: bool) -> Self:
        keys = [
            _GROUP_BY_MEASURE.get(band.measure, band.name)
            for band in map(_complete_band, encoding.bands)
        ]
        keys += [LOCATION] * uses_locations
        names = sorted(dict.fromkeys(keys), key=lambda key: (*TERRAIN_GROUPS, key).index(key))
        members = [[index for index, key in enumerate(keys) if key == name] for name in names]
        return cls(encoding, names, members)

    def sum_groups(self, shap: NDArray) -> NDArray:
        return np.column_stack([shap[:, columns].sum(axis=1) for columns in self.members])

    def describe_reasons(self, shap: NDArray, values: NDArray) -> NDArray:
        """Return texts for each row's strongest groups, each by the group's strongest band."""
        sums = self.sum_groups(shap)
        reasons = np.full((len(shap), REASON_COUNT), None, object)
        ranked_groups = np.argsort(-np.abs(sums), axis=1, kind="stable")[:, :REASON_COUNT]
        for group, columns in enumerate(self.members):
            rows, ranks = np.nonzero((ranked_groups == group) & (sums[:, group, None] != 0))
            signs = np.sign(sums[rows, group])
            strongest = np.take(columns, (shap[rows][:, columns] * signs[:, None]).argmax(axis=1))
            prefixes = np.where(signs > 0, "Raised by: ", "Lowered by: ").astype(object)
            for column in columns:
                selected = strongest == column
                texts = self._describe_values(column, values[rows[selected]])
                reasons[rows[selected], ranks[selected]] = prefixes[selected] + texts
        return reasons

    def _describe_values(self, column: int, rows: NDArray) -> NDArray:
        if column == len(self.encoding.bands):
            return np.full(len(rows), "its location, among or beyond the known floods", object)
        band, values = _complete_band(self.encoding.bands[column]), rows[:, column].tolist()
        if band.categorical:
            names = dict(enumerate(map(format_category, self.encoding.categories[band.name])))
            names[UNSEEN] = "a category that training did not see"
            return np.array([f"{band.name} is {names[int(code)]}" for code in values], object)
        phrase = _PHRASES.get(_GROUP_BY_MEASURE.get(band.measure, ""), {}).get(band.measure)
        if phrase is None:
            texts = [f"{band.name} is {_format_quantity(value, band.unit)}" for value in values]
            return np.array(texts, object)
        window = f" within {band.window_m / 2:,.0f} m" if band.window_m else ""
        phrase = phrase.replace("{window}", window).replace("{stream}", _name_stream(band.name))
        below = phrase.replace(" above ", " below ")
        texts = [
            below.format(_format_quantity(-value, band.unit))
            if round(value, 1) < 0 and below != phrase
            else phrase.format(_format_quantity(value, band.unit))
            for value in values
        ]
        return np.array(texts, object)


def _complete_band(band: Band) -> Band:
    """Give a table's field the measure and the unit of the terrain feature with its name."""
    feature = FEATURES.get(band.name.casefold())
    if band.measure or band.categorical or feature is None:
        return band
    return replace(band, measure=feature.measure, unit=feature.unit)


def _name_stream(band_name: str) -> str:
    feature = FEATURES.get(band_name)
    if feature is None or not feature.stream_cells:
        return "river"
    is_main = feature.stream_cells > RIVER_CELLS or feature.measure == "above_main_stem"
    return "main river" if is_main else "river" if feature.stream_cells == RIVER_CELLS else "stream"


def _format_quantity(value: float, unit: str) -> str:
    number = (
        f"{value:,.0f}" if abs(value) >= 10 else f"{value:z.1f}" if unit == "m" else f"{value:.2g}"
    )
    return f"{number} {unit}".rstrip()
