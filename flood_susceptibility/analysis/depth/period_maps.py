"""Read flood maps of several return periods, and tell their dry land from land not studied."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from operator import itemgetter, or_

import numpy as np
from numpy.typing import NDArray

from ...core import InputError, Job, format_list, validate_choice
from ...core.tiled_array import NAN, TiledArray, map_cells
from ...evidence.area_masks import read_area_mask
from ...evidence.evidence import read_evidence
from ...evidence.inputs import FloodInputs, TargetGrid
from ...evidence.options import NODATA_MEANINGS
from ...evidence.raster_evidence import find_dry_cells, scan_raster
from ...evidence.raster_values import ValueSummary, describe_non_depths
from ...io.dem.checks import determine_elevation_unit
from ...io.dem.choices import AUTOMATIC, ELEVATION_UNITS
from ...io.grid import make_overlap_error
from ...io.raster.reader import Raster, is_raster
from ...io.sources import Layer, Source, to_layer
from .choices import DEPTH, EXTENT, MAP_TYPES, WATER_LEVEL
from .extent import find_implied_area, require_areas
from .rasters import format_period

MAX_PERIOD_COUNT, MAX_PERIOD = 30, 1e6
_MAX_DEPTH_M, _MAX_SHALLOW_DEPTH_M = 50, 10  # for the 90th and the 5th percentile of a flood
_MIN_FLOODED_LEVEL_FRACTION = 0.01
_SAMPLE_SIZE = 100_000


@dataclass(frozen=True)
class PeriodInputs:
    """FLOOD_MAPS and how to read them."""

    sources: Sequence[Source]
    periods: Sequence[float]
    map_type: str
    map_unit: str
    study_area: Source | None
    nodata_means: str | None
    all_flooded: bool

    def __post_init__(self) -> None:
        choices = {"map_type": MAP_TYPES, "map_unit": (AUTOMATIC, *ELEVATION_UNITS)}
        choices |= {"nodata_means": NODATA_MEANINGS} if self.nodata_means else {}
        for name, options in choices.items():
            choice = validate_choice(options, getattr(self, name), name.upper())
            object.__setattr__(self, name, choice)
        periods = format_list(map(float, self.periods))
        if not 2 <= len(self.sources) <= MAX_PERIOD_COUNT:
            raise InputError(
                f"FLOOD_MAPS needs 2 to {MAX_PERIOD_COUNT} layers, one for each return period, "
                f"but has {len(self.sources)}."
            )
        if len(self.periods) != len(self.sources):
            raise InputError(
                f"FLOOD_MAPS has {len(self.sources)} layers, but RETURN_PERIODS has "
                f"{len(self.periods)} numbers ({periods}). Give one for each layer, in their "
                "order and without thousands separators."
            )
        is_in_range = all(1 <= period <= MAX_PERIOD for period in self.periods)
        if not is_in_range or len(set(self.periods)) < len(self.periods):
            raise InputError(
                f"RETURN_PERIODS is {periods}, but must be distinct numbers of years from 1 to "
                f"{MAX_PERIOD:,.0f}, such as 100 for an annual chance of 1%."
            )


@dataclass
class PeriodMap:
    period: float
    layer: Layer
    flooded: TiledArray
    dry: TiledArray  # as far as the layer shows it
    implied_dry_limit: TiledArray | None  # if it shows only floods: where it can imply dry land
    depths: TiledArray | None = None  # metres on flooded cells; None for an extent

    @property
    def label(self) -> str:
        return f'"{self.layer.name}" ({format_period(self.period)} years)'


def read_period_maps(
    inputs: PeriodInputs, target: TargetGrid, elevation: TiledArray, job: Job
) -> tuple[list[PeriodMap], TiledArray]:
    """Return the maps by ascending period, and the mask of the cells that all of them decide."""
    layers = map(to_layer, inputs.sources)
    pairs = sorted(zip(inputs.periods, layers, strict=True), key=itemgetter(0))
    maps = [
        _read_raster_map(period, layer, inputs, target, elevation, map_job)
        if is_raster(layer)
        else _read_vector_map(period, layer, inputs, target, map_job)
        for (period, layer), map_job in zip(pairs, job.split(*[1] * len(pairs)), strict=True)
    ]
    studied = implied_dry = elevation.mask_valid()
    if inputs.study_area is not None:
        implied_dry = read_area_mask(inputs.study_area, target, job.disable_progress())
        studied = studied & implied_dry
    elif any(period_map.implied_dry_limit is not None for period_map in maps):
        all_floods = reduce(or_, (period_map.flooded for period_map in maps))
        implied_dry = find_implied_area(all_floods, "FLOOD_MAPS", job)
        job.log("Dry: the rest of the convex hull around all floods, as no STUDY_AREA is given.")
    # Ground that a rarer flood leaves dry is dry in the more frequent ones too.
    is_dry = TiledArray(elevation.shape, False, job)
    for period_map in reversed(maps):
        is_dry |= period_map.dry
        if period_map.implied_dry_limit is not None:
            is_dry |= implied_dry & period_map.implied_dry_limit
        is_dry &= ~period_map.flooded
        studied = studied & (is_dry | period_map.flooded)
    if not (studied & maps[-1].flooded).any():
        raise maps[-1].layer.make_error(
            f'floods none of the cells of "{target.layer.name}" that all FLOOD_MAPS cover. Check '
            "the order of RETURN_PERIODS, STUDY_AREA and NODATA_MEANS."
        )
    for period_map in maps:
        period_map.flooded &= studied
        area = target.grid.compute_area_km2(period_map.flooded)
        job.log(f"{period_map.label} floods {area:,.2f} km².")
    _check_not_masks(maps)
    _check_period_order(maps)
    return maps, studied


def _read_vector_map(
    period: float, layer: Layer, inputs: PeriodInputs, target: TargetGrid, job: Job
) -> PeriodMap:
    if inputs.map_type != EXTENT:
        raise layer.make_error(f'is a vector layer, so MAP_TYPE must be "{EXTENT}".')
    floods = FloodInputs(layer, all_flooded=inputs.all_flooded)
    masks = require_areas(read_evidence(floods, target, job)).masks
    is_known = TiledArray(target.grid.shape, True, job) if masks.unknown is None else ~masks.unknown
    flooded = masks.flooded & is_known
    if masks.dry is None:
        return PeriodMap(period, layer, flooded, TiledArray(flooded.shape, False, job), is_known)
    return PeriodMap(period, layer, flooded, masks.dry & is_known, None)


def _read_raster_map(
    period: float,
    layer: Layer,
    inputs: PeriodInputs,
    target: TargetGrid,
    elevation: TiledArray,
    job: Job,
) -> PeriodMap:
    is_level = inputs.map_type == WATER_LEVEL
    with Raster(layer) as raster:
        raster.check_single_band("a flood map", job)
        summary, (values,) = scan_raster(raster, target, lambda values: [values], job)
        if summary.value_count + summary.nodata_count == 0:
            extent = raster.grid.describe_extent()
            raise make_overlap_error(layer, extent, target.layer, target.grid)
        has_water = has_value = map_cells(np.isfinite, values)
        if not is_level:
            has_water &= values > 0
        elif summary.nodata_count == 0:  # only then can a level of 0 be the code for dry land
            has_water &= values != 0
        unflooded = has_value & ~has_water
        dry = find_dry_cells(raster, summary, unflooded, ~values.mask_valid(), inputs.nodata_means)
        # Ground beyond the raster's extent is never implied to be dry.
        dry, limit = (unflooded, values != np.inf) if dry is None else (dry, None)
        if inputs.map_type == EXTENT:
            _check_extent_values(raster, summary)
            return PeriodMap(period, layer, has_water, dry, limit)
        _, metres_per_unit = determine_elevation_unit(
            raster, inputs.map_unit, job, "MAP_UNIT", True
        )
    depths = values * np.float32(metres_per_unit) - (elevation if is_level else 0)
    flooded = has_water & (depths > 0) & elevation.mask_valid()
    count = flooded.count_cells()
    cells = flooded.find_ranked_cells(np.arange(0, count, count // _SAMPLE_SIZE + 1))
    _check_depths(layer, depths.take(cells).astype(float), elevation.take(cells), is_level)
    if is_level and count < _MIN_FLOODED_LEVEL_FRACTION * has_water.count_cells():
        raise layer.make_error(
            f'has water levels that lie below the ground of "{target.layer.name}". Check MAP_TYPE, '
            "MAP_UNIT and Z_UNIT, and that both have the same vertical datum."
        )
    depths = map_cells(np.where, flooded, depths, np.float32(0))
    return PeriodMap(period, layer, flooded, dry | (has_water & ~flooded), limit, depths)


def _check_extent_values(raster: Raster, summary: ValueSummary) -> None:
    if not summary.are_classes:
        problem = describe_non_depths(summary, raster)
    elif np.count_nonzero(summary.values > 0) > 1:
        problem = f"the classes {format_list(summary.values.tolist())}"
    else:
        return
    if problem:
        raise raster.layer.make_error(
            f"has {problem}, but an extent is 1 where flooded, and 0 or nodata elsewhere. Make "
            "such a mask with the raster calculator, or choose another MAP_TYPE."
        )


def _check_depths(layer: Layer, depths: NDArray, elevations: NDArray, is_level: bool) -> None:
    """Raise InputError if the depths suggest a wrong MAP_TYPE or MAP_UNIT."""
    if len(depths) == 0:
        return
    shallow, deep = np.quantile(depths, (0.05, 0.9))
    # A water surface lies above the ground and is smoother. Below the datum, any depth is above it.
    is_above_ground = np.median(elevations) > 0 and np.mean(depths > elevations) > 0.9
    if not is_level and is_above_ground and depths.std() < (depths + elevations).std() / 2:
        raise layer.make_error(f'looks like water levels or a mask, but MAP_TYPE is "{DEPTH}".')
    if deep > _MAX_DEPTH_M or shallow > _MAX_SHALLOW_DEPTH_M:
        raise layer.make_error(
            f"gives depths of {shallow:,.3g} to {deep:,.3g} m, which no flood has. Check MAP_TYPE, "
            "MAP_UNIT and Z_UNIT."
        )


def _check_not_masks(maps: Sequence[PeriodMap]) -> None:
    ranges = [
        map_cells(np.where, m.flooded, m.depths, NAN).get_range()
        for m in maps
        if m.depths is not None and m.flooded.any()
    ]
    if len(ranges) > 1 and np.ptp(ranges) == 0:
        raise InputError(
            f'FLOOD_MAPS hold one and the same depth, like masks. Choose "{EXTENT}" as MAP_TYPE.'
        )


def _check_period_order(maps: Sequence[PeriodMap]) -> None:
    """Raise InputError unless each map is on the whole deeper than the one before."""
    for frequent, rare in pairwise(maps):
        first, second = (m.flooded if m.depths is None else m.depths for m in (frequent, rare))
        shallower_count, deeper_count = (
            (first > second).count_cells(),
            (first < second).count_cells(),
        )
        if shallower_count > deeper_count:
            raise InputError(
                f"The flood of {rare.label} is smaller than that of {frequent.label}. List "
                "RETURN_PERIODS in the order of FLOOD_MAPS. Each map must hold the whole flood, "
                "not only what it adds to the one before."
            )
        if frequent.flooded.any() and deeper_count == 0:
            raise InputError(
                f"{rare.label} shows the same flood as {frequent.label}. If its polygons have "
                "fields that mark some as dry, as FEMA's zone X is, set ALL_FLOODED, under "
                "Advanced."
            )
