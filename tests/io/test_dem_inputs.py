"""DEMs in any format, CRS, unit and orientation give the features of the reference DEM."""

import os

import numpy as np
import pytest
from osgeo import gdal

from builders import (
    CELL_SIZE,
    NORTH,
    TRANSFORM,
    UTM,
    WEST,
    linux_only,
    make_random_dem,
    make_spatial_reference,
    make_valley_dem,
    read_bands,
    read_raster,
    run_in_subprocess,
    write_raster,
)
from flood_susceptibility import api
from flood_susceptibility.core import SILENT, InputError
from flood_susceptibility.io.sources import Layer
from flood_susceptibility.workflows.features.terrain_features import terrain_features

FOOT = 1200 / 3937
ELEVATION = np.round(make_random_dem((50, 60)))


def derive_features(dem, job=SILENT, **settings):
    terrain_features(dem, "stack.tif", job=job, **settings)
    return read_bands("stack.tif")


def assert_bands_close(actual, expected, reorient=lambda values: values, tolerance=1e-4):
    assert list(actual) == list(expected)
    for name in expected:
        np.testing.assert_allclose(
            reorient(actual[name]), expected[name], tolerance, tolerance, err_msg=name
        )


@pytest.fixture
def reference_bands():
    return derive_features(write_raster("clean.tif", ELEVATION))


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857"])
def test_read_dem_in_degrees_or_web_mercator_uses_ground_metres(crs):
    """Lengths of a degree at 60° N on WGS 84: 55,800 m of longitude, 111,412 m of latitude."""
    width, height = CELL_SIZE / 55_800, CELL_SIZE / 111_412
    transform = (9, width, 0, 60 + 30 * height, 0, -height)
    if crs == "EPSG:3857":
        per_degree = 6378137 * np.pi / 180
        transform = (
            1e6,
            width * per_degree,
            0,
            8399738 + 60 * height * per_degree,
            0,
            -2 * height * per_degree,
        )
    expected = derive_features(write_raster("utm.tif", make_valley_dem()))
    assert_bands_close(
        derive_features(write_raster("dem.tif", make_valley_dem(), crs, transform)),
        expected,
        tolerance=1e-3,
    )


def test_read_dem_in_degrees_varies_cell_width_by_row():
    elevation = np.tile(np.arange(5, dtype="f4") * 1000, (61, 1))
    slope = derive_features(
        write_raster("dem.tif", elevation, "EPSG:4326", (0, 1, 0, 60.5, 0, -1))
    )["slope"]
    widths = 1000 / np.tan(np.radians(slope[[0, 15, 60], 2]))
    np.testing.assert_allclose(widths, [55_800, 78_847, 111_319], rtol=1e-4)


def test_slope_with_non_square_cells_uses_both_sizes():
    row, column = np.indices((20, 20), "f4")
    slope = derive_features(
        write_raster("dem.tif", 3 * column + 20 * row, transform=(WEST, 10, 0, NORTH, 0, -50))
    )
    np.testing.assert_allclose(slope["slope"], np.degrees(np.arctan(0.5)), rtol=1e-5)


def test_read_dem_with_crs_in_feet_assumes_elevation_in_feet(log):
    expected = derive_features(write_raster("metres.tif", ELEVATION * FOOT))
    transform = (2_220_000, CELL_SIZE / FOOT, 0, 390_000, 0, -CELL_SIZE / FOOT)
    actual = derive_features(write_raster("dem.tif", ELEVATION, "EPSG:2271", transform), log.job)
    assert "US survey foot (the CRS's unit)" in log
    for name in ("elevation", "slope", "curvature", "tpi_local", "rise_broad"):
        np.testing.assert_allclose(actual[name], expected[name], atol=1e-4)
    assert actual["contributing_area"].min() == pytest.approx(CELL_SIZE**2 / 1e6)


@pytest.mark.parametrize(
    ("raster_options", "z_unit", "metres", "expected_message"),
    [
        ({"unit": "ft"}, "Automatic", 0.3048, "as the file states"),
        ({"crs": "EPSG:26918+6360"}, "Automatic", FOOT, "US survey foot"),
        ({"crs": "EPSG:2271", "unit": "m"}, "Automatic", 1, "as the file states"),
        ({"unit": "m"}, "Feet", 0.3048, "as Z_UNIT says"),
    ],
)
def test_read_dem_with_each_unit_source_converts_and_logs_unit(
    raster_options, z_unit, metres, expected_message, log
):
    actual = derive_features(
        write_raster("dem.tif", ELEVATION, **raster_options), log.job, z_unit=z_unit
    )
    np.testing.assert_allclose(actual["elevation"], ELEVATION * metres, rtol=1e-6)
    assert expected_message in log


@pytest.mark.parametrize("dtype", ["int16", "uint16", "uint32", "float64"])
def test_read_dem_with_each_dtype_matches_reference(dtype, reference_bands):
    assert_bands_close(
        derive_features(write_raster("dem.tif", ELEVATION.astype(dtype))), reference_bands
    )


def test_read_dem_with_scale_and_offset_matches_reference(reference_bands):
    with gdal.Open(
        write_raster("dem.tif", (ELEVATION * 10 - 1000).astype("int16")), gdal.GA_Update
    ) as dem:
        dem.GetRasterBand(1).SetScale(0.1)
        dem.GetRasterBand(1).SetOffset(100)
    assert_bands_close(derive_features("dem.tif"), reference_bands)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.tif", "-co COMPRESS=LZW"),
        ("a.tif", "-of COG"),
        ("a.vrt", ""),
        ("a.asc", ""),
        ("a.img", "-of HFA"),
    ],
)
def test_read_dem_in_each_format_matches_reference(name, options, reference_bands):
    gdal.Translate(name, "clean.tif", options=options).Close()
    assert_bands_close(derive_features(name), reference_bands)


def test_read_dem_from_hgt_keeps_elevation():
    elevation = np.tile(np.arange(1201, dtype=">i2"), (1201, 1))
    elevation.tofile("N45E007.hgt")
    actual = derive_features("N45E007.hgt", feature_set="Classic six")
    np.testing.assert_array_equal(actual["elevation"], elevation)


def test_read_dem_from_netcdf_requires_subdataset(reference_bands):
    if not gdal.GetDriverByName("netCDF"):
        pytest.skip("This GDAL has no netCDF driver.")
    gdal.Translate("both.nc", write_raster("two.tif", [ELEVATION * 0, ELEVATION])).Close()
    assert_bands_close(derive_features('NETCDF:"both.nc":Band2'), reference_bands)
    with pytest.raises(InputError, match=r"both.*Band1"):
        derive_features("both.nc")


@pytest.mark.parametrize(
    ("dtype", "fill_value", "declared"),
    [
        *(("int16", 32767, 32767), ("float32", 1.7e38, 1.7e38), ("float64", 1.7e308, 1.7e308)),
        *(("float32", np.nan, None), ("float32", np.inf, None), ("float32", -np.inf, -9999)),
        *(("float32", -9999, None), ("int16", -32768, None), ("float32", -3.4e38, -9999)),
        *(
            ("int16", 32767, None),
            ("uint16", 65535, -3.4e38),
            ("int16", 7, "mask"),
            ("int16", 7, "layer"),
        ),
    ],
)
def test_read_dem_with_nodata_masks_every_band(dtype, fill_value, declared, log):
    is_void = np.zeros(ELEVATION.shape, bool)
    is_void[20:24, 30:35] = is_void[:3, :9] = True
    expected = derive_features(write_raster("clean.tif", np.where(is_void, np.nan, ELEVATION)))
    values = ELEVATION.astype(dtype)
    values[is_void] = fill_value
    dem = write_raster("dem.tif", values, nodata=None if isinstance(declared, str) else declared)
    if declared == "mask":
        with gdal.Open(dem, gdal.GA_Update) as dataset:
            dataset.CreateMaskBand(gdal.GMF_PER_DATASET)
            dataset.GetRasterBand(1).GetMaskBand().WriteArray(255 * ~is_void)
    if declared == "layer":
        dem = Layer(dem, "dem", nodata_ranges={1: [(7, 7)]})
    actual = derive_features(dem, log.job)
    assert_bands_close(actual, expected)
    is_void[20:24] = False  # a small enclosed void is interpolated
    assert (np.isnan(read_raster("stack.tif")) == is_void).all()
    assert ("undeclared" in log) == (
        declared not in (fill_value, "mask", "layer") and not np.isnan(fill_value)
    )


def test_read_dem_with_flipped_axes_matches_flipped_reference(reference_bands):
    south_up = (WEST, CELL_SIZE, 0, NORTH - 50 * CELL_SIZE, 0, CELL_SIZE)
    assert_bands_close(
        derive_features(write_raster("dem.tif", ELEVATION[::-1], transform=south_up)),
        reference_bands,
        np.flipud,
    )
    with gdal.Open("stack.tif") as stack:
        assert stack.GetGeoTransform() == south_up
    mirrored = (WEST + 60 * CELL_SIZE, -CELL_SIZE, 0, NORTH, 0, -CELL_SIZE)
    assert_bands_close(
        derive_features(write_raster("dem.tif", ELEVATION[:, ::-1], transform=mirrored)),
        reference_bands,
        np.fliplr,
    )


def test_read_dem_with_rotated_grid_matches_reference(reference_bands):
    rotated = (WEST, 0.8 * CELL_SIZE, 0.6 * CELL_SIZE, NORTH, 0.6 * CELL_SIZE, -0.8 * CELL_SIZE)
    assert_bands_close(
        derive_features(write_raster("dem.tif", ELEVATION, transform=rotated)), reference_bands
    )


def test_read_dem_with_custom_or_assigned_crs_matches_reference(reference_bands):
    custom = "+proj=tmerc +lon_0=9.3 +k=1 +x_0=500000 +ellps=GRS80"
    assert_bands_close(derive_features(write_raster("dem.tif", ELEVATION, custom)), reference_bands)
    assert_bands_close(
        derive_features(
            Layer(
                write_raster("dem.tif", ELEVATION, None),
                "dem",
                make_spatial_reference(UTM).ExportToWkt(),
            )
        ),
        reference_bands,
    )


@pytest.mark.parametrize(
    ("values", "crs", "cause"),
    [
        (ELEVATION, None, "no coordinate reference system"),
        (ELEVATION, "EPSG:4326", "CRS in degrees"),
        (np.ones((3, 9, 9), np.uint8), UTM, "RGB picture"),
        (np.full((9, 9), np.nan), UTM, "every cell is nodata"),
    ],
)
def test_read_dem_with_unusable_raster_raises_with_layer_name_and_cause(
    values, crs, cause, tmp_path
):
    with pytest.raises(InputError, match=f'"my dem".*{cause}'):
        derive_features(write_raster("my dem.tif", values, crs, TRANSFORM))
    assert [path.name for path in tmp_path.iterdir()] == ["my dem.tif"]


@linux_only
def test_read_dem_whose_seams_exceed_memory_raises_with_estimate():
    with gdal.GetDriverByName("VRT").Create("big.vrt", 10**5, 10**5, 1, gdal.GDT_Float32) as dem:
        dem.SetGeoTransform(TRANSFORM)
        dem.SetSpatialRef(make_spatial_reference(UTM))
    process = run_in_subprocess("api.terrain_features('big.vrt', 's.tif')", "RLIMIT_AS", 3 << 30)
    assert '"big" (10,000,000,000 cells) would take about 9.0 GB of memory' in process.stderr
    assert os.listdir() == ["big.vrt"]


def test_map_susceptibility_with_south_up_dem_gives_same_map():
    elevation = make_random_dem((60, 60))
    floods = write_raster("f.tif", (elevation < np.quantile(elevation, 0.3)).astype("u1"))
    flipped = write_raster(
        "s.tif",
        elevation[::-1],
        transform=(WEST, CELL_SIZE, 0, NORTH - 60 * CELL_SIZE, 0, CELL_SIZE),
    )
    for dem, name in ((write_raster("n.tif", elevation), "a.tif"), (flipped, "b.tif")):
        api.map_susceptibility(dem, floods, name, count=100, folds=2, method="SVM")
    np.testing.assert_allclose(read_raster("b.tif")[::-1], read_raster("a.tif"), atol=1e-5)
