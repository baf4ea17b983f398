"""Aggregate asset counts, values, lengths and areas, or population, by zone."""

from ...analysis.districts import Districts
from ...analysis.exposure import (
    ZoneLegend,
    sum_raster_exposure,
    sum_vector_exposure,
    sum_zone_areas,
    tabulate_exposure,
)
from ...core import SILENT, InputError, Job
from ...features.vector_features import open_polygons
from ...io.gdal_errors import enable_gdal_exceptions
from ...io.grid import Grid
from ...io.output_transaction import OutputTransaction
from ...io.palettes import ZONE_CLASSES
from ...io.raster.reader import Raster, is_raster
from ...io.sources import PathLike, Source, to_layer
from ...io.tables.coordinate_fields import TableOptions
from ...io.tables.reader import open_vector
from ...io.vector.writer import stage_vector, write_features


@enable_gdal_exceptions()
def exposure(
    zones: Source,
    assets: Source | None,
    output: PathLike,
    *,
    value_field: str | None = None,
    districts: Source | None = None,
    district_field: str | None = None,
    x_field: str | None = None,
    y_field: str | None = None,
    table_crs: str | None = None,
    output_assets: PathLike | None = None,
    job: Job = SILENT,
) -> None:
    """Write a table of the assets in each district and zone.

    An asset is counted, with its whole value, in the zone at its point or centre. Lengths (m) and
    areas (m²) are divided among the zones. Assets outside `zones` get a separate row.

    Parameters
    ----------
    zones : Source
        Raster of zones from 1 to 5, as written by `classify_zones`.
    assets : Source or None
        Points, lines, polygons, a table with coordinates, or a raster of counts per cell. With
        None, the table has each zone's area_km2, and its area_percent of the district's
        mapped land.
    output : PathLike
        Table with one row per district and zone.
    value_field : str, optional
        Numeric field of `assets` to sum.
    districts : Source, optional
        Polygons to group by.
    district_field : str, optional
        Name field of `districts`. Default: the first text field with a name for each district, else
        the row number.
    x_field, y_field : str, optional
        Coordinate fields of a table without geometry. Default: detected by name.
    table_crs : str, optional
        CRS of those coordinates. Default: WGS 84 for longitudes and latitudes.
    output_assets : PathLike, optional
        Copy of `assets` with the fields zone, zone_name, zone_range and, if any, district.
    job : Job
        Progress, cancellation, logging and threads.

    Raises
    ------
    InputError
        If `assets` is a raster and `value_field` or `output_assets` is set, or an input is invalid.
    """
    read_job, sum_job = job.split(1, 9)
    with OutputTransaction(zones, assets, districts) as outputs, Raster(zones) as raster:
        table, layer = stage_vector(outputs, output), None if assets is None else to_layer(assets)
        asset_output = None if output_assets is None else stage_vector(outputs, output_assets)
        raster.require_memory(2, job)
        raster.check_single_band("zones", job)
        polygons = None if districts is None else open_polygons(districts, job)
        vector, legend = None, ZoneLegend.from_raster(raster)
        if layer and not is_raster(layer):
            table_options = TableOptions(x_field, y_field, table_crs)
            vector = open_vector(layer, job, table_options, [value_field])
            vector.require_crs()
        classes = raster.read_classes(read_job, max_class=len(ZONE_CLASSES))

        def build_districts(grid: Grid) -> Districts:
            district_map = Districts(polygons, district_field, grid)
            district_map.warn_if_disjoint(raster.layer, grid, job)
            return district_map

        if layer is None:
            if asset_output or value_field:
                raise InputError("VALUE_FIELD and OUTPUT_ASSETS need ASSETS.")
            district_map = build_districts(raster.grid)
            sums = sum_zone_areas(raster, classes, district_map, sum_job)
        elif vector is None:
            if asset_output or value_field:
                message = "is a raster, so VALUE_FIELD and OUTPUT_ASSETS do not apply."
                raise layer.make_error(message)
            with Raster(layer) as counts:
                district_map = build_districts(counts.grid)
                sums = sum_raster_exposure(counts, raster, district_map, sum_job)
        else:
            district_map = build_districts(raster.grid)
            sums = sum_vector_exposure(
                vector, value_field, raster, classes, district_map, asset_output, sum_job
            )
        heading, key, digits = ("Counts", "count", 0) if layer else ("Areas in km²", "area_km2", 2)
        totals = zip(legend.names, sums[key].sum(axis=0), strict=True)
        job.log(f"{heading}: {'; '.join(f'{name} {total:,.{digits}f}' for name, total in totals)}.")
        write_features(table, tabulate_exposure(sums, district_map, legend), job.disable_progress())
