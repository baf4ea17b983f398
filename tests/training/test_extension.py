"""Scores, intervals and coverage for ground beyond the known floods."""

import numpy as np
import pytest
from scipy import ndimage
from scipy.special import logit

from builders import (
    ReportPage,
    make_point,
    make_random_dem,
    make_samples,
    read_bands,
    read_metadata,
    read_raster,
    read_table,
    write_raster,
    write_vector,
)
from flood_susceptibility import api
from flood_susceptibility.evidence.coverage import count_stream_cells, find_cutoff_area

SIDE = 240


@pytest.fixture
def terrain():
    """Write dem.tif, and return its default bands."""
    api.terrain_features(write_raster("dem.tif", make_random_dem((SIDE, SIDE))), "stack.tif")
    return read_bands("stack.tif")


def write_labels(is_flooded, studied_columns=slice(None)):
    labels = np.full(is_flooded.shape, 255, np.uint8)
    labels[:, studied_columns] = is_flooded[:, studied_columns]
    return write_raster("floods.tif", labels, nodata=255)


def test_train_with_opposite_relations_in_each_half_scores_extension_below_chance():
    geometries, fields = make_samples(1500)
    is_east = np.array([float(point.split("(")[1].split()[0]) for point in geometries]) > 504_500
    fields["label"] = np.where(is_east, fields["a"] > 0, fields["a"] < 0).astype(int)
    samples = write_vector("s.gpkg", geometries, **fields)
    result = api.train(api.TrainingInputs(samples, None, ["a", "b"]), "m.floodmodel")
    assert result.auc > 0.9
    assert result.auc_extension_low < 0.1 < result.auc_extension < 0.7


def test_train_with_few_samples_says_that_extension_is_unscored(log):
    geometries, fields = make_samples(30)
    inputs = api.TrainingInputs(write_vector("s.gpkg", geometries, **fields), None, ["a", "b"])
    result = api.train(inputs, "m.floodmodel", job=log.job)
    assert (result.auc_extension, result.auc_extension_low) == (None, None)
    assert "Extension beyond the known floods cannot be scored" in log


@pytest.mark.parametrize(("column_count", "first"), [(SIDE, "In gaps"), (70, "Beyond the known")])
def test_map_susceptibility_leads_with_score_that_fits_most_land(terrain, column_count, first, log):
    floods = write_labels(terrain["hand"] < 1, slice(column_count))
    api.map_susceptibility(
        "dem.tif", floods, "p.tif", count=2000, output_report="r.html", job=log.job
    )
    for lines in (log.lines, ReportPage("r.html").texts["li"]):
        line = next(line for line in lines if "AUC" in line)
        assert line.startswith(first)
        assert all(text in line for text in ("CSI", "Brier skill", "Location alone"))


@pytest.mark.parametrize("kind", ["disc", "turned"])
def test_map_susceptibility_with_labels_unrelated_to_terrain_reports_no_skill(terrain, kind, log):
    is_flooded = np.hypot(*(np.indices((SIDE, SIDE)) - SIDE / 2)) < SIDE / 4
    if kind == "turned":
        is_flooded = np.rot90(ndimage.binary_dilation(terrain["hand_river"] < 0.5, iterations=5))
    result = api.map_susceptibility(
        "dem.tif", write_labels(is_flooded), "p.tif", count=4000, job=log.job
    )
    assert result.auc > 0.7
    assert any("no skill" in warning for warning in log.warnings)
    assert read_metadata("p.tif")["SKILL"] == "NONE"


@pytest.mark.parametrize("method", ["Ensemble", "Logistic regression"])
def test_intervals_enclose_probability_widen_with_distance_and_match_for_points(terrain, method):
    floods = write_labels(terrain["hand"] < 1, slice(100))
    outputs = {
        "output_uncertainty": "u.tif",
        "output_stack": "s.tif",
        "output_model": "m.floodmodel",
    }
    api.map_susceptibility("dem.tif", floods, "p.tif", method=method, count=3000, **outputs)
    bands, probability = read_bands("u.tif"), read_raster("p.tif")
    assert (bands["lower"] <= probability).all() and (probability <= bands["upper"]).all()
    is_unsaturated = (bands["lower"] > 0) & (probability < 1)
    width = logit(np.where(is_unsaturated, probability, np.nan)) - logit(bands["lower"])
    assert np.nanmedian(width[:, 180:]) > 1.05 * np.nanmedian(width[:, :90])
    cells = [(10, 10), (100, 90), (200, 230)]
    points = write_vector("a.gpkg", [make_point(*cell) for cell in cells])
    api.predict_features("m.floodmodel", points, "scored.gpkg", stack="s.tif")
    table, index = read_table("scored.gpkg"), tuple(np.transpose(cells))
    np.testing.assert_allclose(table["probability"], probability[index], atol=1e-5)
    for name, band in bands.items():
        np.testing.assert_allclose(table[f"prob_{name}"], band[index], atol=1e-4)


def test_intervals_widen_on_unfamiliar_features():
    geometries, fields = make_samples(600)
    inputs = api.TrainingInputs(write_vector("s.gpkg", geometries, **fields), None, ["a", "b"])
    api.train(inputs, "m.floodmodel", method="Gradient boosting")
    rows = write_vector("r.gpkg", [geometries[0]] * 2, a=np.array([0.0, 0]), b=np.array([4.0, 60]))
    api.predict_features("m.floodmodel", rows, "o.gpkg")
    table = read_table("o.gpkg")
    assert table["probability"][0] == table["probability"][1]
    assert table["prob_lower"][1] < table["prob_lower"][0] / 2


def test_find_cutoff_area_tells_abrupt_from_gradual_rise():
    generator = np.random.default_rng(0)
    area = 1000 * np.exp(generator.uniform(0, 6, 30_000))
    noise = generator.uniform(size=len(area))
    cutoff = find_cutoff_area(count_stream_cells(area, noise < np.where(area > 20_000, 0.9, 0.05)))
    assert cutoff == pytest.approx(20_000, rel=0.2)
    assert find_cutoff_area(count_stream_cells(area, noise < np.log(area / 1000) / 5)) is None
    assert find_cutoff_area(count_stream_cells(area[:500], area[:500] > 20_000)) is None


def test_map_susceptibility_with_cut_off_map_rates_tributary_valleys(log):
    api.terrain_features(write_raster("dem.tif", make_random_dem((700, 700))), "stack.tif")
    bands = read_bands("stack.tif")
    is_valley, is_mapped = bands["hand"] < 1, bands["stream_distance"] == bands["river_distance"]
    floods, means = write_labels(is_valley & is_mapped), []
    for coverage in ("All rivers", "Automatic"):
        inputs = api.FloodInputs(floods, coverage=coverage)
        options = {"count": 4000, "output_model": "m.floodmodel", "job": log.job}
        api.map_susceptibility("dem.tif", inputs, "p.tif", **options)
        means.append(read_raster("p.tif")[is_valley & ~is_mapped].mean())
    assert means[0] < 0.3 < 0.8 < means[1]
    assert read_raster("p.tif")[~is_valley].mean() < 0.1
    assert sum("leave out streams" in warning for warning in log.warnings) == 1
    assert read_metadata("p.tif")["VALUE"] == "relative score"
    api.predict_raster("m.floodmodel", "stack.tif", "again.tif")
    np.testing.assert_array_equal(read_raster("again.tif"), read_raster("p.tif"))


def test_train_with_interleaved_groups_leaves_extension_unscored():
    geometries, fields = make_samples(600)
    samples = write_vector("s.gpkg", geometries, **fields, event=np.arange(600) % 12)
    inputs = api.TrainingInputs(samples, None, ["a", "b"], group_field="event")
    result = api.train(inputs, "m.floodmodel", method="Logistic regression")
    assert result.auc > 0.8
    assert result.auc_extension is None
