"""Benchmark inputs, one directory per size. The floods are synthetic, which suffices for timing."""

import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from osgeo import gdal, ogr
from scipy import ndimage

from flood_susceptibility.core import SILENT
from flood_susceptibility.core.tiling import make_tiles
from flood_susceptibility.estimators.registry import FOREST, METHODS
from flood_susceptibility.evidence.inputs import FloodInputs
from flood_susceptibility.features.stack import Stack
from flood_susceptibility.io.crs import transform_points
from flood_susceptibility.io.grid import Grid
from flood_susceptibility.io.raster.geotiff import FOR_ANALYSIS, create_geotiff
from flood_susceptibility.io.raster.reader import Raster
from flood_susceptibility.io.vector.writer import (
    VectorOutput,
    iter_point_geometries,
    make_line_geometry,
    write_features,
)
from flood_susceptibility.training.inputs import TrainingInputs
from flood_susceptibility.workflows.deliver.classify_zones import classify_zones
from flood_susceptibility.workflows.depth.map_annual_probability import map_annual_probability
from flood_susceptibility.workflows.features.catchment_factors import catchment_factors
from flood_susceptibility.workflows.features.terrain_features import terrain_features
from flood_susceptibility.workflows.predict.predict_raster import predict_raster
from flood_susceptibility.workflows.samples.sample_labeled import sample_labeled
from flood_susceptibility.workflows.samples.sample_unlabeled import sample_unlabeled
from flood_susceptibility.workflows.train.train import train

SIDE_LENGTHS = {"small": 1140, "large": 3600, "huge": 9750}
SAMPLE_COUNTS = {"small": 1000, "large": 10_000, "huge": 10_000}
PERIOD_FACTORS = {10: 0.6, 50: 0.9, 100: 1, 500: 1.3}  # on the water level
gdal.UseExceptions()


@dataclass(frozen=True)
class StudyAreas:
    """The input directories by size. The small area has a tenth of the large one's cells."""

    root: Path
    large: Path | None
    huge: Path | None

    def prepare_dem(self, size: str) -> Path:
        directory, source_path = self.root.resolve() / size, getattr(self, size, None)
        if not (path := directory / "dem.tif").exists():
            directory.mkdir(parents=True, exist_ok=True)
            if size == "small":
                with gdal.Open(self.prepare_dem("large") / "dem.tif") as large_dem:
                    window = [
                        0,
                        0,
                        large_dem.RasterXSize // 10**0.5,
                        large_dem.RasterYSize // 10**0.5,
                    ]
                    gdal.Translate(path, large_dem, srcWin=window).Close()
            elif source_path:
                shutil.copyfile(source_path, path)
            else:
                _run_in_subprocess("write_synthetic_dem", directory)
        return directory

    def prepare_inputs(self, size: str) -> Path:
        if not ((directory := self.prepare_dem(size)) / "zones.tif").exists():
            _run_in_subprocess("write_derived_inputs", directory)
        return directory

    def prepare_floods(self, size: str) -> Path:
        if not ((directory := self.prepare_dem(size)) / "floods.tif").exists():
            _run_in_subprocess("write_floods", directory)
        return directory

    def prepare_billion_cells(self) -> Path:
        if not (
            (directory := self.prepare_floods("huge").with_name("billion")) / "floods.tif"
        ).exists():
            directory.mkdir(exist_ok=True)
            _run_in_subprocess("write_mirrored_inputs", directory)
        return directory

    def prepare_terrain_shapes(self) -> Path:
        if not ((directory := self.prepare_dem("small")) / "shape_corridor.tif").exists():
            _run_in_subprocess("write_terrain_shapes", directory)
        return directory

    def prepare_many_samples(self) -> Path:
        if not ((directory := self.prepare_inputs("large")) / "unlabeled_100000.gpkg").exists():
            _run_in_subprocess("write_many_samples", directory)
        return directory


def _run_in_subprocess(function_name: str, directory: Path) -> None:
    """Run `function_name` in a subprocess: later children would inherit this one's peak memory."""
    code = (
        f"import sys; sys.path += {sys.path!r}; from {__name__} import *; "
        f"{function_name}({directory.name!r})"
    )
    subprocess.run([sys.executable, "-c", code], cwd=directory, check=True)


def format_cell_count(directory: Path) -> str:
    with Raster(directory / "dem.tif") as dem:
        return f"{dem.grid.cell_count / 1e6:.0f} M cells"


def _make_noise(shape: tuple[int, int], wavelength: int) -> NDArray:
    coarse = np.random.default_rng(wavelength).standard_normal(
        np.array(shape) // wavelength + 2, "f4"
    )
    return ndimage.zoom(coarse, wavelength, order=1)[: shape[0], : shape[1]]


def _write_raster(name: str, grid: Grid, values: NDArray) -> None:
    with create_geotiff(
        Path(name), grid, SILENT, values.dtype.type, purpose=FOR_ANALYSIS
    ) as raster:
        raster.write_window(grid.full_window, values)


def write_synthetic_dem(size: str) -> None:
    grid = Grid((350_000, 30, 0, 5_300_000, 0, -30), (SIDE_LENGTHS[size],) * 2, "EPSG:32632")
    relief = sum(
        0.3 * wavelength * np.abs(_make_noise(grid.shape, wavelength))
        for wavelength in (4, 16, 64, 256, 1024)
    )
    _write_raster("dem.tif", grid, np.round(100 + relief))


def write_many_samples(size: str) -> None:
    for count in (200, 1500, 15_000, 100_000):
        sample_labeled("stack.tif", FloodInputs("floods.tif"), f"samples_{count}.gpkg", count=count)
    for count in (10_000, 100_000):
        sample_unlabeled("stack.tif", f"unlabeled_{count}.gpkg", count=count)


def _write_assets(grid: Grid, count: int) -> None:
    """Write `count` points and a fifth as many L-shaped buildings, in a CRS other than `grid`'s."""
    generator, crs = np.random.default_rng(0), "EPSG:3035"
    points = transform_points(
        grid.to_coordinates(*generator.uniform(0, grid.shape, (count, 2)).T), grid.crs, crs
    )
    footprint = np.array([(0, 0), (20, 0), (20, 8), (9, 8), (9, 18), (0, 18), (0, 0)])
    buildings = (ogr.ForceToPolygon(make_line_geometry(point + footprint)) for point in points[::5])
    for name, feature_count, geometries, geometry_type in (
        ("assets", count, iter_point_geometries(points), ogr.wkbPoint),
        ("buildings", count // 5, buildings, ogr.wkbPolygon),
    ):
        output = VectorOutput(Path(f"{name}.gpkg"), name)
        write_features(
            output,
            {"value": generator.random(feature_count)},
            SILENT,
            (geometries, geometry_type, crs),
        )
    gdal.VectorTranslate("assets.shp", "assets.gpkg").Close()


def write_floods(size: str) -> tuple[Grid, NDArray, NDArray]:
    """Return the grid, the heights above the rivers, and the water level above them."""
    terrain_features("dem.tif", "hand.tif", bands=["hand_river"], inflows="Automatic")
    with Raster("hand.tif") as raster:
        grid, hand = raster.grid, raster.read_array(SILENT).to_numpy()
    water_level = np.nanquantile(hand[::7, ::7], 0.1) + 1
    water_level = water_level * np.exp(
        _make_noise(grid.shape, grid.shape[1] // 12) + _make_noise(grid.shape, 8)
    )
    _write_raster("floods.tif", grid, (hand + 1 < water_level).astype(np.uint8))
    return grid, hand, water_level


def write_mirrored_inputs(size: str) -> None:
    """Mirror the huge area's DEM and floods, to the east and the south, up to a billion cells."""
    for name in ("dem.tif", "floods.tif"):
        with Raster(f"../huge/{name}") as raster:
            source, values = raster.grid, raster.read_array(SILENT).to_numpy()
        width = 3 * source.shape[1]
        grid = Grid(source.transform, (-(-(10**9) // width), width), source.crs)
        rows, columns = (
            np.pad(np.arange(count), (0, total - count), "symmetric")
            for count, total in zip(source.shape, grid.shape, strict=True)
        )
        dtype = np.float32 if name == "dem.tif" else np.uint8
        with create_geotiff(Path(name), grid, SILENT, dtype, purpose=FOR_ANALYSIS) as target:
            for tile in make_tiles(grid.shape):
                target.write_window(tile, values[rows[tile[0]]][:, columns[tile[1]]].astype(dtype))


def write_terrain_shapes(size: str) -> None:
    """Write DEMs of awkward shapes. All but the corridor have the cell count of the real one."""
    with Raster("dem.tif") as raster:
        real = raster.read_array(SILENT).to_numpy()
    rows, columns = np.indices(real.shape)
    is_gap = columns == np.where(rows % 4 == 0, 1, real.shape[1] - 2)
    is_wall = (rows % 2 == 0) & ~is_gap | (columns % (real.shape[1] - 1) == 0)
    is_wall[-1] = True
    corridor = np.full((5000, 5000), np.nan, np.float32)
    ribbon = np.vstack([real[:1000, start : start + 50] for start in range(0, 250, 50)])
    offsets = (2475 + 2000 * np.sin(np.arange(5000) / 2100)).astype(int)[:, None]
    np.put_along_axis(corridor, offsets + np.arange(50), ribbon, axis=1)
    shapes = {
        "real": real,
        "flat": np.full(real.shape, 100),
        "noise": 100 + np.random.default_rng(0).random(real.shape),
        "winding": 100 + is_wall,
        "narrow": np.vstack([real[:, x : x + 8] for x in range(0, real.shape[1] - 7, 8)]),
        "ribbon": ribbon,
        "corridor": corridor,
    }
    for name, values in shapes.items():
        grid = Grid((350_000, 30, 0, 5_300_000, 0, -30), values.shape, "EPSG:32632")
        _write_raster(f"shape_{name}.tif", grid, values.astype(np.float32))


def write_derived_inputs(size: str) -> None:
    grid, hand, water_level = write_floods(size)
    terrain_features("dem.tif", "stack.tif")
    with Stack("stack.tif") as stack:
        names = [band.name for band in stack.bands]
    _write_raster(
        "rain.tif", grid.rescale_cells(10), 100 + 20 * _make_noise(grid.rescale_cells(10).shape, 16)
    )
    for period, factor in PERIOD_FACTORS.items():
        _write_raster(f"depth_{period}.tif", grid, np.maximum(factor * water_level - hand - 1, 0))
    del hand, water_level
    depth_maps = [f"depth_{period}.tif" for period in PERIOD_FACTORS]
    map_annual_probability(
        "dem.tif", depth_maps, [*PERIOD_FACTORS], "annual.tif", output_depths="depths.tif"
    )
    Path("curve.csv").write_text("depth,damage\n0,0\n1,0.4\n6,1\n")
    floods = FloodInputs("floods.tif")
    sample_labeled("stack.tif", floods, "samples.gpkg", count=SAMPLE_COUNTS[size])
    # The same sample count for every area's models, so that only the cell count varies.
    sample_labeled("stack.tif", floods, "for_models.gpkg")
    for method in METHODS.values():
        inputs, folds = TrainingInputs("for_models.gpkg", None, names), 5 * (method.name == FOREST)
        train(inputs, f"{method.algorithm}.floodmodel", method=method.name, folds=folds)
    predict_raster("trainforest.floodmodel", "stack.tif", "probability.tif")
    if size != "huge":
        sample_labeled("stack.tif", floods, "table.csv", count=1911)
        catchment_factors("dem.tif", "catchments.gpkg")
        _write_assets(grid, 100 * SAMPLE_COUNTS[size])
    classify_zones("probability.tif", "zones.tif")
