"""A fixed logistic model of heights above rivers and valleys, for a DEM without flood data."""

import json
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from ..core import Job
from ..core.blocks import run_pass
from ..core.resources import RESOURCES
from ..core.tiled_array import NAN, TiledArray
from ..core.tiling import Window
from ..models.calibration import compute_sigmoid
from .catalog import FEATURES, get_effect_sign, is_site_specific, make_terrain_bands
from .routing import RoutedDem

COEFFICIENT_PATH = RESOURCES / "screening.json"
INTERCEPT = "intercept"
# Heights are compressed beyond _HEIGHT_SCALE_M. The factors give the others a like range.
_HEIGHT_SCALE_M, _FACTORS = 2, {"elevation_rank": 3, "gfi": 1 / 3, "standardised_height": 1}
_RELIEF_BAND, _MIN_MEDIAN_SLOPE = "slope_broad", 0.3  # degrees


def is_screening_feature(name: str) -> bool:
    """Return whether the feature is a relative height, or an index of one."""
    feature = FEATURES[name]
    is_height = feature.unit == "m" and "distance" not in feature.measure
    has_direction = get_effect_sign(name) != 0 and not is_site_specific(name)
    return has_direction and (is_height or feature.measure in _FACTORS)


def transform_values(name: str, values: NDArray) -> NDArray:
    factor = _FACTORS.get(FEATURES[name].measure)
    return (
        values * np.float32(factor) if factor else np.arcsinh(values / np.float32(_HEIGHT_SCALE_M))
    )


def load_coefficients() -> Mapping[str, float]:
    return json.loads(COEFFICIENT_PATH.read_text("utf-8"))


def compute_screening_scores(routed: RoutedDem, job: Job) -> tuple[TiledArray, bool]:
    """Return north-up scores for balanced classes, and whether the terrain is too flat."""
    coefficients, (terrain_job, score_job) = dict(load_coefficients()), job.split(1, 4)
    intercept, elevation = np.float32(coefficients.pop(INTERCEPT)), routed.dem.elevation
    bands = make_terrain_bands([*coefficients, _RELIEF_BAND], routed.dem.grid.sizes.mean_side_m)
    terrain, scores = (
        routed.prepare_terrain(bands, terrain_job),
        TiledArray(elevation.shape, NAN, job),
    )

    def score_tile(tile: Window) -> tuple[NDArray, int]:
        """Return the scores, and how many more cells are flat than not."""
        values = dict(zip((b.name for b in bands), terrain.derive_bands(bands, tile), strict=True))
        terms = (np.float32(c) * transform_values(n, values[n]) for n, c in coefficients.items())
        slope = values[_RELIEF_BAND]
        flat_excess = (slope < _MIN_MEDIAN_SLOPE).sum() - (slope >= _MIN_MEDIAN_SLOPE).sum()
        return compute_sigmoid(np.asarray(sum(terms, intercept))).astype(np.float32), int(
            flat_excess
        )

    return scores, sum(run_pass(score_tile, elevation.tiles, score_job, scores)) > 0
