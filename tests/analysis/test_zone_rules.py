"""Zone breaks, known floods, and the rejection of models without skill."""

from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException, QgsRasterLayer, QgsVectorLayer

from builders import (
    make_point,
    make_random_dem,
    read_bands,
    read_metadata,
    read_raster,
    read_table,
    resolve_path,
    write_raster,
    write_vector,
)
from flood_susceptibility import api

ELEVATION = make_random_dem((120, 120))
IS_LOW = np.quantile(ELEVATION, 0.35) > ELEVATION
CAPS = np.float32([0.02, 0.1, 0.25, 0.5])


def map_floods(flooded, **options):
    floods = write_raster("f.tif", flooded.astype("u1"))
    return api.map_susceptibility(
        write_raster("dem.tif", ELEVATION), floods, "p.tif", count=2000, **options
    )


def read_breaks(path):
    with gdal.Open(path) as dataset:
        return np.float32(dataset.GetRasterBand(1).GetMetadataItem("BREAKS").split())


def test_automatic_breaks_with_probability_map_take_minimum_of_capture_and_cap():
    map_floods(IS_LOW, method="Logistic regression")
    api.classify_zones("p.tif", "capture.tif", rule="flood capture")
    api.classify_zones("p.tif", "z.tif")
    assert (read_breaks("capture.tif") > CAPS).any()
    np.testing.assert_array_equal(
        read_breaks("z.tif"), np.minimum(read_breaks("capture.tif"), CAPS)
    )
    assert IS_LOW[read_raster("z.tif") == 2].mean() < 0.1
    api.classify_zones("p.tif", "z.tif", breaks=[0.02, 0.1, 0.25, 0.5])
    np.testing.assert_array_equal(read_raster("z.tif"), read_raster("capture.tif"))


def test_zones_with_known_floods_are_at_least_high_and_keep_probabilities():
    flooded = IS_LOW | (np.quantile(ELEVATION, 0.998) < ELEVATION)
    options = {"method": "Threshold", "output_zones": "z.tif"}
    map_floods(flooded, known_floods="Model only", **options)
    model_zones, probability = read_raster("z.tif"), read_raster("p.tif")
    map_floods(flooded, **options)
    assert model_zones[flooded].min() < 3
    np.testing.assert_array_equal(read_raster("z.tif"), np.maximum(model_zones, 4 * flooded))
    np.testing.assert_array_equal(read_raster("p.tif"), probability)


def test_model_without_skill_writes_other_outputs_and_no_zones():
    noise = np.random.default_rng(0).random(ELEVATION.shape) < 0.3
    with pytest.raises(api.InputError, match="no skill"):
        map_floods(noise, output_zones="z.tif", output_model="m.floodmodel", output_report="r.html")
    assert not Path("z.tif").exists() and "has no skill" in Path("r.html").read_text("utf-8")
    assert list(read_bands("p.tif")) == ["Flood susceptibility (no skill)"]
    api.terrain_features("dem.tif", "stack.tif")
    api.predict_raster("m.floodmodel", "stack.tif", "q.tif")
    with pytest.raises(api.InputError, match="no skill"):
        api.classify_zones("q.tif", "z.tif")
    map_floods(noise, folds=0, output_zones="z.tif")
    assert read_raster("z.tif")[noise].min() >= 4


@pytest.mark.parametrize("seed", range(4))
def test_zones_with_three_flood_points_are_rejected(run_algorithm, seed):
    cells = np.argwhere(np.quantile(ELEVATION, 0.05) > ELEVATION)
    points = write_vector(
        "f.gpkg", [make_point(*cell) for cell in np.random.default_rng(seed).choice(cells, 3)]
    )
    inputs = {
        "DEM": write_raster(resolve_path("dem.tif"), ELEVATION),
        "STUDY_AREA": resolve_path("dem.tif"),
    }
    with pytest.raises(QgsProcessingException, match="no skill"):
        run_algorithm(
            "mapsusceptibility",
            FLOODS=resolve_path(points),
            OUTPUT="p.tif",
            OUTPUT_ZONES="z.tif",
            **inputs,
        )
    assert Path("p.tif").exists() and not Path("z.tif").exists()


@pytest.mark.parametrize(
    "options",
    ["-scale 0 1 0 100", "-scale 0 1 0 0.8", "-scale 0 1 0 1 -exponent 0.5", "-a_scale 2"],
)
def test_stored_breaks_after_rescaling_are_dropped(sample, options):
    gdal.Translate("scaled.tif", sample.probability, options=options).Close()
    assert "FLOOD_PERCENTILES" in read_metadata("scaled.tif")
    zones = api.classify_zones("scaled.tif", "z.tif")
    assert zones[-1].name == "Highest fifth"
    with pytest.raises(api.InputError, match="known floods"):
        api.classify_zones("scaled.tif", "z.tif", rule="Flood capture")
    assert "hindsight" in api.evaluate_map("scaled.tif", sample.inputs).threshold_source


@pytest.mark.parametrize(
    "options",
    [
        "-te -84.35 36.5 -84.25 36.6",
        "-t_srs EPSG:32616 -r bilinear -dstnodata nan",
        "-ts 80 70 -r average",
    ],
)
def test_stored_breaks_after_clipping_or_reprojecting_are_kept(sample, options):
    gdal.Warp("warped.tif", sample.probability, options=options).Close()
    api.classify_zones(sample.probability, "expected.tif")
    api.classify_zones("warped.tif", "z.tif")
    np.testing.assert_array_equal(read_breaks("z.tif"), read_breaks("expected.tif"))


def test_classify_zones_with_terrain_band_uses_its_direction(sample):
    with pytest.raises(api.InputError, match="BAND"):
        api.classify_zones(sample.stack, "z.tif")
    for band, sign in ("hand", -1), ("GFI", 1), (1, -1):
        api.classify_zones(sample.stack, "z.tif", band=band, floods=sample.inputs)
        values = sign * read_bands(sample.stack)["elevation" if band == 1 else band.lower()]
        assert values[read_raster("z.tif") == 5].min() > values[read_raster("z.tif") == 1].max()
    assert api.evaluate_map(sample.stack, sample.inputs, band="hand").scores["auc"] > 0.7


def test_classify_zones_with_low_is_prone_takes_breaks_in_raster_units():
    source = write_raster("index.tif", np.float32([[0.5, 1.5, 3, 7, 20]]))
    zones = api.classify_zones(
        source, "z.tif", rule="Probability breaks", breaks=[1, 2, 5, 10], low_is_prone=True
    )
    assert read_raster("z.tif").tolist() == [[5, 4, 3, 2, 1]]
    assert [zone.range for zone in zones] == ["10 to 20", "5 to 10", "2 to 5", "1 to 2", "0.5 to 1"]


def test_natural_breaks_with_large_values_do_not_overflow():
    values = np.random.default_rng(0).random((300, 300), "f4") * 1e6
    zones = api.classify_zones(write_raster("v.tif", values), "z.tif", rule="Natural breaks")
    np.testing.assert_allclose([zone.area_fraction for zone in zones], 0.2, atol=0.02)


def test_legends_and_tables_for_each_zone_show_range(run_algorithm):
    source = write_raster(resolve_path("p.tif"), np.float32([[0.1, 0.3, 0.5, 0.7, 0.9]]))
    outputs = {"OUTPUT": resolve_path("z.tif"), "OUTPUT_POLYGONS": resolve_path("polygons.gpkg")}
    run_algorithm(
        "classifyzones", INPUT=source, RULE="Probability breaks", LEAST_CELLS=1, **outputs
    )
    assets = resolve_path(write_vector("a.gpkg", [make_point(0, 3)]))
    run_algorithm(
        "exposure",
        ZONES=resolve_path("z.tif"),
        ASSETS=assets,
        OUTPUT="e.gpkg",
        OUTPUT_ASSETS="o.gpkg",
    )
    raster_layer, vector_layer = (
        QgsRasterLayer(resolve_path("z.tif")),
        QgsVectorLayer(resolve_path("polygons.gpkg")),
    )
    assert raster_layer.renderer().classes()[3].label == "High (0.6 to 0.8)"
    assert vector_layer.renderer().categories()[3].label() == "High (0.6 to 0.8)"
    assert read_table("e.gpkg")["range"][3] == read_table("o.gpkg")["zone_range"][0] == "0.6 to 0.8"
