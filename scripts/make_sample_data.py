"""Rebuild resources/sample: real USGS terrain, a simulated flood, and synthetic assets."""

from collections.abc import Iterable, Mapping

from environments import ROOT, restart_in_environment

if __name__ == "__main__":
    restart_in_environment()

import numpy as np
from matplotlib import cbook
from numpy.typing import NDArray
from osgeo import gdal, ogr
from scipy import ndimage

from flood_susceptibility.core import SILENT
from flood_susceptibility.io.crs import create_spatial_reference, export_wkt
from flood_susceptibility.io.grid import Grid
from flood_susceptibility.io.raster.polygonize import polygonize_regions
from flood_susceptibility.io.raster.resample import wrap_array
from flood_susceptibility.io.vector.writer import (
    VectorOutput,
    iter_point_geometries,
    write_features,
)
from flow_simulation import simulate_peak_depths

OUTPUT_DIRECTORY = ROOT / "resources" / "sample"
RUNOFF_BY_PERIOD = {10: 0.07, 100: 0.15, 500: 0.21}  # metres; the periods are made up
STORM_DURATION, DURATION = 6 * 3600, 10 * 3600  # seconds
FLOOD_DEPTH = 0.3  # metres
MIN_PATCH_SIZE = 5  # cells; smaller patches are ponding in the DEM's pits
STUDY_WINDOW = slice(20, 324), slice(110, 330)
ASSET_COUNT, EVENT_COUNT = 1500, 150


def load_jacksboro_dem() -> tuple[NDArray, Grid]:
    data = cbook.get_sample_data("jacksboro_fault_dem.npz")
    north = max(float(data["ymin"]), float(data["ymax"]))  # the file has the two swapped
    transform = (float(data["xmin"]), float(data["dx"]), 0, north, 0, -float(data["dy"]))
    return data["elevation"], Grid(
        transform, data["elevation"].shape, export_wkt(create_spatial_reference("EPSG:4269"))
    )


def simulate_flood_depths(elevation: NDArray, grid: Grid, runoff: float) -> NDArray:
    width, height = float(grid.sizes.width.mean()), float(grid.sizes.height.mean())
    depths = simulate_peak_depths(elevation, width, height, runoff, STORM_DURATION, DURATION)
    patch_labels, _ = ndimage.label(depths > FLOOD_DEPTH, np.ones((3, 3)))
    is_large = np.bincount(patch_labels.ravel())[patch_labels] >= MIN_PATCH_SIZE
    return np.where((patch_labels > 0) & is_large, depths, 0)


def write_depths(depths: NDArray, grid: Grid, period: int) -> None:
    dataset = wrap_array(depths.round(2).astype(np.float32), grid)
    dataset.GetRasterBand(1).SetUnitType("m")
    path = OUTPUT_DIRECTORY / f"depth_{period}.tif"
    gdal.Translate(str(path), dataset, noData=np.nan, creationOptions=["COMPRESS=DEFLATE"])


def write_layer(
    name: str,
    geometries: Iterable[ogr.Geometry],
    geometry_type: int,
    grid: Grid,
    columns: Mapping[str, NDArray],
) -> None:
    path = OUTPUT_DIRECTORY / f"{name}.gpkg"
    path.unlink(missing_ok=True)
    write_features(VectorOutput(path, name), columns, SILENT, (geometries, geometry_type, grid.crs))


def main() -> None:
    gdal.UseExceptions()
    OUTPUT_DIRECTORY.mkdir(parents=True, exist_ok=True)
    elevation, grid = load_jacksboro_dem()
    options = ["COMPRESS=DEFLATE", "PREDICTOR=2"]
    gdal.Translate(
        str(OUTPUT_DIRECTORY / "dem.tif"), wrap_array(elevation, grid), creationOptions=options
    )
    study_mask = np.zeros(grid.shape, bool)
    study_mask[STUDY_WINDOW] = True
    depths = {}
    for period, runoff in RUNOFF_BY_PERIOD.items():
        depths[period] = np.where(
            study_mask, simulate_flood_depths(elevation, grid, runoff), np.nan
        )
        write_depths(depths[period], grid, period)
    flooded = depths[100] > 0
    for name, mask in (("floods", flooded), ("study_area", study_mask)):
        geometries = [
            geometry for _, geometry in polygonize_regions(mask.view(np.uint8), grid, SILENT)
        ]
        source = np.full(len(geometries), "simulated", object)
        write_layer(name, geometries, ogr.wkbPolygon, grid, {"source": source})
    generator = np.random.default_rng(0)
    event_points = grid.get_centres(
        generator.choice(np.flatnonzero(flooded), EVENT_COUNT, replace=False)
    )
    write_layer(
        "events",
        iter_point_geometries(event_points),
        ogr.wkbPoint,
        grid,
        {"event": np.arange(EVENT_COUNT) + 1},
    )
    weights = 1 / (1 + np.hypot(*np.gradient(elevation.astype(float)))).ravel()
    asset_points = grid.get_centres(
        generator.choice(grid.cell_count, ASSET_COUNT, replace=False, p=weights / weights.sum())
    )
    values = generator.lognormal(12, 0.5, ASSET_COUNT).round(-3)
    write_layer(
        "assets", iter_point_geometries(asset_points), ogr.wkbPoint, grid, {"value": values}
    )


if __name__ == "__main__":
    main()
