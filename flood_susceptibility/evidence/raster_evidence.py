"""Read a raster of flood classes, depths or a mask on a target grid."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from ..core import Job, format_list
from ..core.blocks import run_pass
from ..core.tiled_array import TiledArray
from ..io.grid import Window, make_overlap_error
from ..io.raster.reader import Raster
from ..io.raster.resample import NEAREST, Resampler
from ..io.tables.labels import ValueSet
from .inputs import EvidenceMasks, FloodInputs, TargetGrid
from .options import MEANS_DRY, MEANS_NOT_STUDIED
from .raster_values import ValueSummary, describe_non_depths, find_fill_values

_MIN_DRY_FRACTION = 0.05
_SAMPLE_SIZE = 400_000


def scan_raster(
    raster: Raster,
    target: TargetGrid,
    convert_values: Callable[[NDArray], Sequence[NDArray]],
    job: Job,
    is_listed: Callable[[float], bool] = lambda _: False,
) -> tuple[ValueSummary, list[TiledArray]]:
    """Return a summary of the values on the target grid, and the arrays of `convert_values`.

    The values are NaN for nodata and for fill values that are not `is_listed`, and infinity beyond
    the raster's extent. If the first pass finds fill values, a second one follows.
    """
    resampler = Resampler(raster, target.grid, NEAREST)
    stride = target.grid.cell_count // _SAMPLE_SIZE | 1
    exterior_values = convert_values(np.full((1, 1), np.inf, np.float32))
    arrays = [TiledArray(target.grid.shape, values[0, 0], job) for values in exterior_values]

    def scan_all(fill_values: list[float]) -> ValueSummary:
        def scan_window(window: Window) -> tuple:
            values = resampler.read_window(window, fill_value=np.inf)
            if fill_values:
                values[np.isin(values, np.array(fill_values, np.float32))] = np.nan
            return *convert_values(values), ValueSummary.from_values(values, stride)

        windows = resampler.make_windows()
        return ValueSummary.from_parts(run_pass(scan_window, windows, job.make_local(), *arrays))

    summary = scan_all([])
    if fill_values := [v for v in find_fill_values(summary, raster) if not is_listed(v)]:
        raster.undeclared_nodata.update(fill_values)
        summary = scan_all(fill_values)
    raster.log_undeclared_nodata(job)
    return summary, arrays


def read_raster_evidence(
    raster: Raster, inputs: FloodInputs, target: TargetGrid, job: Job
) -> EvidenceMasks:
    raster.check_single_band("flood classes or depths", job)
    flood_set = ValueSet(inputs.flood_values) if inputs.flood_values else None
    dry_set = ValueSet(inputs.dry_values) if inputs.dry_values else None

    def classify_values(values: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        has_value = np.isfinite(values)
        is_dry = dry_set.match_column(values) & has_value if dry_set else has_value
        if flood_set:
            is_flooded = flood_set.match_column(values) & has_value
        elif inputs.all_flooded:
            is_flooded = has_value
        else:
            is_flooded = (values > 0) & has_value & ~(is_dry if dry_set else ~has_value)
        return is_flooded, is_dry & ~is_flooded, np.isnan(values)

    def is_listed(value: float) -> bool:
        return any(value_set and value_set.has_number(value) for value_set in (flood_set, dry_set))

    summary, masks = scan_raster(raster, target, classify_values, job, is_listed)
    flooded, unflooded, nodata = masks
    if summary.value_count == 0:
        extent = raster.grid.describe_extent()
        raise make_overlap_error(raster.layer, extent, target.layer, target.grid)
    if flood_set and not flooded.any():
        raise flood_set.make_no_match_error(raster.layer, summary.values.tolist())
    if not (flood_set or inputs.all_flooded):
        _check_values_unambiguous(raster, summary, dry_set)
    nodata_means = inputs.nodata_means or (MEANS_NOT_STUDIED if dry_set else None)
    dry = find_dry_cells(raster, summary, unflooded, nodata, nodata_means)

    flood_text = f"the values {flood_set.text}" if flood_set else "values above 0"
    description = f"Flooded: {'all its values' if inputs.all_flooded else flood_text}."
    if dry is not None:
        description += f" Dry: {f'the values {dry_set.text}' if dry_set else 'its other values'}"
        description += ", and nodata." if nodata_means == MEANS_DRY else ". Nodata is not studied."
    return EvidenceMasks(flooded, dry, description)


def find_dry_cells(
    raster: Raster,
    summary: ValueSummary,
    unflooded: TiledArray,
    nodata: TiledArray,
    nodata_means: str | None,
) -> TiledArray | None:
    """Return the dry cells, or None if the raster only shows floods and implies its dry land."""
    if nodata_means:
        return unflooded | nodata if nodata_means == MEANS_DRY else unflooded
    dry_count = unflooded.count_cells()
    has_zeros = dry_count > 0 and summary.values[0] <= 0
    if has_zeros and not summary.are_classes:
        _check_nodata_unambiguous(raster, summary, dry_count)
    # Without zeros, values below a threshold are the dry land only if nodata cannot be.
    return unflooded if has_zeros or dry_count > summary.nodata_count else None


def _check_values_unambiguous(
    raster: Raster, summary: ValueSummary, dry_set: ValueSet | None
) -> None:
    """Raise InputError unless the values above 0 are unambiguously the floods."""
    if summary.are_classes:
        values = summary.values
        values = values[~dry_set.match_column(values)] if dry_set else values
        if max(sum(values > 0), sum(values <= 0)) > 1:
            raise raster.layer.make_error(
                f"has the classes {format_list(summary.values.tolist())}. Under Advanced, say "
                "which are flooded (FLOOD_VALUES), such as 1,2 or >0. If some mean cloud or no "
                "data, also say which are dry (DRY_VALUES): the rest is then not studied."
            )
    elif not dry_set and (problem := describe_non_depths(summary, raster)):
        raise raster.layer.make_error(
            f"has {problem}. Under Advanced, say which values are flooded (FLOOD_VALUES): >0 for "
            "depths, >0.5 for a likelihood, or <-15 for backscatter in dB. DRY_VALUES can name "
            "the dry ones. For water levels, use <0,>0 if dry land is 0, or set ALL_FLOODED if "
            "it is nodata."
        )


def _check_nodata_unambiguous(raster: Raster, summary: ValueSummary, dry_count: int) -> None:
    if summary.nodata_count and (fraction := dry_count / summary.value_count) < _MIN_DRY_FRACTION:
        levels = " If it holds water levels, set ALL_FLOODED or FLOOD_VALUES."
        raise raster.layer.make_error(
            f"has nodata, and zeros in only {fraction:.1%} of its other cells, so its nodata may "
            "be dry land or land that was not studied. Say which, in Nodata means (NODATA_MEANS, "
            f"under Advanced).{levels if summary.values[0] < 0 else ''}"
        )
