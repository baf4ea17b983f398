"""From a DEM and flood evidence to features, labels and raw samples."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from ..core import Job
from ..core.tiled_array import TiledArray
from ..estimators.registry import Method
from ..evidence.coverage import label_marginal_area
from ..evidence.evidence import read_evidence
from ..evidence.inputs import FloodInputs, TargetGrid
from ..evidence.labels import FROM_POINTS, LABEL_BYTES_PER_CELL, Labels, build_labels
from ..evidence.marginal_area import find_marginal_area
from ..evidence.options import AUTOMATIC_COVERAGE
from ..evidence.sampling.labeled import draw_labeled
from ..features import catalog
from ..features.derived_stacks import StackWithFactors
from ..features.factors import Factors
from ..features.river_inputs import RiverInputs
from ..features.routing import TERRAIN_BYTES_PER_CELL, route_dem
from ..features.stack import FeatureReader
from ..features.terrain_bands import make_terrain_stack
from ..io.dem.reader import DemOptions, open_dem, read_dem
from ..io.sources import Source
from ..io.tables.labels import FLOOD
from ..io.vector.writer import VectorOutput
from ..models.encoding import MAX_COLUMN_COUNT
from .samples import RawSamples, describe_dry_sources


@dataclass(frozen=True)
class FeatureInputs:
    dem: Source
    dem_options: DemOptions
    rivers: RiverInputs
    band_names: tuple[str, ...]
    factors: Factors
    stack_path: Path | None
    outputs: Mapping[Path | None, float]  # the number of Float32 bands of each other staged file


@dataclass(frozen=True)
class PreparedLabels:
    labels: Labels
    known_floods: TiledArray
    marginal_labels: Labels | None  # only if the flood map leaves tributaries out


def draw_raw_samples(
    stack: FeatureReader,
    labels: Labels,
    floods: FloodInputs,
    count: int,
    seed: int,
    job: Job,
    min_background_count: int = 0,
) -> RawSamples:
    draw = draw_labeled(labels, stack.grid, count, seed, job, min_background_count)
    return RawSamples(
        floods.layer,
        stack.bands,
        list(stack.read_cells(stack.band_numbers, draw.cells, job).T),
        draw.labels,
        draw.weights,
        {labels.dry_source},
        stack.grid.get_centres(draw.cells),
        stack.grid.crs,
        metadata={"Flood evidence as read": labels.description},
        # labels.warnings already covers point evidence.
        warnings=[*labels.warnings, *describe_dry_sources({labels.dry_source} - {FROM_POINTS})],
    )


def build_features_and_labels(
    inputs: FeatureInputs,
    floods: FloodInputs,
    method: Method,
    inflow_output: VectorOutput | None,
    job: Job,
) -> tuple[FeatureReader, PreparedLabels]:
    """Return the features, which are derived where they are read, and the labels of their cells.

    All inputs are read or validated before flow routing, so that an invalid input fails early.
    """
    evidence_job, read_job, routing_job, terrain_job, factor_job = job.split(
        1, 1, 6, 4, len(inputs.factors.sources)
    )
    with open_dem(inputs.dem) as raster:
        grid = raster.grid
        bands = catalog.make_terrain_bands(inputs.band_names, grid.sizes.mean_side_m)
        factor_sources = inputs.factors.open_bands(grid, raster.layer, job)
        max_column_count = method.max_column_count or MAX_COLUMN_COUNT
        inputs.factors.check_column_count(len(bands), max_column_count, grid, job)
        extra_bytes = LABEL_BYTES_PER_CELL + 4 * len(factor_sources)
        outputs = {**inputs.outputs, inputs.stack_path: len(bands) + len(factor_sources)}
        raster.reserve_workspace(TERRAIN_BYTES_PER_CELL + extra_bytes, job, outputs)
        rivers = inputs.rivers.read_on_grid(raster, job)
        evidence = read_evidence(floods, TargetGrid.from_dem(raster, grid, job), evidence_job)
        dem = read_dem(raster, inputs.dem_options, read_job, evidence.make_land_test())
    route_once = cache(lambda: route_dem(dem, rivers, routing_job))
    labels = build_labels(
        evidence,
        dem.elevation.mask_valid().flip_axes(grid.north_up_slices),
        job.disable_progress(),
        lambda flooded: find_marginal_area(
            flooded, route_once().drainage, grid, job.disable_progress()
        ),
    )
    flood_mask = evidence.known_floods | (labels.classes == FLOOD)
    del evidence
    routed = route_once()
    if inflow_output:
        routed.write_inflows(inflow_output, job)
    marginal_labels = None
    if floods.coverage == AUTOMATIC_COVERAGE and labels.dry_source != FROM_POINTS:
        marginal_labels = label_marginal_area(routed, labels, job.disable_progress())
    terrain = make_terrain_stack(routed, bands, terrain_job)
    terrain.caches_tiles = True
    features: FeatureReader = terrain
    if factor_sources:
        features = StackWithFactors(features, factor_sources, factor_job)
        is_complete = features.read_complete_mask(job.disable_progress())
        labels = labels.restrict_to(is_complete)
        marginal_labels = marginal_labels and marginal_labels.restrict_to(is_complete)
    warnings = (
        routed.warnings + labels.warnings + (marginal_labels.warnings if marginal_labels else ())
    )
    return features, PreparedLabels(replace(labels, warnings=warnings), flood_mask, marginal_labels)
