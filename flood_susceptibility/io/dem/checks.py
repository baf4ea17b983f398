"""Determine a DEM's vertical unit and check its plausibility. `Z_UNIT` overrides each check."""

import re

import numpy as np
from numpy.typing import NDArray
from osgeo import gdal

from ...core import Job
from ...core.tiled_array import TiledArray
from ...hydrology.artifacts import MAX_LAND_ELEVATION_M, sample_steps
from ..crs import create_spatial_reference
from ..raster.reader import Raster
from .choices import AUTOMATIC, ELEVATION_UNITS

_MIN_SEA_BED_ELEVATION_M = -11_100
# By quantile, along rows and columns. The steepest mountains have about 0.5 and 1.2.
_MAX_GRADIENTS = {0.5: 0.85, 0.9: 2.5}
_Z_UNIT_HINT = "If it does hold elevations, choose their unit (Z_UNIT, under Advanced)."
_MIN_SIDE, _SAMPLED_ROW_COUNT, _SAMPLED_CELL_COUNT = 48, 500, 2_000_000
# By lag in cells: how much a hillshade's variogram grows at most from there to four times the lag.
_MAX_VARIOGRAM_RATIOS = {4: 2.8, 8: 2.3}
_MIN_ANISOTROPY = 0.25  # the log of the ratio between perpendicular variograms
_METRE = r"met(?:er|re|ro|ri)[sn]?|mètres?"
# Each pattern matches whole words of a unit string; the first match counts.
_UNIT_PATTERNS = {
    "US survey feet": r"ftus|usft|(?:us|u s|survey) (?:ft|foot|feet)|(?:ft|foot|feet) (?:us|u s)",
    "Feet": r"ft|foot|feet",
    "Decimetres": rf"dm|de[cz]i(?:{_METRE})",
    "Centimetres": rf"cm|[cz]enti(?:{_METRE})",
    "Millimetres": rf"mm|milli(?:{_METRE})",
    "Metres": rf"m|ma?m?sl|maod|{_METRE}",
}
_UNSTATED_UNITS = {"", "unknown", "none", "unspecified", "undefined", "n a", "elevation", "height"}


def check_elevation_range(
    raster: Raster, elevation: TiledArray, unit: str, metres_per_unit: float
) -> None:
    lowest, highest = elevation.get_range()
    steps = sample_steps(elevation)
    gradients = np.append(steps, 0) * metres_per_unit / raster.grid.sizes.mean_side_m
    lowest_m, highest_m = lowest * metres_per_unit, highest * metres_per_unit
    if highest_m > MAX_LAND_ELEVATION_M or lowest_m < _MIN_SEA_BED_ELEVATION_M:
        problem = f"values from {lowest:,.6g} to {highest:,.6g}"
    elif any(np.quantile(gradients, q) > limit for q, limit in _MAX_GRADIENTS.items()):
        median, steep = np.degrees(np.arctan(np.quantile(gradients, list(_MAX_GRADIENTS))))
        problem = f"a median slope of {median:.0f}°, and a tenth of it above {steep:.0f}°"
    else:
        return
    raise raster.layer.make_error(
        f"has {problem}, which is impossible for terrain in {unit}. Choose its unit (Z_UNIT, "
        "under Advanced), or check its nodata value and its CRS."
    )


def check_not_image(raster: Raster, values: TiledArray) -> None:
    """Raise for a palette image, a grey stretch of 0 to 255, or a hillshade."""
    band, (lowest, highest) = raster.get_band(), values.get_range()
    if band.GetUnitType() or highest > 255 or lowest < 0:
        return
    is_byte = band.DataType == gdal.GDT_Byte
    if is_byte and band.GetColorTable() is not None:
        problem = "is a palette picture"
    elif _is_hillshade(values, is_byte):
        problem = "looks like a hillshade or another grey picture"
    elif is_byte and lowest <= 1 and highest >= 254:
        problem = "looks like a grey picture, such as a hillshade or a DEM stretched to 0-255"
    else:
        return
    raise raster.layer.make_error(f"{problem}, but elevations are needed. {_Z_UNIT_HINT}")


def _is_hillshade(values: TiledArray, is_byte: bool) -> bool:
    """Test the variogram. Terrain varies ever more with distance, but its slopes do not.

    Noisy plains share that property, so a second sign is required: illumination makes a hillshade
    vary most along one direction.
    """
    if min(values.shape) < _MIN_SIDE:
        return False
    stride = max(values.shape[0] // _SAMPLED_ROW_COUNT, values.size // _SAMPLED_CELL_COUNT) + 1
    sample = values.read_lattice(np.arange(0, values.shape[0], stride))
    sample = sample[~np.isnan(sample)]
    if len(sample) == 0 or not 100 <= np.median(sample) <= (255 if is_byte else 230):
        return False
    variogram = {lag: _compute_variogram(values, lag, stride) for lag in (1, 4, 8, 16, 32)}
    if not variogram[1].all() or any(
        variogram[4 * lag][2:].sum() > ratio * variogram[lag][2:].sum()
        for lag, ratio in _MAX_VARIOGRAM_RATIOS.items()
    ):
        return False
    axial, diagonal = np.log(variogram[1][::2] / variogram[1][1::2])
    is_level_grey = abs(np.median(sample) - 180) < 3  # level ground under the usual sun, at 45°
    if is_byte:
        is_lit = is_level_grey and np.hypot(axial, diagonal) > _MIN_ANISOTROPY
        return bool(is_lit or sample.std() > 8)
    # Most real DEMs have the other types, so only light from the north-west counts.
    return bool((is_level_grey or sample.std() > 15) and diagonal > _MIN_ANISOTROPY)


def _compute_variogram(values: TiledArray, lag: int, stride: int) -> NDArray:
    """Return the mean squared difference at `lag` cells: east, south, south-east, south-west."""
    rows = np.arange(0, values.shape[0] - lag, stride)
    upper, lower = values.read_lattice(rows), values.read_lattice(rows + lag)
    differences = (
        upper[:, lag:] - upper[:, :-lag],
        lower - upper,
        lower[:, lag:] - upper[:, :-lag],
        lower[:, :-lag] - upper[:, lag:],
    )
    squares = (np.square(d[~np.isnan(d)]) for d in differences)
    return np.array([square.sum() / max(len(square), 1) for square in squares])


def determine_elevation_unit(
    raster: Raster, unit: str, job: Job, parameter: str = "Z_UNIT", is_strict: bool = False
) -> tuple[str, float]:
    """Return the unit's name and its length in metres. `unit` is a canonical choice of `parameter`.

    With `is_strict`, the unit of a CRS that is not metric is no evidence of that of the heights.
    """
    srs = create_spatial_reference(raster.full_crs)
    stated_unit = raster.get_band().GetUnitType().strip()
    words = " ".join(re.findall(r"[^\W\d_]+", stated_unit.casefold()))
    if unit != AUTOMATIC:
        name, metres, reason = unit, ELEVATION_UNITS[unit], f"as {parameter} says"
    elif words not in _UNSTATED_UNITS:
        name, metres = stated_unit, _parse_unit(words, stated_unit, raster, parameter)
        reason = "as the file states"
    elif srs.IsCompound():
        name, reason = srs.GetAttrValue("VERT_CS|UNIT"), "the unit of the vertical CRS"
        metres = srs.GetTargetLinearUnits("VERT_CS")
    elif srs.IsGeographic():
        name, metres, reason = "metres", 1.0, "as is usual for a DEM in degrees"
    else:
        name, metres, reason = srs.GetLinearUnitsName(), srs.GetLinearUnits(), "the CRS's unit"
        if is_strict and metres != 1:
            raise raster.layer.make_error(
                f'states no unit, and its CRS has the unit "{name}", so its values may be in that '
                f"unit or in metres. Choose their unit ({parameter}, under Advanced)."
            )
    subject = "the heights" if parameter == "Z_UNIT" else f'"{raster.layer.name}"'
    job.log(f"Unit of {subject}: {name} ({reason}).")
    return name.lower(), metres


def _parse_unit(words: str, stated_unit: str, raster: Raster, parameter: str) -> float:
    for name, pattern in _UNIT_PATTERNS.items():
        if re.search(rf"\b(?:{pattern})\b", words):
            return ELEVATION_UNITS[name]
    raise raster.layer.make_error(
        f'states the unit "{stated_unit}", which is no known unit of elevation. If it holds '
        f"heights, choose their unit ({parameter}, under Advanced)."
    )
