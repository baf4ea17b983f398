"""Sea, fill values, voids, units and rendered images in a DEM."""

import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from osgeo import gdal

from builders import (
    CELL_SIZE,
    NORTH,
    WEST,
    make_box,
    make_line,
    make_point,
    make_random_dem,
    make_valley_dem,
    read_bands,
    read_raster,
    read_table,
    write_raster,
    write_vector,
)
from flood_susceptibility import api

ELEVATION = make_random_dem((100, 110))
COLUMNS = np.indices(ELEVATION.shape)[1]


def read_elevation(dem, **options):
    api.terrain_features(dem, "stack.tif", bands=["elevation"], **options)
    return read_raster("stack.tif")


def derive_features(dem, **options):
    api.terrain_features(dem, "stack.tif", feature_set="Classic six", **options)
    return read_raster("stack.tif")


def make_coast(sea_elevation):
    """Return a DEM that rises eastward from a shoreline at column 30."""
    land = (COLUMNS - 29) * 0.8 + np.abs(ELEVATION - 220) * (COLUMNS - 29) / 300
    return np.where(COLUMNS < 30, sea_elevation, land).astype("f4")


SEA_BED = (COLUMNS - 30) * 2.0


@pytest.mark.parametrize("sea_elevation", [0, SEA_BED], ids=["surface", "bed"])
def test_outputs_with_sea_in_dem_mask_it_as_nodata(sea_elevation):
    dem, is_sea = write_raster("dem.tif", make_coast(sea_elevation)), COLUMNS < 30
    floods = write_vector("f.gpkg", [make_box(0, 30, 100, 38)])
    api.map_susceptibility(
        dem,
        api.FloodInputs(floods, study_area=write_vector("a.gpkg", [make_box(0, 0, 100, 110)])),
        "p.tif",
        count=400,
        output_zones="z.tif",
        output_labels="l.tif",
    )
    api.drainage(dem, "area.tif")
    api.catchment_factors(dem, "c.gpkg", catchments="a.gpkg")
    for is_nodata in (
        np.isnan(read_raster("p.tif")),
        read_raster("z.tif") == 255,
        read_raster("l.tif") == 255,
    ):
        np.testing.assert_array_equal(is_nodata, is_sea)
    np.testing.assert_array_equal(np.isnan(read_raster("area.tif")), is_sea)
    assert (np.isnan(derive_features(dem)) == is_sea).all()
    assert read_table("c.gpkg")["area_km2"][0] == pytest.approx(
        (~is_sea).sum() * CELL_SIZE**2 / 1e6
    )


@pytest.mark.parametrize("method", ["cubic", "lanczos"])
def test_sea_mask_with_resampling_ringing_covers_sea(method):
    source = write_raster("source.tif", np.where(COLUMNS < 30, 0, make_coast(0) + 2).astype("f4"))
    gdal.Warp("dem.tif", source, xRes=25, yRes=25, resampleAlg=method).Close()
    is_nodata = np.isnan(read_elevation("dem.tif"))
    assert (
        (read_raster("dem.tif") < 0).any()
        and is_nodata[:, :30].all()
        and not is_nodata[:, 37:].any()
    )


def test_hand_beside_sea_is_measured_from_sea_level():
    elevation = make_coast(0)
    api.terrain_features(write_raster("dem.tif", elevation), "stack.tif", bands=["hand"])
    np.testing.assert_allclose(read_raster("stack.tif")[5:-5, 30], elevation[5:-5, 30])


@pytest.mark.parametrize("sea_elevation", [0, SEA_BED, SEA_BED * 30])
def test_read_dem_with_zero_means_land_keeps_every_elevation(sea_elevation):
    elevation = make_coast(sea_elevation)
    actual = read_elevation(write_raster("dem.tif", elevation), zero_means="land")
    np.testing.assert_array_equal(actual, elevation)


@pytest.mark.parametrize("kind", ["raster", "polygons"])
def test_sea_mask_with_dry_evidence_below_zero_keeps_land(kind):
    floods = write_raster("f.tif", (COLUMNS < 8).astype("u1"))
    if kind == "polygons":
        floods = api.FloodInputs(
            write_vector("f.gpkg", [make_box(0, 0, 100, 8)]),
            study_area=write_vector("a.gpkg", [make_box(0, 0, 100, 110)]),
        )
    api.map_susceptibility(write_raster("dem.tif", make_coast(SEA_BED)), floods, "p.tif", count=200)
    assert np.isfinite(read_raster("p.tif")).all()


def test_sea_mask_with_polder_at_edge_keeps_land():
    polder = np.round((COLUMNS - 30) / 8 + (ELEVATION - 220) / 40).astype("i2")
    assert (polder[0] == 0).any() and polder.min() < -3
    np.testing.assert_array_equal(read_elevation(write_raster("dem.tif", polder)), polder)


def test_sea_mask_with_real_coast_masks_baltic_and_keeps_polders(shared_data):
    dem = shared_data / "dems" / "gdansk_coast_N54E018.tif"
    source, is_nodata = read_raster(dem), np.isnan(read_elevation(dem))
    assert not is_nodata[source != 0].any() and is_nodata[:150].all()
    assert not is_nodata[870:950, 850:1050].any()


def test_read_dem_entirely_below_zero_raises_and_names_zero_means():
    with pytest.raises(api.InputError, match="ZERO_MEANS"):
        read_elevation(write_raster("dem.tif", ELEVATION - 500))


REGIONS = {
    "corner": np.add(*np.indices(ELEVATION.shape)) < 35,
    "border": np.pad(np.zeros((98, 108), bool), 1, constant_values=True),
    "tile": np.pad(np.ones((30, 30), bool), ((40, 30), (40, 40))),
    "void": np.pad(np.ones((3, 4), bool), ((40, 57), (40, 66))),
}


@pytest.mark.parametrize("fill_value", [0, 9999, -999, -99, 8888, -1, 20_000])
@pytest.mark.parametrize("region", REGIONS)
def test_read_dem_with_undeclared_fill_value_matches_declared_nodata(fill_value, region):
    elevation = np.where(REGIONS[region], fill_value, ELEVATION).astype("f4")
    expected = derive_features(write_raster("declared.tif", elevation, nodata=fill_value))
    np.testing.assert_array_equal(derive_features(write_raster("dem.tif", elevation)), expected)


@pytest.mark.parametrize("fill_value", [-9999, -32768, -999, 9999])
@pytest.mark.parametrize("method", ["bilinear", "cubic"])
def test_read_dem_with_resampled_fill_value_leaves_no_false_elevation(fill_value, method):
    bounds = WEST + 67, NORTH - 2893, WEST + 3067, NORTH - 73
    for name, values in (
        ("clean", ELEVATION),
        ("dem", np.where(REGIONS["void"], fill_value, ELEVATION)),
    ):
        source = write_raster("source.tif", values.astype("f4"))
        gdal.Warp(
            f"{name}.tif", source, outputBounds=bounds, xRes=20, yRes=20, resampleAlg=method
        ).Close()
    assert np.abs(read_raster("dem.tif") - read_raster("clean.tif")).max() > 1000
    actual, expected = read_elevation("dem.tif"), read_raster("clean.tif")
    is_kept = actual == read_raster("dem.tif")
    assert is_kept.mean() > 0.98 and np.abs(actual - expected)[is_kept].max() < 1
    assert expected.min() <= actual.min() and actual.max() <= expected.max()


def test_read_dem_with_cliffs_summits_and_lakes_masks_nothing():
    elevation = np.maximum(ELEVATION + 600 * (COLUMNS > 50), np.quantile(ELEVATION, 0.05))
    elevation.flat[elevation.argmax()] += 50
    np.testing.assert_array_equal(
        read_elevation(write_raster("dem.tif", elevation)), elevation.astype("f4")
    )


def test_read_dem_with_voids_in_plane_interpolates_only_small_ones():
    plane = (300 + np.indices(ELEVATION.shape)[0] - 0.5 * COLUMNS).astype("f4")
    elevation = np.where(REGIONS["tile"], np.nan, plane)
    expected = elevation.copy()
    elevation[5:20, 5:25] = elevation[80, 80] = np.nan
    np.testing.assert_allclose(
        read_elevation(write_raster("dem.tif", elevation)), expected, atol=1e-3
    )


@pytest.mark.parametrize("seam", [np.s_[30, :], np.s_[30:33, :], np.s_[:, 12:14]])
def test_drainage_with_nodata_seam_keeps_river_connected(seam):
    elevation = make_valley_dem()
    elevation[seam] = np.nan
    api.drainage(write_raster("dem.tif", elevation), "area.tif")
    assert read_raster("area.tif")[-1, 20] == pytest.approx(
        elevation.size * CELL_SIZE**2 / 1e6, rel=0.02
    )


def test_applicability_with_interpolated_cells_excludes_them_but_keeps_probability():
    dem = write_raster("dem.tif", np.where(REGIONS["void"], np.nan, ELEVATION))
    floods = write_raster("f.tif", (np.quantile(ELEVATION, 0.3) > ELEVATION).astype("u1"))
    outputs = {"output_applicability": "a.tif", "output_model": "m.floodmodel"}
    api.map_susceptibility(dem, floods, "p.tif", count=400, **outputs)
    applicable = read_bands("a.tif")["applicable"]
    assert np.isfinite(read_raster("p.tif")).all()
    assert not applicable[REGIONS["void"]].any() and applicable.mean() > 0.8
    api.terrain_features(dem, "terrain.tif")
    api.add_factors("terrain.tif", api.Factors([write_raster("rain.tif", ELEVATION)]), "stack.tif")
    points = write_vector("points.gpkg", [make_point(41, 41), make_point(30, 30)])
    api.predict_features("m.floodmodel", points, "o.gpkg", stack="stack.tif")
    assert read_table("o.gpkg")["applicable"].tolist() == [0, applicable[30, 30]]


@pytest.mark.parametrize(
    ("unit", "metres"),
    [
        *(("ft_us", 1200 / 3937), ("Foot_US", 1200 / 3937), ("feet (NAVD88)", 0.3048)),
        *(
            ("decimetres", 0.1),
            ("Centimeters", 0.01),
            ("mm", 0.001),
            ("m a.s.l.", 1),
            ("unknown", 1),
        ),
    ],
)
def test_read_dem_with_declared_unit_converts_to_metres(unit, metres):
    actual = read_elevation(write_raster("dem.tif", ELEVATION / metres, unit=unit))
    np.testing.assert_allclose(actual, ELEVATION, rtol=1e-6)


@pytest.mark.parametrize(
    ("values", "unit", "z_unit"),
    [
        (ELEVATION * 100, None, "Centimetres"),
        (ELEVATION * 1000, None, "millimetres"),
        (ELEVATION * 10, "furlong", "Decimetres"),
    ],
)
def test_read_dem_with_ambiguous_unit_requires_z_unit(values, unit, z_unit):
    dem = write_raster("dem.tif", values, unit=unit)
    with pytest.raises(api.InputError, match="Z_UNIT"):
        read_elevation(dem)
    np.testing.assert_allclose(read_elevation(dem, z_unit=z_unit), ELEVATION, rtol=1e-6)


def test_read_dem_with_impossible_slopes_raises_and_names_z_unit():
    with pytest.raises(api.InputError, match=r"median slope.*Z_UNIT"):
        read_elevation(
            write_raster("dem.tif", (ELEVATION - 150) * 10, transform=(WEST, 5, 0, NORTH, 0, -5))
        )


def write_rendered_image(kind):
    dem = write_raster("source.tif", ELEVATION * 3)
    if kind == "stretch":
        gdal.Translate("dem.tif", dem, outputType=gdal.GDT_Byte, scaleParams=[[]]).Close()
    elif kind == "palette":
        with gdal.Open(
            write_raster("dem.tif", (ELEVATION / 4).astype("u1")), gdal.GA_Update
        ) as dataset:
            colours = gdal.ColorTable()
            colours.CreateColorRamp(0, (0, 90, 0), 255, (255, 255, 255))
            dataset.GetRasterBand(1).SetColorTable(colours)
    else:
        options = {"multiDirectional": kind == "multidirectional", "computeEdges": True}
        gdal.DEMProcessing("shade.tif", dem, "hillshade", **options).Close()
        write_raster("dem.tif", read_raster("shade.tif").astype("f4" if kind == "float" else "u1"))
    return "dem.tif"


@pytest.mark.parametrize("kind", ["hillshade", "multidirectional", "float", "stretch", "palette"])
def test_read_dem_with_rendered_image_requires_z_unit(kind):
    with pytest.raises(api.InputError, match="palette" if kind == "palette" else "hillshade"):
        read_elevation(write_rendered_image(kind))
    actual = read_elevation("dem.tif", z_unit="Metres", zero_means="Land")
    np.testing.assert_array_equal(actual, read_raster("dem.tif"))


@pytest.mark.parametrize("offset", [-150, -40, 0])
def test_read_dem_with_byte_elevations_keeps_values(offset):
    elevation = np.clip(ELEVATION + offset, 1, 253).astype("u1")
    np.testing.assert_array_equal(read_elevation(write_raster("dem.tif", elevation)), elevation)


@pytest.mark.parametrize(("name", "driver"), [("dem.bil", "ENVI"), ("dem.nc", "netCDF")])
def test_read_dem_with_truncated_file_raises_input_error(name, driver):
    if not gdal.GetDriverByName(driver):
        pytest.skip(f"This GDAL has no {driver} driver.")
    gdal.Translate(name, write_raster("dem.tif", ELEVATION), format=driver).Close()
    np.testing.assert_array_equal(read_elevation(name), ELEVATION)
    Path(name).write_bytes(Path(name).read_bytes()[:36_000])
    with pytest.raises(api.InputError, match="truncated"):
        read_elevation(name)


def test_outputs_with_compound_crs_keep_vertical_crs_only_in_filled_dem():
    dem = write_raster("dem.tif", ELEVATION * 3, "EPSG:26918+6360")
    floods = write_raster("f.tif", (ELEVATION < 210).astype("u1"), "EPSG:26918")
    api.map_susceptibility(dem, floods, "p.tif", count=200, output_zones="z.tif")
    api.drainage(dem, "area.tif", output_filled="filled.tif")
    api.terrain_features(dem, "stack.tif")
    for name in ("p", "z", "area", "stack", "filled"):
        with gdal.Open(f"{name}.tif") as dataset:
            assert bool(dataset.GetSpatialRef().IsCompound()) == (name == "filled")
    gdal.Warp("warped.tif", "p.tif", dstSRS="EPSG:26918+5703").Close()
    np.testing.assert_array_equal(read_raster("warped.tif"), read_raster("p.tif"))


@pytest.mark.parametrize("west", [175, 200, -185])
def test_add_factors_beyond_180_degrees_wraps_global_raster(west):
    longitudes = np.tile(np.arange(-180, 180, dtype="f4"), (180, 1))
    world = write_raster("world.tif", longitudes % 360, "EPSG:4326", (-180, 1, 0, 90, 0, -1))
    stack = write_raster(
        "s.tif", make_random_dem((10, 10)), "EPSG:4326", (west, 1, 0, -10, 0, -1), names=["h"]
    )
    api.add_factors(stack, api.Factors([world]), "o.tif")
    np.testing.assert_allclose(read_bands("o.tif")["world"][3], (west + np.arange(10)) % 360)


def test_terrain_features_with_small_dem_record_effective_stream_threshold(log):
    api.terrain_features(
        write_raster("dem.tif", make_valley_dem()), "stack.tif", bands=["hand_trunk"], job=log.job
    )
    area = make_valley_dem().size * CELL_SIZE**2 / 1e6
    with gdal.Open("stack.tif") as stack:
        tags = stack.GetRasterBand(1).GetMetadata()
    assert float(tags["STREAM_AREA_KM2"]) == pytest.approx(area, rel=1e-4)
    assert f"Streams start at {area:.4g} km²" in log


@pytest.mark.parametrize("is_trained_with_rivers", [True, False])
def test_prediction_with_other_rivers_setting_raises_input_error(is_trained_with_rivers):
    dem, rivers = (
        write_raster("dem.tif", ELEVATION),
        write_vector("r.gpkg", [make_line((50, 0), (50, 109))]),
    )
    settings = [rivers, None][:: 1 if is_trained_with_rivers else -1]
    floods = write_raster("f.tif", (ELEVATION < 210).astype("u1"))
    api.map_susceptibility(
        dem, floods, "p.tif", rivers=settings[0], count=200, output_model="m.floodmodel"
    )
    api.terrain_features(dem, "stack.tif", rivers=settings[1])
    with pytest.raises(api.InputError, match="RIVERS"):
        api.predict_raster("m.floodmodel", "stack.tif", "o.tif")
    with pytest.raises(api.InputError, match="RIVERS"):
        api.terrain_features(dem, "stack.tif", rivers=settings[1], model="m.floodmodel")
    api.terrain_features(dem, "stack.tif", rivers=settings[0], model="m.floodmodel")
    api.predict_raster("m.floodmodel", "stack.tif", "o.tif")
    np.testing.assert_array_equal(read_raster("o.tif"), read_raster("p.tif"))


def test_terrain_features_by_default_use_deflate_compression():
    derive_features(write_raster("dem.tif", ELEVATION))
    with gdal.Open("stack.tif") as stack:
        assert stack.GetMetadataItem("COMPRESSION", "IMAGE_STRUCTURE") == "DEFLATE"


def make_faulty_inputs(fault):
    factor = write_raster("factor.tif", ELEVATION)
    Path("t.csv").write_text("name,depth\na,1\n")
    return {
        "table": lambda: {"floods": "t.csv"},
        "factor count": lambda: {
            "factors": api.Factors([write_raster("many.tif", np.ones((490, 100, 110), "u1"))])
        },
        "categories": lambda: {"factors": api.Factors(categorical_factors=[factor])},
        "factor extent": lambda: {
            "factors": api.Factors([write_raster("far.tif", ELEVATION, "EPSG:32618")])
        },
        "distance": lambda: {
            "factors": api.Factors(distance_to=[write_vector("d.gpkg", [make_point(1, 1)], None)])
        },
        "disk": dict,
    }[fault]()


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("table", "X_FIELD"),
        ("factor count", "FACTORS.*522.*limit is 500"),
        ("categories", '"factor" has at least'),
        ("factor extent", '"far" does not overlap'),
        ("distance", "no coordinate reference system"),
        ("disk", "free disk space"),
    ],
)
def test_map_susceptibility_with_invalid_inputs_raises_before_reading_dem(
    fault, message, log, monkeypatch
):
    if fault == "disk":
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=20_000))
    inputs = {"floods": write_raster("f.tif", (ELEVATION < 210).astype("u1"))} | make_faulty_inputs(
        fault
    )
    with pytest.raises(api.InputError, match=message):
        api.map_susceptibility(
            write_raster("dem.tif", ELEVATION), output="p.tif", job=log.job, **inputs
        )
    assert "Unit of the heights" not in log
