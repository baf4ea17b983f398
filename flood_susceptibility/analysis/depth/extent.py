"""Read a flood extent, with the dry land that gives it a shoreline."""

from dataclasses import replace

from scipy import ndimage

from ...core import Job
from ...core.tiled_array import TiledArray
from ...core.tiling import expand_window
from ...evidence.evidence import Evidence, read_evidence
from ...evidence.hulls import compute_sheet_hulls
from ...evidence.inputs import FloodInputs, TargetGrid
from ...evidence.options import MEANS_NOT_STUDIED
from ...hydrology.d8 import INTERIOR
from ...io.raster.reader import is_raster, read_metadata
from ...models.model import PROBABILITY
from ..susceptibility_map import SusceptibilityMap
from .shoreline import find_adjacent_cells

_MIN_OUTLINE_FRACTION_IN_HULL = 0.5


def read_flood_extent(floods: FloodInputs, target: TargetGrid, job: Job) -> Evidence:
    if is_raster(floods.layer) and "VALUE" in read_metadata(floods.layer):
        floods = _threshold_probability_map(floods, job)
    evidence = read_evidence(floods, target, job)
    masks = require_areas(evidence).masks
    if masks.extent is not None:
        masks = replace(masks, flooded=masks.extent)
    if masks.dry is None and evidence.study_area is None:
        area = find_implied_area(masks.flooded, f'"{floods.layer.name}"', job)
        description = f"{masks.description} Dry: the rest of the convex hull around the floods."
        masks = replace(masks, dry=area, description=description)
    return replace(evidence, masks=masks)


def find_implied_area(flooded: TiledArray, source_name: str, job: Job) -> TiledArray:
    """Return the floods' hull, with the cells around it if it holds too little of their outline."""
    hulls = compute_sheet_hulls(flooded)[0]
    outline = find_adjacent_cells(flooded, ~flooded)[1]
    if hulls.take(outline).sum() >= _MIN_OUTLINE_FRACTION_IN_HULL * len(outline):
        return hulls
    job.warn(
        f"The floods of {source_name} nearly fill their convex hull, so all their outline is taken "
        "as shoreline. If the mapping ends somewhere, give a STUDY_AREA."
    )
    return hulls.update_tiles(
        lambda tile: ndimage.binary_dilation(hulls[expand_window(tile)])[INTERIOR],
        hulls.add_adjacent_tiles(hulls.tiles),
    )


def require_areas(evidence: Evidence) -> Evidence:
    if evidence.masks.are_points:
        raise evidence.inputs.layer.make_error(
            "holds mostly points, lines or polygons smaller than a cell, which have no shoreline. "
            "Give flooded areas. Map flood susceptibility can make them from points."
        )
    return evidence


def _threshold_probability_map(floods: FloodInputs, job: Job) -> FloodInputs:
    """Return the inputs for a map of this plugin: flooded from 0.5, and nodata not studied."""
    floods = replace(floods, nodata_means=floods.nodata_means or MEANS_NOT_STUDIED)
    with SusceptibilityMap(floods.layer, job) as source:
        value_kind, has_no_skill = source.tags.get("VALUE"), "SKILL" in source.tags
    if has_no_skill:
        raise floods.layer.make_error("comes from a model without skill, so it shows no flood.")
    if floods.flood_values or floods.all_flooded or value_kind is None:
        return floods
    if value_kind != PROBABILITY:
        job.warn(
            f'"{floods.layer.name}" is a relative score, so the extent at 0.5 may be far too '
            "large. FLOOD_VALUES, under Advanced, sets another cut, such as >0.8."
        )
    return replace(floods, flood_values=">=0.5")
