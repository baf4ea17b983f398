"""The catalog of terrain features. It avoids heavy imports, because the toolbox loads it."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..core import InputError
from ..models.band import Band

MEASURES_DECREASING_WITH_HAZARD = {
    *("elevation", "slope", "hand", "straight_height", "flow_distance", "straight_distance"),
    *("above_mean", "above_lowest", "roughness", "distance to a layer"),
    *("above_river", "above_main_stem", "elevation_rank", "mean_slope", "mean_hand"),
    "standardised_height",
}
# The sign of a measure's physical effect on flooding, all else being equal.
_EFFECT_SIGNS = {
    **dict.fromkeys(("contributing_area", "gfi", "wetness_index", "depression_depth"), 1),
    **dict.fromkeys(MEASURES_DECREASING_WITH_HAZARD, -1),
    **dict.fromkeys(("slope", "mean_slope", "roughness", "distance to a layer"), 0),
}
RIVER_SURFACE_MEASURES = ("above_river", "above_main_stem")
MAX_SURFACE_AREA_RATIO = 0.49  # of their stream threshold to the DEM's largest contributing area


@dataclass(frozen=True)
class TerrainFeature:
    """A catalog entry. `measure` is a key of `measures.MEASURES`; scales are in cells."""

    name: str
    unit: str
    measure: str
    stream_cells: int | None = None
    window_cells: int | None = None

    def make_band(self, cell_size_m: float) -> Band:
        return Band(
            self.name,
            self.unit,
            measure=self.measure,
            stream_area_km2=self.stream_cells and self.stream_cells * cell_size_m**2 / 1e6,
            window_m=self.window_cells and self.window_cells * cell_size_m,
        )


STREAM_CELLS, RIVER_CELLS, TRUNK_CELLS = 1_000, 10_000, 100_000
MAJOR_RIVER_CELLS, CATCHMENT_CELLS = 1_000_000, 200

# Names differ within their first ten characters, the limit for a Shapefile field name.
_CLASSIC = (
    TerrainFeature("elevation", "m", "elevation"),
    TerrainFeature("slope", "degrees", "slope"),
    TerrainFeature("curvature", "1/m", "curvature"),
    TerrainFeature("contributing_area", "km²", "contributing_area"),
    TerrainFeature("stream_distance", "m", "flow_distance", STREAM_CELLS),
    TerrainFeature("hand", "m", "hand", STREAM_CELLS),
)
_MULTI_SCALE = (
    TerrainFeature("hand_straight", "m", "straight_height", STREAM_CELLS),
    TerrainFeature("river_distance", "m", "flow_distance", RIVER_CELLS),
    TerrainFeature("hand_river", "m", "hand", RIVER_CELLS),
    TerrainFeature("gfi", "", "gfi", RIVER_CELLS),
    TerrainFeature("trunk_distance", "m", "flow_distance", TRUNK_CELLS),
    TerrainFeature("hand_trunk", "m", "hand", TRUNK_CELLS),
    TerrainFeature("trunk_proximity", "m", "straight_distance", TRUNK_CELLS),
    TerrainFeature("tpi_local", "m", "above_mean", window_cells=15),
    TerrainFeature("rough_local", "m", "roughness", window_cells=15),
    TerrainFeature("tpi_broad", "m", "above_mean", window_cells=135),
    TerrainFeature("rough_broad", "m", "roughness", window_cells=135),
    TerrainFeature("rise_broad", "m", "above_lowest", window_cells=135),
    TerrainFeature("tpi_regional", "m", "above_mean", window_cells=405),
    TerrainFeature("rise_regional", "m", "above_lowest", window_cells=405),
)
_EXTENDED = (
    TerrainFeature("hand_smooth", "m", "mean_hand", RIVER_CELLS, 9),
    TerrainFeature("rem_river", "m", "above_river", RIVER_CELLS, 4),
    TerrainFeature("rem_trunk", "m", "above_river", TRUNK_CELLS, 8),
    TerrainFeature("rem_major", "m", "above_river", MAJOR_RIVER_CELLS, 8),
    TerrainFeature("rem_main_stem", "m", "above_main_stem", RIVER_CELLS, 8),
    TerrainFeature("rank_local", "", "elevation_rank", window_cells=81),
    TerrainFeature("rank_broad", "", "elevation_rank", window_cells=261),
    TerrainFeature("rank_regional", "", "elevation_rank", window_cells=801),
    TerrainFeature("dev_broad", "", "standardised_height", window_cells=135),
    TerrainFeature("dev_regional", "", "standardised_height", window_cells=405),
    TerrainFeature("slope_local", "degrees", "mean_slope", window_cells=7),
    TerrainFeature("slope_broad", "degrees", "mean_slope", window_cells=31),
)
_EXTRAS = (
    TerrainFeature("twi", "", "wetness_index"),
    TerrainFeature("stream_power", "m", "stream_power"),
    TerrainFeature("aspect_sin", "", "aspect_sine"),
    TerrainFeature("aspect_cos", "", "aspect_cosine"),
    TerrainFeature("depression_depth", "m", "depression_depth"),
    TerrainFeature("drainage_density", "km/km²", "drainage_density", STREAM_CELLS, 135),
)

FEATURES = {feature.name: feature for feature in _CLASSIC + _MULTI_SCALE + _EXTENDED + _EXTRAS}
EXTRA_FEATURES = tuple(feature.name for feature in _EXTRAS)
EXTENDED, MULTI_SCALE, CLASSIC_SIX = "Extended", "Multi-scale", "Classic six"
FEATURE_SETS = {
    EXTENDED: tuple(feature.name for feature in _CLASSIC + _MULTI_SCALE + _EXTENDED),
    MULTI_SCALE: tuple(feature.name for feature in _CLASSIC + _MULTI_SCALE),
    CLASSIC_SIX: tuple(feature.name for feature in _CLASSIC),
}


def make_terrain_bands(names: Iterable[str], cell_size: float) -> list[Band]:
    """Return the bands for `names` in catalog order, at the default scales for `cell_size`."""
    requested = set(names)
    if unknown := sorted(requested - set(FEATURES)):
        raise InputError(f"Unknown terrain features: {unknown}. Choose from {list(FEATURES)}.")
    return [entry.make_band(cell_size) for name, entry in FEATURES.items() if name in requested]


def is_terrain_band(band: Band) -> bool:
    """Return whether `band` derives from a DEM: a catalog measure with the scales it requires."""
    scales = band.stream_area_km2, band.window_m
    is_positive = [None if scale is None else scale > 0 for scale in scales]
    return any(
        feature.measure == band.measure
        and is_positive == [feature.stream_cells and True, feature.window_cells and True]
        for feature in FEATURES.values()
    )


def is_large_river_band(band: Band) -> bool:
    return band.name in FEATURES and (FEATURES[band.name].stream_cells or 0) > STREAM_CELLS


def has_extended_band(names: Iterable[str]) -> bool:
    return not {feature.name for feature in _EXTENDED}.isdisjoint(names)


def get_effect_sign(name: str) -> int:
    """Return 1 if flooding can only rise with the feature, -1 if it can only fall, else 0."""
    feature = FEATURES.get(name.casefold())
    return _EFFECT_SIGNS.get(feature.measure, 0) if feature else 0


def is_site_specific(name: str) -> bool:
    """Return whether the feature mostly tells where a cell lies, and so does not transfer."""
    feature = FEATURES.get(name.casefold())
    return bool(feature and feature.name in ("elevation", "trunk_distance", "trunk_proximity"))


def can_reveal_river_size(name: str) -> bool:
    """Return whether the feature could tell a tributary's valley from a main river's."""
    feature = FEATURES.get(name.casefold())
    return not feature or (
        feature.measure in ("elevation", "contributing_area", "wetness_index", "stream_power")
        or (feature.stream_cells or 0) > STREAM_CELLS
        or (feature.window_cells or 0) > 100
    )
