"""Sum assets, their values and their sizes by zone and district."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..core import Job, make_slices
from ..io.geometry.geometry_batches import pack_geometries
from ..io.geometry.overlay import measure_by_class
from ..io.geometry.ragged_array import RaggedGeometryArray
from ..io.grid import Grid, Window, make_overlap_error
from ..io.palettes import ZONE_CLASSES
from ..io.raster.reader import Raster
from ..io.raster.resample import NEAREST, Resampler
from ..io.tables.columns import parse_amounts
from ..io.vector.point_locations import check_point_locations
from ..io.vector.reader import Vector
from ..io.vector.writer import VectorOutput, copy_features, make_nullable
from .districts import Districts
from .zones import read_zone_legend

_ZONE_COUNT = 1 + len(ZONE_CLASSES)
_MEASURE_BY_DIMENSION = {1: "length_m", 2: "area_m2"}
_MAX_SUBCELLS_PER_SIDE = 1024
ExposureSums = dict[str, NDArray]  # each by district and zone, where zone 0 is outside the map


class ZoneLegend(NamedTuple):
    """The name and the value range of each zone, indexed by zone number."""

    names: NDArray
    ranges: NDArray

    @classmethod
    def from_raster(cls, raster: Raster) -> Self:
        names, ranges = read_zone_legend(raster)
        return cls(np.array(["Outside the map", *names], object), np.array([None, *ranges], object))


def tabulate_exposure(
    sums: ExposureSums, districts: Districts, legend: ZoneLegend
) -> dict[str, NDArray]:
    district_indices = np.arange(len(districts.names))
    if len(district_indices) > 1 and not any(np.nansum(table[-1]) for table in sums.values()):
        district_indices = district_indices[:-1]
    district = np.repeat(district_indices, _ZONE_COUNT)
    zone = np.tile(np.roll(range(_ZONE_COUNT), -1), len(district_indices))
    return {
        **({"district": districts.names[district]} if len(districts.names) > 1 else {}),
        "zone": make_nullable(zone, zone == 0),
        "name": legend.names[zone],
        **{name: table[district, zone] for name, table in sums.items()},
        **({"range": legend.ranges[zone]} if any(legend.ranges) else {}),
    }


def _sum_by_zone(
    district: NDArray, zone: NDArray, weights: NDArray | None, district_count: int
) -> NDArray:
    flat_index = np.ravel(district * _ZONE_COUNT + zone)
    sums = np.bincount(flat_index, weights, district_count * _ZONE_COUNT)
    return sums.reshape(district_count, -1)


def sum_vector_exposure(
    vector: Vector,
    value_field: str | None,
    raster: Raster,
    zone_array: NDArray,
    districts: Districts,
    assets_output: VectorOutput | None,
    job: Job,
) -> ExposureSums:
    """Sum assets and their total values by the zone and district of a representative point."""
    grid, district_count = raster.grid, len(districts.names)
    locate_job, measure_job, write_job = job.split(
        1, 4 * bool(vector.dimension), 4 * bool(assets_output)
    )
    points = vector.read_points(grid)
    cells = grid.find_cells(points, grid.crs)
    if vector.raw_points is not None:
        check_point_locations(vector, cells, grid, raster.layer, job)
    zone = np.where(cells < 0, 0, zone_array.take(cells))
    district = districts.locate_points(points, job)
    locate_job.report_progress(1)
    values = np.full(vector.row_count, np.nan)
    sums = {
        "count": _sum_by_zone(district, zone, None, district_count),
        "value": np.full((district_count, _ZONE_COUNT), np.nan),
    }
    if value_field:
        values = parse_amounts(vector.read_column(value_field), vector.layer, value_field)
        if missing_count := int(np.isnan(values).sum()):
            job.warn(
                f'{missing_count:,} assets have no "{value_field}": they are counted, but add '
                "no value."
            )
        sums["value"] = _sum_by_zone(district, zone, np.nan_to_num(values), district_count)
    if vector.dimension:
        asset_values = np.nan_to_num(values)
        parts = _split_assets(vector, district, districts, grid, job)
        measures, prorated, has_size = _measure_parts(
            parts, cells, asset_values, zone_array, grid, district_count, measure_job
        )
        sums |= measures
        if value_field:  # an asset without length or area keeps its value at its point
            sums["spread_value"] = prorated + _sum_by_zone(
                district, zone, asset_values * ~has_size, district_count
            )
    is_all_outside = vector.row_count > 0 and (cells < 0).all()
    if is_all_outside and not any(np.nansum(table[:, 1:]) for table in sums.values()):
        error = make_overlap_error(vector.layer, vector.describe_extent(), raster.layer, grid)
        job.warn(str(error))
    if assets_output:
        legend = ZoneLegend.from_raster(raster)
        columns = {"zone": make_nullable(zone, zone == 0), "zone_name": legend.names[zone]}
        columns |= {"zone_range": legend.ranges[zone]} if any(legend.ranges) else {}
        columns |= {"district": districts.names[district]} if district_count > 1 else {}
        copy_features(assets_output, vector, columns, write_job, rename_conflicts=True)
    return sums


class _AssetParts(NamedTuple):
    """Geometries that each lie in one district. `asset` is -1 for those replaced by parts."""

    geometries: RaggedGeometryArray
    asset: NDArray
    district: NDArray


def _split_assets(
    vector: Vector, district: NDArray, districts: Districts, grid: Grid, job: Job
) -> _AssetParts:
    """Split the assets near district borders. The others keep their point's `district`."""
    geometries, asset = vector.read_ragged_array(grid), np.arange(vector.row_count)
    border_rows = np.flatnonzero(districts.is_near_border(geometries.boxes, job))
    candidates = job.iter_cancellable(
        zip(border_rows.tolist(), vector.read_valid_geometries(border_rows, grid), strict=True)
    )
    records = [
        (row, *part) for row, geometry in candidates for part in districts.split_geometry(geometry)
    ]
    if not records:
        return _AssetParts(geometries, asset, district)
    asset[border_rows] = -1
    part_assets, part_districts, parts = zip(*records, strict=True)
    part_arrays = (
        RaggedGeometryArray.from_batch(pack_geometries(parts[chunk]))
        for chunk in job.iter_cancellable(make_slices(0, len(records), 1000))
    )
    return _AssetParts(
        RaggedGeometryArray.from_parts([geometries, *part_arrays]),
        np.append(asset, part_assets),
        np.append(district, part_districts),
    )


def _measure_parts(
    parts: _AssetParts,
    cells: NDArray,
    values: NDArray,
    zone_array: NDArray,
    grid: Grid,
    district_count: int,
    job: Job,
) -> tuple[ExposureSums, NDArray, NDArray]:
    """Return lengths or areas and prorated values by district and zone, and `has_size` by asset.

    Assets are sorted by `cells`, so that each batch reads only a few rows of `zone_array`.
    """
    geometries, asset, district = parts
    order = np.argsort(cells[asset])
    prorated, has_size = np.zeros((district_count, _ZONE_COUNT)), np.zeros(len(values), bool)
    tables = ExposureSums()

    def measure_batch(batch: NDArray) -> NDArray:
        selection = geometries.select_geometries(batch)
        return measure_by_class(selection, zone_array, _ZONE_COUNT, grid, job)

    for dimension, name in _MEASURE_BY_DIMENSION.items():
        indices = order[((geometries.dimensions == dimension) & (asset >= 0))[order]]
        if len(indices) == 0:
            continue
        measures = np.concatenate(job.map_items(measure_batch, geometries.make_batches(indices)))
        part_asset = asset[indices]
        np.add.at(tables.setdefault(name, np.zeros(prorated.shape)), district[indices], measures)
        has_size[part_asset[measures.any(axis=1)]] = True
        asset_size = np.maximum(np.bincount(part_asset, measures.sum(axis=1)), 1e-300)[part_asset]
        np.add.at(
            prorated, district[indices], measures / asset_size[:, None] * values[part_asset, None]
        )
    return tables, prorated, has_size


def sum_zone_areas(
    zones: Raster, zone_array: NDArray, districts: Districts, job: Job
) -> ExposureSums:
    """Sum cells by the district of their centres. A percentage is of the district's zones."""

    def sum_window(window: Window) -> NDArray:
        zone = zone_array[window]
        areas = np.broadcast_to(zones.grid.sizes.area_km2[window[0], None], zone.shape)
        district = districts.locate_cells(zones.grid.crop_to(window), job)
        return _sum_by_zone(district, zone, areas.ravel(), len(districts.names))

    areas = sum(job.stream_results(sum_window, zones.make_windows()), np.zeros((1, 1)))
    areas[-1, 0] = 0  # neither mapped nor in a district
    totals = areas[:, 1:].sum(axis=1, keepdims=True)
    percents = 100 * areas / np.where(totals > 0, totals, np.nan)
    percents[:, 0] = np.nan
    return {"area_km2": areas, "area_percent": percents}


def sum_raster_exposure(
    counts: Raster, zones: Raster, districts: Districts, job: Job
) -> ExposureSums:
    """Sum `counts` by district and zone.

    A cell larger than those of `zones` is divided evenly. Other cells are assigned by their
    centres.
    """
    counts.check_single_band("counts", job)
    overlap = counts.grid.find_window(zones.grid.sample_outline(), zones.grid.crs, margin=1)
    if overlap is None:
        extent = counts.grid.describe_extent()
        raise make_overlap_error(counts.layer, extent, zones.layer, zones.grid)
    size_ratio = counts.grid.crop_to(overlap).sizes.mean_side_m / zones.grid.sizes.mean_side_m
    ratio = 1
    if size_ratio > 1.05:
        ratio = min(max(math.ceil(size_ratio - 0.01), 4), _MAX_SUBCELLS_PER_SIDE)

    def sum_cells(values: NDArray, grid: Grid) -> NDArray:
        zone = np.zeros(grid.shape, np.intp)
        if zones.grid.find_window(grid.sample_outline(), grid.crs, margin=0) is not None:
            if ratio > 1 and values.size > 1 and values.size * ratio**2 > _MAX_SUBCELLS_PER_SIDE**2:
                halves = _split_grid(grid)
                return np.add(*(sum_cells(values[half], grid.crop_to(half)) for half in halves))
            grid = grid.rescale_cells(1 / ratio)
            values = values.repeat(ratio, axis=0).repeat(ratio, axis=1) / ratio**2
            resampler = Resampler(zones, grid, NEAREST)
            zone = np.nan_to_num(resampler.read_window(grid.full_window)).astype(np.intp)
        district = districts.locate_cells(grid, job)
        return _sum_by_zone(district, zone, values.ravel(), len(districts.names))

    def sum_window(window: Window) -> NDArray:
        values = np.nan_to_num(counts.read_window([1], window)[0]).astype(float)
        if values.min() < 0:  # no count is negative, so this is undeclared nodata
            counts.undeclared_nodata.add(float(values.min()))
            values = np.maximum(values, 0)
        return sum_cells(values, counts.grid.crop_to(window))

    total = sum(job.stream_results(sum_window, counts.make_windows()), np.zeros((1, 1)))
    counts.log_undeclared_nodata(job)
    return {"count": total, "value": total}


def _split_grid(grid: Grid) -> list[Window]:
    (rows, columns), (height, width) = grid.full_window, grid.shape
    if height > width:
        return [(part, columns) for part in make_slices(0, height, -(-height // 2))]
    return [(rows, part) for part in make_slices(0, width, -(-width // 2))]
