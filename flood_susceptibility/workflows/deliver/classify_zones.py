"""Classify a susceptibility raster into five named zones."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from osgeo import ogr

from ...analysis.susceptibility_map import SusceptibilityMap
from ...analysis.zone_choices import AUTOMATIC_RULE
from ...analysis.zone_rules import ZoneRule
from ...analysis.zones import Zone, write_zones
from ...core import SILENT, Job
from ...evidence.evidence import read_evidence
from ...evidence.inputs import FloodInputs
from ...evidence.labels import build_labels
from ...io.gdal_errors import enable_gdal_exceptions
from ...io.output_transaction import GEOTIFF_SUFFIXES, OutputTransaction
from ...io.raster.polygonize import make_multipolygon, polygonize_regions, sieve_regions
from ...io.raster.reader import Raster
from ...io.resource_limits import attach_workspace
from ...io.sources import PathLike, Source
from ...io.vector.writer import VectorOutput, stage_vector, write_features


@enable_gdal_exceptions()
def classify_zones(
    susceptibility: Source,
    output: PathLike,
    *,
    rule: str = AUTOMATIC_RULE,
    breaks: Sequence[float] | None = None,
    floods: FloodInputs | None = None,
    band: str | int | None = None,
    low_is_prone: bool = False,
    output_polygons: PathLike | None = None,
    least_cells: int = 4,
    job: Job = SILENT,
) -> list[Zone]:
    """Write a raster of five zones, from very low to very high susceptibility.

    Parameters
    ----------
    susceptibility : Source
        Raster of probabilities, or of any index that ranks flood-prone cells.
    output : PathLike
        GeoTIFF of zones from 1 (very low) to 5 (very high), with an attribute table.
    rule : str
        "Automatic", "Flood capture", "Probability breaks", "Quantiles" or "Natural breaks".
    breaks : sequence of float, optional
        Four increasing numbers: raster values, or fractions (0 to 1) of the floods or of the area
        below each break, depending on `rule`.
    floods : FloodInputs, optional
        Flood evidence from which flood capture is computed.
    band : str or int, optional
        Name or 1-based number of the band, if `susceptibility` has several.
    low_is_prone : bool
        Whether low values are flood-prone, as for a height above rivers.
    output_polygons : PathLike, optional
        Polygon layer with the fields zone, name and range.
    least_cells : int
        Minimum size of a polygon, in cells. Smaller regions are merged into their largest
        neighbour, in `output_polygons` only.
    job : Job
        Progress, cancellation, logging and threads.

    Returns
    -------
    list of Zone
        The value range, area (km²) and flood capture of each zone, from zone 1 to 5.

    Raises
    ------
    InputError
        If `susceptibility` comes from a model with no skill, or an input is invalid.
    """
    zone_rule = ZoneRule(rule, breaks)
    job = attach_workspace(job, output)
    mask_job, label_job, zone_job, polygon_job = job.split(
        bool(floods), bool(floods), 3, 6 * bool(output_polygons)
    )
    with (
        OutputTransaction(susceptibility, *(floods.sources if floods else ())) as outputs,
        job.workspace,
        SusceptibilityMap(susceptibility, job, band, low_is_prone) as source,
    ):
        path = outputs.stage_file(output, *GEOTIFF_SUFFIXES)
        polygon_output = None if output_polygons is None else stage_vector(outputs, output_polygons)
        if source.tags.get("SKILL") == "NONE":
            raise source.layer.make_error(
                "comes from a model with no skill on held-out ground, so hazard zones would "
                "mislead. Train with more or better flood evidence."
            )
        source.require_memory(16 * bool(polygon_output), job)
        label_classes = None
        if floods:  # only flooded cells are used, so floods.coverage is ignored
            evidence = read_evidence(floods, source.to_target(job), label_job)
            label_classes = build_labels(
                evidence, source.read_valid_mask([source.band_number], mask_job), job
            ).classes
        zones = write_zones(source, path, zone_rule, zone_job, label_classes)
        if polygon_output:
            _write_polygons(path, zones, polygon_output, least_cells, polygon_job)
    return zones


def _write_polygons(
    path: Path, zones: list[Zone], output: VectorOutput, min_cell_count: int, job: Job
) -> None:
    read_job, polygonize_job, write_job = job.split(1, 4, 3)
    with Raster(path) as raster:
        values, grid = raster.read_classes(read_job), raster.grid
    regions = polygonize_regions(sieve_regions(values, grid, min_cell_count), grid, polygonize_job)
    zone_numbers = np.array([number for number, _ in regions], int)
    columns = {
        "zone": zone_numbers,
        "name": np.array([zone.name for zone in zones], object)[zone_numbers - 1],
        "range": np.array([zone.range for zone in zones], object)[zone_numbers - 1],
    }
    geometries = (make_multipolygon([polygon]) for _, polygon in regions)
    write_features(output, columns, write_job, (geometries, ogr.wkbMultiPolygon, grid.crs))
