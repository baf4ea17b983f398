"""Adds user-supplied factor layers to a feature stack."""

from ...algorithm import Algorithm
from ...algorithm_run import AlgorithmRun
from ...parameters.factories import Parameter, make_raster_output
from ...parameters.terrain import make_factor_parameters, make_stack_input, read_factors
from ...styles.raster import style_first_band


class AddFactors(Algorithm):
    identifier = "addfactors"
    title = "Add factors"
    group_id = "features"
    summary = "Adds rainfall, land cover, distances and other factors to a feature stack."
    details = (
        "Factors may have any CRS, cell size and extent. Numbers are interpolated or averaged. "
        "Categories take the nearest or the most common class, and stay categories in every "
        "model.\n\nEach band is named after its layer, so use the same layer names when you apply "
        "a model to another area. Cells where a factor has no value get no prediction."
    )
    keywords = "rainfall,ndvi,land cover,soil,distance,align,resample,stack,conditioning factors"

    def make_parameters(self) -> list[Parameter]:
        return [
            make_stack_input(),
            *make_factor_parameters(),
            make_raster_output("OUTPUT", "Feature stack", "The stack's bands, then the factors'."),
        ]

    def run_workflow(self, run: AlgorithmRun) -> None:
        from ....workflows.features.add_factors import add_factors

        stack, factors = run["STACK"], read_factors(run)
        add_factors(stack, factors, run.prepare_output("OUTPUT", style_first_band), job=run.job)
