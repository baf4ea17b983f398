"""Adding user-supplied factors to a stack."""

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
    read_bands,
    read_raster,
    read_table,
    write_raster,
    write_vector,
)
from flood_susceptibility import api
from flood_susceptibility.core import SILENT, InputError
from flood_susceptibility.estimators.registry import METHODS
from flood_susceptibility.features.factors import Factors
from flood_susceptibility.features.stack import Stack
from flood_susceptibility.workflows.features.add_factors import add_factors
from flood_susceptibility.workflows.start.map_susceptibility import map_susceptibility

ONES = np.ones((10, 10), "u1")
ROW, COLUMN = np.indices((30, 40))


def add_to_stack(job=SILENT, **factors):
    add_factors(
        write_raster("stack.tif", make_random_dem((30, 40)), names=["height"]),
        Factors(**factors),
        "out.tif",
        job=job,
    )
    return read_bands("out.tif")


def test_add_factors_with_coarse_raster_in_other_crs_interpolates():
    eastings = np.tile(np.arange(-10, 20, dtype="f4") * 150 + 75, (30, 1))
    coarse = write_raster(
        "utm.tif", eastings, transform=(WEST - 1500, 150, 0, NORTH + 1500, 0, -150)
    )
    gdal.Warp("rain.tif", coarse, dstSRS="EPSG:4326", resampleAlg="bilinear").Close()
    bands = add_to_stack(factors=["rain.tif"])
    np.testing.assert_allclose(bands["rain"], COLUMN * 30 + 15, atol=8)
    np.testing.assert_array_equal(bands["height"], make_random_dem((30, 40)))


def test_add_factors_with_finer_rasters_takes_mean_or_mode():
    fine = np.tile(np.array([[10, 10, 10], [10, 90, 10], [10, 10, 20]], np.uint8), (30, 40))
    transform = (WEST, 10, 0, NORTH, 0, -10)
    bands = add_to_stack(
        factors=[write_raster("ndvi.tif", fine, transform=transform)],
        categorical_factors=[write_raster("cover.tif", fine, transform=transform)],
    )
    np.testing.assert_allclose(bands["ndvi"], 20)
    assert (bands["cover"] == 10).all()
    with Stack("out.tif") as stack:
        assert [band.categorical for band in stack.bands] == [False, False, True]


def test_add_factors_with_coarse_rasters_interpolates_no_category_or_fill_value(log):
    classes = np.array([[1, 7], [-9999, 7]], np.int16)
    transform = (WEST, 300, 0, NORTH, 0, -300)
    bands = add_to_stack(
        log.job,
        factors=[write_raster("a.tif", classes, transform=transform)],
        categorical_factors=[write_raster("b.tif", classes, transform=transform)],
    )
    expected = np.full((30, 40), np.nan)
    expected[:10, :10], expected[:20, 10:20] = 1, 7
    np.testing.assert_array_equal(bands["b"], expected)
    assert np.nanmin(bands["a"]) >= 1 and (np.isnan(bands["a"]) == np.isnan(expected)).all()
    assert '"a" has values on 25.0%' in log


def test_add_factors_with_features_outside_grid_measures_distance_to_them():
    roads = write_vector(
        "roads.gpkg", [make_line((-5, 10), (50, 10)), make_line((-50, 44), (80, 44))]
    )
    bands = add_to_stack(
        distance_to=[
            roads,
            write_vector("town.gpkg", [make_point(-100, 0)]),
            write_vector("lake.gpkg", [make_box(0, 0, 30, 5)]),
        ]
    )
    np.testing.assert_allclose(
        bands["to_roads"], 30 * np.minimum(abs(COLUMN - 10), 44 - COLUMN), rtol=0.01
    )
    np.testing.assert_allclose(bands["to_town"], 30 * np.hypot(ROW + 100, COLUMN), rtol=1e-5)
    np.testing.assert_allclose(bands["to_lake"], 30 * np.maximum(COLUMN - 4, 0), atol=30)


def test_add_factors_with_duplicate_name_or_disjoint_extent_renames_or_raises():
    assert list(add_to_stack(factors=[write_raster("height.tif", ROW.astype("f4"))])) == [
        "height",
        "height_2",
    ]
    with pytest.raises(InputError, match='"far" does not overlap "stack"'):
        add_to_stack(factors=[write_raster("far.tif", ROW.astype("f4"), "EPSG:32618")])


@pytest.mark.parametrize("method", METHODS)
def test_categorical_factor_with_unseen_category_gives_accurate_finite_map(method):
    soil = np.random.default_rng(0).choice(np.array([10, 20, 30], np.uint8), (90, 120))
    floods = (soil == 20).astype(np.uint8)  # no order of the codes separates this class
    soil[:5], floods[:5] = 99, 255
    factors = Factors(categorical_factors=[write_raster("soil.tif", soil)])
    inputs = write_raster("dem.tif", make_random_dem()), write_raster("f.tif", floods, nodata=255)
    trained = map_susceptibility(
        *inputs,
        "p.tif",
        factors=factors,
        method=method,
        count=200,
        folds=2,
        feature_set="Classic six",
    )
    assert trained.auc > 0.97
    assert np.isfinite(read_raster("p.tif")).all()


def add_single_factor(factor, kind="factors", **stack):
    api.add_factors(
        write_raster("s.tif", make_random_dem((10, 10)), names=["h"], **stack),
        api.Factors(**{kind: [factor]}),
        "o.tif",
    )
    bands = read_bands("o.tif")
    assert len(bands) == 2
    return [*bands.values()][1]


@pytest.mark.parametrize(
    ("dtype", "fill_value"),
    [("i2", 32767), ("u2", 65535), ("i4", -(2**31)), ("i4", 2**31 - 1), ("u4", 2**32 - 1)],
)
def test_add_factors_with_undeclared_integer_extremes_masks_them(dtype, fill_value):
    values = np.where(np.eye(10), fill_value, 5).astype(dtype)
    np.testing.assert_array_equal(
        add_single_factor(write_raster("f.tif", values)), np.where(np.eye(10), np.nan, 5)
    )


def test_add_factors_with_alpha_band_uses_it_as_mask():
    with gdal.Open(
        write_raster("f.tif", [5 * ONES.astype("f4"), 255 - 255 * np.eye(10, dtype="f4")]),
        gdal.GA_Update,
    ) as dataset:
        dataset.GetRasterBand(2).SetColorInterpretation(gdal.GCI_AlphaBand)
    np.testing.assert_array_equal(add_single_factor("f.tif"), np.where(np.eye(10), np.nan, 5))


def test_add_factors_with_transposed_raster_keeps_values():
    values = np.random.default_rng(0).random((10, 10), "f4")
    transposed = write_raster(
        "f.tif", values.T, transform=(WEST, 0, CELL_SIZE, NORTH, -CELL_SIZE, 0)
    )
    np.testing.assert_allclose(add_single_factor(transposed), values, atol=1e-5)


def test_add_factors_with_codes_beyond_float32_raises_input_error():
    with pytest.raises(api.InputError, match="cannot tell apart"):
        add_single_factor(
            write_raster("f.tif", 20_000_001 + np.eye(10, dtype="i4")), "categorical_factors"
        )


def test_longitudes_from_0_to_360_in_factor_or_stack_are_wrapped():
    climate = np.tile(np.arange(360, dtype="f4"), (180, 1))
    world = write_raster("f.tif", climate, "EPSG:4326", (0, 1, 0, 90, 0, -1))
    actual = add_single_factor(world, crs="EPSG:4326", transform=(-85, 0.1, 0, 40, 0, -0.1))
    np.testing.assert_allclose(actual[0], 274.55 + 0.1 * np.arange(10), atol=1e-3)
    antimeridian_stack = write_raster(
        "d.tif", make_random_dem((10, 10)), "EPSG:4326", (179.5, 0.1, 0, -16, 0, -0.1)
    )
    area = write_vector(
        "a.gpkg", ["POLYGON ((-180 -18, -179.8 -18, -179.8 -15, -180 -15, -180 -18))"], "EPSG:4326"
    )
    api.sample_unlabeled(antimeridian_stack, "u.gpkg", area=area)
    assert len(read_table("u.gpkg")["label"]) == 20
