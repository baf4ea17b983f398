"""Delineates catchments and computes their flash-flood factors."""

from ...algorithm import Algorithm
from ...algorithm_run import AlgorithmRun
from ...parameters import factories
from ...parameters.terrain import DEM_OPTIONS, make_dem_input, make_dem_options, make_rivers_input
from ...styles.vector import style_outlines


class CatchmentFactors(Algorithm):
    identifier = "catchmentfactors"
    title = "Catchment factors"
    group_id = "features"
    summary = "Divides a DEM into sub-catchments, or takes yours, and computes flash-flood factors."
    details = (
        "The ten factors of Yao et al. (2023): mean slope, elevation, wetness index, rainfall, "
        "NDVI and distance to the nearest river; the shape factor (area over the squared longest "
        "flow path); that path's gradient; the time of concentration (Kirpich, in minutes); and "
        "the peak discharge (rational method, in m³/s per km²).\n\n"
        "A factor whose input you do not give is left out."
    )
    keywords = "watershed,basin,delineate,flash flood,kirpich,time of concentration,zonal"

    def make_parameters(self) -> list[factories.Parameter]:
        catchment_area_help = "Their mean area. Empty: that of 200 cells."
        rainfall_help = (
            "The depth of a design storm, by default over 24 hours. It gives rainfall and peak "
            "discharge."
        )
        ndvi_help = "A raster in any CRS and cell size."
        return [
            make_dem_input(),
            factories.make_vector(
                "CATCHMENTS",
                "Your own catchments",
                "Empty: they are delineated.",
                factories.POLYGONS,
                optional=True,
            ),
            factories.make_number(
                "CATCHMENT_AREA", "Size of delineated catchments (km²)", catchment_area_help, float
            ),
            factories.make_raster("RAINFALL", "Design rainfall (mm)", rainfall_help, optional=True),
            factories.make_raster("NDVI", "Vegetation index (NDVI)", ndvi_help, optional=True),
            make_rivers_input(),
            *factories.mark_advanced(
                factories.make_number(
                    "RAINFALL_HOURS",
                    "Duration of the design rainfall (hours)",
                    "The time within which the design rainfall falls.",
                    float,
                    24,
                    0.1,
                    240,
                ),
                factories.make_number(
                    "RUNOFF_COEFFICIENT",
                    "Runoff coefficient (0 to 1)",
                    "The share of rain that runs off. It scales all peak discharges alike.",
                    float,
                    0.5,
                    0.01,
                    1,
                ),
                *make_dem_options(),
            ),
            factories.make_vector_output(
                "OUTPUT", "Catchments", "Polygons with a field for each factor.", factories.POLYGONS
            ),
        ]

    def run_workflow(self, run: AlgorithmRun) -> None:
        from ....workflows.features.catchment_factors import catchment_factors

        catchment_factors(
            run["DEM"],
            run.prepare_output("OUTPUT", style_outlines),
            **run.read_keywords("CATCHMENTS", "CATCHMENT_AREA", "RAINFALL", "NDVI", "RIVERS"),
            **run.read_keywords("RAINFALL_HOURS", "RUNOFF_COEFFICIENT", *DEM_OPTIONS),
            job=run.job,
        )
