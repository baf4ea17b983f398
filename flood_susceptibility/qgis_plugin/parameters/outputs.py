"""The outputs that several algorithms share."""

from .factories import (
    MODEL_FILTER,
    Parameter,
    make_directory_output,
    make_file_output,
    make_raster_output,
    make_text,
    mark_advanced,
)

AUC_OUTPUT = {"AUC": "AUC on held-out ground"}
TRAINING_OUTPUTS = AUC_OUTPUT | {
    "AUC_EXTENSION": "AUC expected beyond the known floods",
    "AUC_EXTENSION_LOW": "Lower bound of the AUC beyond the known floods",
}
_REPORT_HELP = (
    "One HTML file to hand on: summary, maps, scores and the record of the run. For a model, its "
    "further validation takes about three times as long as training."
)


def make_model_output(optional: bool = False, label: str = "Flood model") -> Parameter:
    help_text = (
        "A .floodmodel file for the prediction tools. It holds no code. Only Gaussian-kernel SVMs "
        "store training rows in it, and only geographically weighted models their locations."
    )
    return make_file_output("OUTPUT_MODEL", label, help_text, MODEL_FILTER, optional)


def make_probability_output() -> Parameter:
    help_text = (
        "From 0 to 1: the chance that a cell like this lies inside the reference flood extent, "
        "or a relative score where the flooded share is unknown. The band's name says which. "
        "Never an annual probability."
    )
    return make_raster_output("OUTPUT", "Flood probability", help_text)


def make_labels_output() -> Parameter:
    help_text = (
        "1 flooded, 0 dry, nodata not studied. Look at it to check how the flood layer was read."
    )
    return make_raster_output("OUTPUT_LABELS", "Flood evidence as read", help_text, optional=True)


def make_zones_output(name: str, optional: bool = False) -> Parameter:
    help_text = "From 1 (very low) to 5 (very high), with an attribute table."
    return make_raster_output(name, "Flood zones", help_text, optional, enabled=True)


def make_applicability_output() -> Parameter:
    help_text = (
        "Band 1: how unlike the training samples each cell is. Band 2: 1 where the validation "
        "score holds, else 0."
    )
    return make_raster_output("OUTPUT_APPLICABILITY", "Applicability", help_text, optional=True)


def make_uncertainty_output() -> Parameter:
    help_text = (
        "The bands lower and upper: a 90% interval for each cell's value. It widens where models "
        "disagree, far from the known floods, and on unfamiliar terrain."
    )
    return make_raster_output("OUTPUT_UNCERTAINTY", "Uncertainty", help_text, optional=True)


def make_report_outputs(help_text: str = _REPORT_HELP) -> list[Parameter]:
    figures_help = "The report's figures, each as SVG and PNG (300 dpi), with its data as CSV."
    return [
        *mark_advanced(make_text("TITLE", "Title of the report", "Empty: the kind of report.")),
        make_file_output("OUTPUT_REPORT", "Report", help_text, "HTML files (*.html)", True, True),
        make_directory_output("OUTPUT_FIGURES", "Folder for figures", figures_help),
    ]
