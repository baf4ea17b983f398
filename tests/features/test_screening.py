"""The fixed model for a DEM without flood data."""

import numpy as np
import pytest

from builders import make_random_dem, read_bands, read_metadata, read_raster, write_raster
from flood_susceptibility import api
from flood_susceptibility.features import screening


def test_screen_dem_applies_its_coefficients_and_ranks_floods_it_never_saw(sample, log):
    api.screen_dem(sample.dem, "s.tif", output_zones="z.tif", job=log.job)
    bands, coefficients = read_bands(sample.stack), dict(screening.load_coefficients())
    log_odds = coefficients.pop("intercept") + sum(
        weight * screening.transform_values(name, bands[name])
        for name, weight in coefficients.items()
    )
    scores = read_raster("s.tif")
    np.testing.assert_allclose(scores, 1 / (1 + np.exp(-log_odds)), atol=1e-5)
    assert api.evaluate_map("s.tif", sample.inputs).scores["auc"] > 0.8
    assert scores[read_raster("z.tif") == 5].min() == pytest.approx(
        np.quantile(scores, 0.8), abs=1e-3
    )
    assert read_metadata("z.tif")["CLASS_5"] == "Highest fifth"
    assert all("uncalibrated" in read_metadata(path)["TITLE"] for path in ("s.tif", "z.tif"))
    assert "Uncalibrated screening" in log and not log.warnings


def test_screen_dem_on_flat_terrain_says_so(log):
    api.screen_dem(write_raster("dem.tif", 100 + make_random_dem() / 200), "s.tif", job=log.job)
    assert "too flat" in log.warnings[0] and "too flat" in read_metadata("s.tif")["TITLE"]
