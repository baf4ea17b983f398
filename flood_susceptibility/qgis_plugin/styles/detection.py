"""Recognise a raster of this plugin by its tags and first band, and style it."""

from qgis.core import QgsRasterLayer

from . import depth, raster

_DEPTH_MEANING = "The depth of water above the ground, in metres. Blank land is dry or not studied."
# By the name of the first band: the style, and the title and meaning unless the tags give them.
_KINDS = {
    "zone": (
        raster.style_classes,
        "Flood zones",
        "The lowest zone does not mean safe. The legend gives each zone's range of values.",
    ),
    "depth": (depth.style_depth, "", _DEPTH_MEANING),
    "water_level": (depth.style_water_level, "", "The water surface, in metres above the datum."),
    "uncertainty": (depth.style_depth_uncertainty, "", "The spread of the shoreline's levels."),
    "annual_probability": (depth.style_annual_probability, "", ""),
    "lower": (
        raster.style_uncertainty,
        "Uncertainty",
        "The upper end of a 90% interval for each cell's flood probability or relative score.",
    ),
    "dissimilarity": (
        raster.style_applicability,
        "Applicability",
        "Coloured ground is unlike the training samples, so the model's scores do not hold there.",
    ),
    "strongest_driver": (
        raster.style_classes,
        "Strongest driver",
        "The group of features that moves the model's value most, up or down.",
    ),
}


def apply_default_style(layer: QgsRasterLayer) -> tuple[str, str]:
    """Style `layer`, and return its title and the meaning of its values."""
    from ...io.raster.reader import Raster

    with Raster(layer.source()) as source:
        tags, band = source.dataset.GetMetadata(), source.get_band()
        name, unit = band.GetDescription(), band.GetUnitType()
    style, title = raster.style_first_band, name or layer.name()
    meaning = f"Values of {title}{f', in {unit}' if unit else ''}."
    if kind := _KINDS.get("depth" if name.startswith("depth_") else name):
        style, title, meaning = kind
    elif "VALUE" in tags:
        style, meaning = raster.style_probability, ""
    elif unit == "log-odds":
        style, meaning = raster.style_shap_values, f"What {name} adds to the log-odds of flooding."
    elif "CLASS_1" in tags:
        style = raster.style_classes
    style(layer)
    texts = meaning, tags.get("MEANING"), tags.get("LIMITS")
    return tags.get("TITLE", title), " ".join(filter(None, texts))
