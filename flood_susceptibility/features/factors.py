"""User-supplied factors, as bands on the grid of a stack."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..core import InputError, Job
from ..core.tiled_array import TiledArray
from ..io.grid import Grid, make_overlap_error
from ..io.raster.reader import Raster
from ..io.raster.resample import CATEGORIES, CONTINUOUS, Resampler
from ..io.sources import Layer, Source, to_layer
from ..io.tables.columns import list_distinct
from ..io.tables.reader import open_vector
from ..models.band import Band
from ..models.encoding import MAX_CATEGORY_COUNT
from .derived_stacks import BandSource
from .proximity import compute_distance_raster

_MAX_CATEGORY_CODE = 2**24 - 1  # larger integers are not distinct in Float32
_MIN_COVERAGE = 0.999
_SAMPLE_SIZE = 5000


@dataclass(frozen=True)
class Factors:
    """Layers to add to a stack as bands. Each band is named after its layer.

    Each layer is a path or a `Layer`, and may have any CRS, cell size and extent.

    Parameters
    ----------
    factors : sequence of path or Layer, optional
        Rasters of continuous values, interpolated or averaged onto the stack's grid. Each band
        keeps its unit; those of a multiband raster are named ``<layer>_<description or number>``.
    categorical_factors : sequence of path or Layer, optional
        Rasters of category codes, at most 16,777,215 in magnitude. A layer that is also in
        `factors` is categorical.
    distance_to : sequence of path or Layer, optional
        Vector layers with a CRS. Each gives a band ``to_<layer>``: the ground distance in metres
        to its nearest feature.
    """

    factors: Sequence[Source] = ()
    categorical_factors: Sequence[Source] = ()
    distance_to: Sequence[Source] = ()

    @property
    def sources(self) -> list[Source]:
        return [*self.factors, *self.categorical_factors, *self.distance_to]

    def open_bands(self, grid: Grid, grid_layer: Layer, job: Job) -> list[BandSource]:
        """Validate every layer and return its band sources, without resampling any values."""
        categorical = [to_layer(source) for source in self.categorical_factors]
        continuous = [layer for layer in map(to_layer, self.factors) if layer not in categorical]
        sources = [
            source
            for layer in job.iter_cancellable(continuous + categorical)
            for source in _make_sources(layer, layer in categorical, grid, grid_layer)
        ]
        for source in self.distance_to:
            vector = open_vector(source, job)
            vector.require_crs()
            band = Band(f"to_{vector.layer.name.strip()}", "m", measure="distance to a layer")
            sources.append((band, partial(compute_distance_raster, vector, grid)))
        return sources

    def check_column_count(self, terrain_count: int, max_count: int, grid: Grid, job: Job) -> None:
        """Raise if a model would get more columns than `max_count`, or too many categories."""
        count = terrain_count + len(self.distance_to)
        categorical = [to_layer(source) for source in self.categorical_factors]
        numeric = [layer for layer in map(to_layer, self.factors) if layer not in categorical]
        for layer in numeric + categorical:
            with Raster(layer) as raster:
                count += (
                    _count_categories(raster, grid, job)
                    if layer in categorical
                    else raster.band_count
                )
        if count > max_count:
            raise InputError(
                f"FACTORS, CATEGORICAL_FACTORS and DISTANCE_TO bring the features and categories "
                f"to {count:,}, with {terrain_count} terrain bands; the limit is {max_count}."
            )


def _count_categories(raster: Raster, grid: Grid, job: Job) -> int:
    """Count the categories of all bands at a random sample of `grid` cells, as training would."""
    sample = np.random.default_rng(0).integers(grid.cell_count, size=_SAMPLE_SIZE)
    cells = raster.grid.find_cells(grid.get_centres(sample), grid.crs)
    values = raster.read_cells(list(range(1, raster.band_count + 1)), cells, job.disable_progress())
    counts = [len(list_distinct(column)) for column in values.T]
    if max(counts) > MAX_CATEGORY_COUNT:
        raise raster.layer.make_error(
            f"has at least {max(counts):,} categories; the limit is {MAX_CATEGORY_COUNT}. "
            "Merge some, or give it as one of the FACTORS."
        )
    return sum(counts)


def check_factor(source: Source, grid: Grid, grid_layer: Layer) -> None:
    with Raster(source) as raster:
        raster.check_not_rgb("values")
        if raster.grid.find_window(grid.sample_outline(), grid.crs, margin=0) is None:
            raise make_overlap_error(raster.layer, raster.grid.describe_extent(), grid_layer, grid)


def _make_sources(
    layer: Layer, categorical: bool, grid: Grid, grid_layer: Layer
) -> list[BandSource]:
    check_factor(layer, grid, grid_layer)
    with Raster(layer) as raster:
        sources: list[BandSource] = []
        for band_number in range(1, raster.band_count + 1):
            raster_band, name = raster.get_band(band_number), layer.name.strip()
            if raster.band_count > 1:
                name += f"_{raster_band.GetDescription() or band_number}"
            kind = CATEGORIES if categorical else CONTINUOUS
            band = Band(name, raster_band.GetUnitType(), categorical, f"{kind} of a layer")
            resample = partial(
                resample_to_grid, layer, grid, grid_layer, kind=kind, band_number=band_number
            )
            sources.append((band, resample))
    return sources


def resample_to_grid(
    source: Source,
    grid: Grid,
    grid_layer: Layer,
    job: Job,
    kind: str = CONTINUOUS,
    band_number: int | None = None,
) -> TiledArray:
    """Resample `band_number` of `source` (default: its only band) to the `grid` of `grid_layer`."""
    with Raster(source) as raster:
        if band_number is None:
            raster.check_single_band("its values", job)
        values = Resampler(raster, grid, kind, band_number or 1).read_array(job)
        if kind == CATEGORIES and np.abs(values.get_range()).max() > _MAX_CATEGORY_CODE:
            raise raster.layer.make_error(
                f"has category codes above {_MAX_CATEGORY_CODE:,}, which a stack cannot tell "
                "apart. Number the categories from 1 (Reclassify by table)."
            )
        raster.log_undeclared_nodata(job)
        coverage = values.mask_valid().count_cells() / values.size
        if coverage == 0:
            raise make_overlap_error(raster.layer, raster.grid.describe_extent(), grid_layer, grid)
        if coverage < _MIN_COVERAGE:
            job.warn(
                f'Layer "{raster.layer.name}" has values on {coverage:.1%} of the grid of '
                f'"{grid_layer.name}". What depends on it is nodata elsewhere.'
            )
    return values
