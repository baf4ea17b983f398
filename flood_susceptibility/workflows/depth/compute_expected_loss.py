"""Compute the expected annual flood loss of assets."""

import numpy as np

from ...analysis.depth.choices import SCREENING_NOTE
from ...analysis.depth.rasters import find_depth_bands, format_period
from ...analysis.districts import Districts
from ...analysis.loss.asset_depths import sample_bands_at_assets
from ...analysis.loss.curves import load_curves
from ...analysis.loss.losses import (
    Portfolio,
    describe_unassessed_assets,
    enforce_rising_depths,
    read_asset_values,
    read_floor_heights,
)
from ...core import SILENT, InputError, Job, validate_choice
from ...features.vector_features import open_polygons
from ...io.dem.checks import determine_elevation_unit
from ...io.dem.choices import AUTOMATIC, ELEVATION_UNITS
from ...io.gdal_errors import enable_gdal_exceptions
from ...io.grid import make_overlap_error
from ...io.output_transaction import OutputTransaction
from ...io.raster.reader import Raster
from ...io.report_target import stage_report
from ...io.sources import PathLike, Source
from ...io.tables.coordinate_fields import TableOptions
from ...io.tables.reader import open_vector
from ...io.vector.writer import copy_features, stage_vector, write_features


@enable_gdal_exceptions()
def compute_expected_loss(
    depths: Source,
    assets: Source,
    output: PathLike | None,
    *,
    value_field: str,
    curve: str | None = None,
    curve_table: Source | None = None,
    curve_field: str | None = None,
    floor_height_field: str | None = None,
    no_loss_period: float = 2,
    districts: Source | None = None,
    district_field: str | None = None,
    map_unit: str = AUTOMATIC,
    x_field: str | None = None,
    y_field: str | None = None,
    table_crs: str | None = None,
    output_summary: PathLike | None = None,
    output_report: PathLike | None = None,
    title: str | None = None,
    output_figures: PathLike | None = None,
    job: Job = SILENT,
) -> float:
    """Write each asset's depth and loss by return period, and its expected annual loss.

    An asset outside the map, without a value or without a curve is not assessed, but counted.

    Parameters
    ----------
    depths : Source
        Raster with a band depth_<years> for each period, as `map_annual_probability` writes.
    assets : Source
        Points, footprints, or a table with coordinates. A footprint gets its cells' mean depth.
    output : PathLike or None
        Copy of `assets` with depth_<years> (m), loss_<years>, annual_loss and curve. Writing it
        takes most of the time.
    value_field : str
        Numeric field of `assets`: the loss at a damage of 1.
    curve : str, optional
        Name of a JRC curve, such as "JRC Europe residential". Give this or `curve_table`.
    curve_table : Source, optional
        Table with the columns depth (m above the floor), damage (0 to 1) and optionally curve.
    curve_field : str, optional
        Field of `assets` with the name of each one's curve.
    floor_height_field : str, optional
        Field of `assets` with the floor's height above the ground, in metres.
    no_loss_period : float
        The return period, in years, at which the loss is 0. From 1 to the shortest period.
    districts : Source, optional
        Polygons to sum by.
    district_field : str, optional
        Name field of `districts`, as in `exposure`.
    map_unit : str
        Unit of `depths`. "Automatic" uses the unit that the file states, else metres; it is
        refused if the CRS is in feet.
    x_field, y_field, table_crs : str, optional
        Coordinate fields and CRS of a table without geometry. Default: detected.
    output_summary : PathLike, optional
        Table of counts and sums, with a row for each district.
    output_report : PathLike, optional
        HTML report with the loss-exceedance curve.
    title : str, optional
        Title of the report.
    output_figures : PathLike, optional
        Directory for the report's figures, each as SVG and PNG (300 dpi), with its data as CSV.
    job : Job
        Progress, cancellation, logging and threads.

    Returns
    -------
    float
        The expected annual loss of all assessed assets, in the unit of `value_field`.

    Raises
    ------
    InputError
        If no asset lies on the map, or an input is invalid.
    """
    map_unit = validate_choice((AUTOMATIC, *ELEVATION_UNITS), map_unit, "MAP_UNIT")
    curve_set, (read_job, write_job) = load_curves(curve, curve_table, job), job.split(1, 4)
    with OutputTransaction(depths, assets, curve_table, districts) as outputs:
        asset_output, summary_output = (
            None if path is None else stage_vector(outputs, path)
            for path in (output, output_summary)
        )
        report = stage_report(outputs, output_report, output_figures, title)
        fields = [value_field, curve_field, floor_height_field]
        vector = open_vector(assets, job, TableOptions(x_field, y_field, table_crs), fields)
        vector.require_crs()
        values = read_asset_values(vector, value_field)
        floor_heights = read_floor_heights(vector, floor_height_field, job)
        curve_indices = curve_set.assign_curves(vector, curve_field)
        polygons = None if districts is None else open_polygons(districts, job)
        with Raster(depths) as raster:
            grid, (bands, modelled_band) = raster.grid, find_depth_bands(raster)
            if not 1 <= no_loss_period <= min(bands):
                raise InputError(
                    f"NO_LOSS_PERIOD is {no_loss_period:g}, but must be from 1 to the "
                    f"shortest return period, {format_period(min(bands))} years."
                )
            _, metres_per_unit = determine_elevation_unit(raster, map_unit, job, "MAP_UNIT", True)
            points, numbers = vector.read_points(grid), [*bands.values(), modelled_band]
            table = sample_bands_at_assets(
                raster, list(filter(None, numbers)), vector, points, metres_per_unit, read_job
            )
            if np.isnan(table).all():
                raise make_overlap_error(vector.layer, vector.describe_extent(), raster.layer, grid)
        portfolio = Portfolio(
            np.array(list(bands)),
            no_loss_period,
            enforce_rising_depths(table[:, : len(bands)] * metres_per_unit, job),
            values,
            floor_heights,
            curve_set.curves,
            curve_indices,
            table[:, -1] > 0 if modelled_band else None,
        )
        summary = totals = portfolio.sum_by_group(np.zeros(len(values), np.intp), 1)
        unassessed_text, annual_loss = (
            describe_unassessed_assets(totals),
            float(totals["annual_loss"][0]),
        )
        if not totals["assessed"][0]:
            raise InputError(f"No asset can be assessed. {unassessed_text}")
        if unassessed_text:
            job.warn(unassessed_text)
        job.log(
            f"The expected annual loss of {totals['assessed'][0]:,} assets is {annual_loss:,.2f}. "
            f"Damage curve: {totals['curve'][0]}. {SCREENING_NOTE}"
        )
        columns = portfolio.make_asset_columns()
        if polygons is not None:
            district_map = Districts(polygons, district_field, grid)
            district_map.warn_if_disjoint(raster.layer, grid, job)
            groups, names = district_map.locate_points(points, job), district_map.names
            columns["district"] = names[groups]
            names = names if groups.max() == len(names) - 1 else names[:-1]
            summary = {"district": names, **portfolio.sum_by_group(groups, len(names))}
        if asset_output:
            copy_features(asset_output, vector, columns, write_job, rename_conflicts=True)
        if summary_output:
            write_features(summary_output, summary, job.disable_progress())
        if report:
            from ...report.sections.loss import write_loss_report

            metadata = {"Assets": vector.layer.name, "Depths": raster.layer.name}
            write_loss_report(report, portfolio, totals, summary, metadata, job)
    return annual_loss
