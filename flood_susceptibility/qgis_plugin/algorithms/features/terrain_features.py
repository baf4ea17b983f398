"""Derives a stack from a DEM."""

from ....features.catalog import EXTENDED, EXTRA_FEATURES, FEATURE_SETS, FEATURES
from ...algorithm import Algorithm
from ...algorithm_run import AlgorithmRun
from ...parameters import factories
from ...parameters.terrain import DEM_OPTIONS, make_dem_input, make_dem_options, make_rivers_input
from ...styles.raster import style_first_band


class TerrainFeatures(Algorithm):
    identifier = "terrainfeatures"
    title = "Terrain features"
    group_id = "features"
    summary = "Derives the terrain features that floods depend on, as one multiband raster."
    details = (
        "Classic six: elevation, slope, curvature, contributing area, distance to the stream along "
        "the flow path, and height above it (HAND).\n\n"
        "Multi-scale adds heights above and distances to larger rivers, the geomorphic flood index "
        "(GFI), and relief in windows of three sizes.\n\n"
        "Extended adds heights above smooth river surfaces, a cell's elevation rank in its valley, "
        "and smoothed HAND and slope. It also routes the rivers that enter the DEM.\n\n"
        "Distances, areas and heights are true metres, whatever the DEM's CRS and unit."
    )
    keywords = "hand,gfi,slope,curvature,twi,dem,morphometry,stack,conditioning factors"

    def make_parameters(self) -> list[factories.Parameter]:
        bands_help = "Single bands, instead of a feature set."
        return [
            make_dem_input(),
            factories.make_choice(
                "FEATURE_SET",
                "Feature set",
                "Extended gives the most accurate maps, and Classic six the fastest.",
                list(FEATURE_SETS),
                EXTENDED,
            ),
            factories.make_choice(
                "EXTRA_BANDS",
                "Extra bands",
                "Added to the set: wetness index, stream power (m), aspect as sine and cosine, "
                "depression depth (m) and drainage density (km/km²).",
                EXTRA_FEATURES,
                multiple=True,
            ),
            make_rivers_input(),
            factories.make_model(
                "Derives exactly the bands and ground scales that this model was trained on, "
                "instead of a feature set. Use it to apply a model to another basin.",
                optional=True,
            ),
            *factories.mark_advanced(
                factories.make_choice(
                    "BANDS", "Only these bands", bands_help, list(FEATURES), multiple=True
                ),
                *make_dem_options(),
            ),
            factories.make_raster_output(
                "OUTPUT", "Feature stack", "One named band for each feature."
            ),
        ]

    def run_workflow(self, run: AlgorithmRun) -> None:
        from ....workflows.features.terrain_features import terrain_features

        dem, output = run["DEM"], run.prepare_output("OUTPUT", style_first_band)
        names = "FEATURE_SET", "EXTRA_BANDS", "BANDS", "MODEL", "RIVERS", *DEM_OPTIONS
        terrain_features(dem, output, **run.read_keywords(*names), job=run.job)
