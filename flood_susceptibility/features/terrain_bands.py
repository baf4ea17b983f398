"""Choose terrain bands, and prepare their stack."""

from collections.abc import Sequence
from dataclasses import replace

from ..core import InputError, Job, format_list, validate_choice
from ..io.tables.field_names import find_name_index
from ..models.band import Band
from ..models.model import Model
from .catalog import (
    FEATURE_SETS,
    FEATURES,
    MAX_SURFACE_AREA_RATIO,
    RIVER_SURFACE_MEASURES,
    has_extended_band,
    is_terrain_band,
)
from .derived_stacks import TerrainStack
from .river_inputs import RiverInputs
from .routing import RoutedDem


def get_feature_names(feature_set: str) -> tuple[str, ...]:
    return FEATURE_SETS[validate_choice(FEATURE_SETS, feature_set, "FEATURE_SET")]


def make_terrain_stack(routed: RoutedDem, bands: Sequence[Band], job: Job) -> TerrainStack:
    job.log(f"Deriving {len(bands)} bands: {', '.join(band.name for band in bands)}.")
    has_rivers, max_area = routed.drainage.rivers is not None, routed.drainage.max_area_km2
    path_bands = [band for band in bands if band.measure not in RIVER_SURFACE_MEASURES]
    if areas := sorted({band.stream_area_km2 for band in path_bands if band.stream_area_km2}):
        used_areas = ", ".join(f"{min(area, max_area):.4g}" for area in areas)
        job.log(f"Streams start at {used_areas} km².")
        if areas[-1] > max_area:
            job.log(
                f"No river of this DEM drains more than {max_area:.4g} km², so its largest one's "
                "mouth stands in for larger streams."
            )

    def record_derivation(band: Band) -> Band:
        limit = max_area if band in path_bands else MAX_SURFACE_AREA_RATIO * max_area
        reduced_area = limit if (band.stream_area_km2 or 0) > limit else None
        band = replace(band, mapped_rivers=has_rivers, inflows=routed.rivers.routes_inflows)
        has_points = bool(routed.rivers.inflow_points)
        return replace(band, inflow_points=has_points, reduced_stream_area_km2=reduced_area)

    terrain = routed.prepare_terrain(bands, job)
    return TerrainStack(routed.dem, terrain, bands, [*map(record_derivation, bands)], job)


def list_model_bands(model: Model, cell_size: float, has_rivers: bool, job: Job) -> list[Band]:
    """Return the model's terrain bands at its ground scales, in catalog order."""
    bands, other_names, unscaled = {}, [], []
    for band in model.encoding.bands:
        index = find_name_index(band.name, list(FEATURES))
        if is_terrain_band(band):
            bands[band] = index or 0
        elif index is not None and not band.measure:
            bands[list(FEATURES.values())[index].make_band(cell_size)] = index
            unscaled.append(band.name)
        else:
            other_names.append(band.name)
    if not bands:
        feature_list = format_list(other_names)
        raise InputError(f"The model uses no terrain bands. Its features are {feature_list}.")
    if unscaled:
        job.warn(
            f"The model was trained on fields, so it records no scales for "
            f"{format_list(unscaled)}: the defaults are used."
        )
    if other_names:
        job.warn(f"The model also needs {format_list(other_names)}: add them with Add factors.")
    recorded_bands = [band for band in bands if band.name not in unscaled]
    if not all(
        band.has_same_derivation(replace(band, mapped_rivers=has_rivers)) for band in recorded_bands
    ):
        raise InputError(
            "The model was trained without mapped rivers, so RIVERS must be empty here too."
            if has_rivers
            else "The model was trained with mapped rivers, so give RIVERS here too."
        )
    return sorted(bands, key=bands.__getitem__)


def match_model_inflows(model: Model, inputs: RiverInputs) -> RiverInputs:
    """Return `inputs` with the model's INFLOWS setting, or raise if they contradict it."""
    routed_bands = [b for b in model.encoding.bands if replace(b, inflows=True).routing_inputs]
    if not routed_bands:  # as for a model trained on fields, which records no setting
        return inputs.resolve_inflows(has_extended_band(model.encoding.names))
    if any(band.inflow_points for band in routed_bands) and not inputs.routes_inflows:
        raise InputError(
            "The model was trained with INFLOW_POINTS, so give them here too. For another DEM, you "
            "may set INFLOWS to Automatic instead (both under Advanced)."
        )
    expects_inflows = any(band.inflows for band in routed_bands)
    inputs = inputs.resolve_inflows(expects_inflows)
    if inputs.routes_inflows != expects_inflows:
        raise InputError(
            "The model was trained with inflows, so leave INFLOWS empty, or give INFLOW_POINTS."
            if expects_inflows
            else "The model was trained without inflows, so leave INFLOWS and INFLOW_POINTS empty."
        )
    return inputs
