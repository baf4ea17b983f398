"""The parts of accuracy.py that test depths, annual probabilities and losses.

They need DATA/muncy and DATA/houston with depth_<years>.tif in metres, on a DEM in feet, and
DATA/crescentcity with depth_event.tif.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from osgeo import gdal

from default_accuracy import Rows, read_raster
from flood_susceptibility import api
from flood_susceptibility.core.resources import RESOURCES
from flood_susceptibility.io.raster.reader import Raster

PERIODS = (10, 50, 100, 500)
FEET: dict[str, Any] = {"z_unit": "US survey feet"}
ASSET_COUNT = 5000


def write_like(path: str, template: Path, values: NDArray) -> str:
    with gdal.Translate(path, template, outputType=gdal.GDT_Float32, noData=np.nan) as dataset:
        dataset.WriteArray(values.astype(np.float32))
    return path


def compute_csi(actual: NDArray, expected: NDArray) -> str:
    return f"{np.sum(actual & expected) / np.sum(actual | expected):.3f}"


def compute_rmse(errors: NDArray) -> str:
    return f"{np.sqrt(np.mean(np.square(errors))):.3f}"


def coarsen_mask(mask: NDArray) -> NDArray:
    """Give each block of 3 by 3 cells its majority."""
    padded = np.pad(mask, [(0, -size % 3) for size in mask.shape], "edge")
    blocks = padded.reshape(-1, 3, padded.shape[1] // 3, 3).mean(axis=(1, 3)) > 0.5
    return blocks.repeat(3, 0).repeat(3, 1)[: mask.shape[0], : mask.shape[1]]


def score_depths(data_root: Path) -> Rows:
    """Yield the RMSE over the truly flooded cells. A cell without a depth counts as 0."""
    yield ["Flood", "True extent", "Coarsened", "Flipped", "Mean uncertainty"]
    for area, name, options in (
        (data_root / "muncy", "depth_10", FEET),
        (data_root / "muncy", "depth_100", FEET),
        (data_root / "houston", "depth_10", FEET),
        (data_root / "houston", "depth_100", FEET),
        (data_root / "crescentcity", "depth_event", {}),
        (RESOURCES / "sample", "depth_100", {}),
    ):
        expected, cells = read_raster(area / f"{name}.tif"), []
        flooded = expected > 0
        flipped = flooded ^ (np.random.default_rng(0).random(flooded.shape) < 0.02)
        for mask in (flipped, coarsen_mask(flooded), flooded):
            floods = write_like("f.tif", area / "dem.tif", np.where(expected >= 0, mask, np.nan))
            api.estimate_flood_depth(
                area / "dem.tif", floods, "d.tif", output_uncertainty="u.tif", **options
            )
            cells.insert(0, compute_rmse((np.nan_to_num(read_raster("d.tif")) - expected)[flooded]))
        yield [f"{area.name}, {name}", *cells, f"{np.nanmean(read_raster('u.tif')):.2f}"]


def map_periods(area: Path, maps: Sequence[Any], periods: Sequence[int], **options: Any) -> NDArray:
    options |= {"map_unit": "Metres", "output_depths": "d.tif", **FEET}
    api.map_annual_probability(area / "dem.tif", maps, periods, "p.tif", **options)
    return read_raster("p.tif")


def score_omitted_periods(data_root: Path) -> Rows:
    yield ["Area", "Left out", "CSI from depths", "From extents alone"]
    for area in (data_root / "muncy", data_root / "houston"):
        for omitted in (50, 100):
            periods = [period for period in PERIODS if period != omitted]
            maps = [area / f"depth_{period}.tif" for period in periods]
            masks = [write_like(path.name, path, read_raster(path) > 0) for path in maps]
            expected = read_raster(area / f"depth_{omitted}.tif") > 0
            results = (
                map_periods(area, maps, periods),
                map_periods(area, masks, periods, map_type="Extent"),
            )
            scores = (compute_csi(probability >= 1 / omitted, expected) for probability in results)
            yield [area.name, f"{omitted} years", *scores]


def score_extended_periods(data_root: Path) -> Rows:
    """Yield the scores in muncy's east, with a made-up portfolio of equal values spread evenly."""
    yield ["Return period", "CSI", "Depth RMSE (m)"]
    area = data_root / "muncy"
    maps = [area / f"depth_{period}.tif" for period in PERIODS]
    expected = np.array([read_raster(path) for path in maps])
    is_east = np.indices(expected.shape[1:])[1] >= expected.shape[2] // 2
    with Raster(maps[0]) as raster:
        cells = np.random.default_rng(0).choice(np.flatnonzero(is_east), ASSET_COUNT)
        rows, crs = (
            np.column_stack([raster.grid.get_centres(cells), cells * 0 + 1]),
            raster.grid.crs,
        )
    np.savetxt("assets.csv", rows, "%.2f", ",", header="x,y,value", comments="")
    western = [
        write_like(path.name, path, np.where(is_east, np.nan, depths))
        for path, depths in zip(maps, expected, strict=True)
    ]
    losses, curve = [], "JRC North America residential"
    for sources in (maps, western):
        map_periods(area, sources, PERIODS, extend=True)
        losses.append(
            api.compute_expected_loss(
                "d.tif", "assets.csv", "loss.csv", value_field="value", curve=curve, table_crs=crs
            )
        )
    for period, actual, depths in zip(PERIODS, read_raster("d.tif"), expected, strict=False):
        csi = compute_csi(actual[is_east] > 0, depths[is_east] > 0)
        yield [f"{period} years", csi, compute_rmse((actual - depths)[is_east & (depths > 0)])]
    yield ["Annual loss, against that of the full grids", f"{losses[1] / losses[0] - 1:+.1%}", ""]
