"""Probability rasters, and the one-step job."""

from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal

from builders import read_bands, read_metadata, read_raster, write_raster
from flood_susceptibility import api
from flood_susceptibility.core import InputError, Job
from flood_susceptibility.models.model_file import load_model
from flood_susceptibility.workflows.features.terrain_features import terrain_features
from flood_susceptibility.workflows.predict.predict_raster import predict_raster
from flood_susceptibility.workflows.start.map_susceptibility import map_susceptibility


def test_predict_raster_with_sample_stack_writes_model_values_and_metadata(sample):
    model, bands = load_model(sample.model), read_bands(sample.stack)
    values = np.column_stack([bands[name].ravel() for name in model.encoding.names])
    np.testing.assert_array_equal(
        read_raster(sample.probability).ravel(), model.predict_probability(values)
    )
    with gdal.Open(sample.probability) as dataset, gdal.Open(sample.dem) as dem:
        band = dataset.GetRasterBand(1)
        assert dataset.GetGeoTransform() == dem.GetGeoTransform()
        assert dataset.GetSpatialRef().GetAuthorityCode(None) == "4269"
        assert dataset.GetMetadata("IMAGE_STRUCTURE")["COMPRESSION"] == "DEFLATE"
        assert band.GetBlockSize() == [256, 256] and np.isnan(band.GetNoDataValue())
        assert band.GetOverview(0).ReadAsArray().mean() == pytest.approx(
            band.ReadAsArray().mean(), rel=0.02
        )
    assert "not an annual probability" in read_metadata(sample.probability)["MEANING"]
    assert read_metadata(sample.probability)["METHOD"] == "Random forest"


@pytest.mark.parametrize("threads", [1, 3])
def test_map_susceptibility_with_any_thread_count_matches_separate_steps(sample, threads):
    api.train(api.TrainingInputs(sample.samples, sample.stack), "steps.floodmodel")
    predict_raster("steps.floodmodel", sample.stack, "steps.tif")
    progress_values = []
    map_susceptibility(
        sample.dem,
        sample.inputs,
        "p.tif",
        count=1000,
        job=Job(threads, on_progress=progress_values.append),
    )
    np.testing.assert_allclose(read_raster("p.tif"), read_raster("steps.tif"), atol=1e-6)
    assert progress_values[-1] == pytest.approx(1) and len(progress_values) > 20
    assert {path.name for path in Path().iterdir()} == {"p.tif", "steps.floodmodel", "steps.tif"}


def test_predict_raster_with_reordered_bands_matches_by_name_and_keeps_nodata(sample):
    bands = dict(reversed(read_bands(sample.stack).items()))
    bands["hand"][5:9] = -9999
    predict_raster(
        sample.model,
        write_raster("s.tif", list(bands.values()), names=list(bands)),
        "p.tif",
        threshold=0.3,
        output_class="c.tif",
    )
    expected = read_raster(sample.probability)
    expected[5:9] = np.nan
    np.testing.assert_array_equal(read_raster("p.tif"), expected)
    np.testing.assert_array_equal(
        read_raster("c.tif"), np.where(np.isnan(expected), 255, expected >= 0.3)
    )


def test_predict_raster_with_missing_bands_or_other_scales_raises_and_names_them(sample):
    terrain_features(sample.dem, "six.tif", feature_set="Classic six")
    with pytest.raises(InputError, match=r'"six" lacks the bands .*"gfi", "hand_river"'):
        predict_raster(sample.model, "six.tif", "p.tif")
    terrain_features(write_raster("fine.tif", read_raster(sample.dem)), "other.tif")
    with pytest.raises(
        InputError, match=r'"other".*"hand" \(here: .* 0.9 km².*; model: .* 6.896 km²'
    ):
        predict_raster(sample.model, "other.tif", "p.tif")


def test_predict_raster_with_adjacent_extents_tiles_whole_map(sample):
    xs, ys = (-85, -84.3001, -84.2, -84), (36, 36.61234, 37)
    parts = []
    for x in range(3):
        for y in range(2):
            parts.append(f"{x}{y}.tif")
            predict_raster(
                sample.model, sample.stack, parts[-1], extent=(xs[x], ys[y], xs[x + 1], ys[y + 1])
            )
    assert sum(read_raster(part).size for part in parts) == read_raster(sample.dem).size
    np.testing.assert_array_equal(
        gdal.BuildVRT("", parts).ReadAsArray(), read_raster(sample.probability)
    )
    with pytest.raises(InputError, match="no cells within EXTENT"):
        predict_raster(sample.model, sample.stack, "p.tif", extent=(0, 0, 1, 1))
