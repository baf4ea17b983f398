"""Raster styles. Every ramp runs from light to dark, so it is colour-blind safe."""

import math
from collections.abc import Sequence

from qgis.core import (
    Qgis,
    QgsColorRampShader,
    QgsContrastEnhancement,
    QgsGradientColorRamp,
    QgsGradientStop,
    QgsHillshadeRenderer,
    QgsPalettedRasterRenderer,
    QgsRasterLayer,
    QgsRasterMinMaxOrigin,
    QgsRasterShader,
    QgsSingleBandGrayRenderer,
    QgsSingleBandPseudoColorRenderer,
)
from qgis.PyQt.QtGui import QColor

from ...io.palettes import FLOOD_COLOUR, OUTSIDE_COLOUR, PROBABILITY_RAMP, SHAP_RAMP, Colour
from ..parameters.factories import tr


def style_probability(layer: QgsRasterLayer) -> None:
    """Apply a ramp with transparent low values, for display over a hillshade or base map."""
    apply_colour_ramp(layer, PROBABILITY_RAMP)
    apply_title(layer)


def apply_title(layer: QgsRasterLayer) -> None:
    from ...io.raster.reader import read_metadata

    layer.setName(read_metadata(layer.source()).get("TITLE", layer.name()))


def style_uncertainty(layer: QgsRasterLayer) -> None:
    """Show the upper end of the interval, in the colours of the probability."""
    apply_colour_ramp(layer, PROBABILITY_RAMP, band_number=2)
    layer.setName(f"{layer.name()} (upper end)")


def apply_colour_ramp(
    layer: QgsRasterLayer,
    stops: tuple[tuple[float, Colour], ...],
    band_number: int = 1,
    class_labels: Sequence[str] = (),
) -> None:
    """Interpolate between `stops` or, with `class_labels`, take them as the ends of classes."""
    (minimum, first_colour), (maximum, last_colour) = stops[0], stops[-1]
    inner_stops = [
        QgsGradientStop((value - minimum) / (maximum - minimum), QColor(*colour))
        for value, colour in stops[1:-1]
    ]
    gradient = QgsGradientColorRamp(QColor(*first_colour), QColor(*last_colour), False, inner_stops)
    ramp = QgsColorRampShader(minimum, maximum, gradient)
    if class_labels:
        ramp.setColorRampType(Qgis.ShaderInterpolationMethod.Discrete)
    labels = class_labels or [f"{value:.4g}" for value, _ in stops]
    items = [
        QgsColorRampShader.ColorRampItem(value, QColor(*colour), label)
        for (value, colour), label in zip(stops, labels, strict=True)
    ]
    ramp.setColorRampItemList(items)
    shader = QgsRasterShader(minimum, maximum)
    shader.setRasterShaderFunction(ramp)
    renderer = QgsSingleBandPseudoColorRenderer(layer.dataProvider(), band_number, shader)
    renderer.setClassificationMin(minimum)
    renderer.setClassificationMax(maximum)
    layer.setRenderer(renderer)


def style_shap_values(layer: QgsRasterLayer) -> None:
    """Show the first feature's values: blue where they raise the probability."""
    apply_colour_ramp(layer, SHAP_RAMP)


def style_classes(layer: QgsRasterLayer) -> None:
    """Apply the file's colour table and class names, omitting unused entries."""
    from ...io.raster.reader import read_metadata

    tags, entries = read_metadata(layer.source()), []
    for item in layer.dataProvider().colorTable(1):
        if name := tags.get(f"CLASS_{item.value:.0f}"):
            label = format_class_label(name, tags.get(f"RANGE_{item.value:.0f}"))
            entries.append(QgsPalettedRasterRenderer.Class(item.value, item.color, label))
    layer.setRenderer(QgsPalettedRasterRenderer(layer.dataProvider(), 1, entries))


def style_zones(layer: QgsRasterLayer) -> None:
    style_classes(layer)
    apply_title(layer)


def format_class_label(name: str, value_range: str | None) -> str:
    return f"{tr(name)} ({value_range})" if value_range else tr(name)


def style_first_band(layer: QgsRasterLayer) -> None:
    """Render band 1 in greyscale, instead of QGIS's default of bands 1 to 3 as RGB."""
    layer.setRenderer(QgsSingleBandGrayRenderer(layer.dataProvider(), 1))
    stretch = QgsContrastEnhancement.ContrastEnhancementAlgorithm.StretchToMinimumMaximum
    layer.setContrastEnhancement(stretch, QgsRasterMinMaxOrigin.Limits.MinMax)


def style_contributing_area(layer: QgsRasterLayer) -> None:
    """Apply a logarithmic ramp, one colour per power of ten, from the area of ten cells up."""
    from ...io.raster.reader import Raster

    with Raster(layer.source()) as raster:
        min_area = 10 ** math.ceil(math.log10(raster.grid.sizes.compute_area_km2(10)))
    colours = [colour for _, colour in PROBABILITY_RAMP[:1] + PROBABILITY_RAMP[2:]]
    stops = tuple((min_area * 10**power, colour) for power, colour in enumerate(colours))
    apply_colour_ramp(layer, stops)


def style_directions(layer: QgsRasterLayer) -> None:
    """Shade the D8 directions as slopes lit from the north-west."""
    names = "East", "South-east", "South", "South-west", "West", "North-west", "North", "North-east"
    greys = (90, 50, 110, 160, 200, 245, 220, 140)
    entries = [QgsPalettedRasterRenderer.Class(0, QColor(*FLOOD_COLOUR), tr("Outlet"))] + [
        QgsPalettedRasterRenderer.Class(1 << bit, QColor(grey, grey, grey), tr(name))
        for bit, (name, grey) in enumerate(zip(names, greys, strict=True))
    ]
    layer.setRenderer(QgsPalettedRasterRenderer(layer.dataProvider(), 1, entries))


def style_applicability(layer: QgsRasterLayer) -> None:
    """Apply a ramp that is transparent up to the LIMIT tag and darkens above it."""
    from ...io.raster.reader import read_metadata

    limit = float(read_metadata(layer.source())["LIMIT"])
    transparent, dark = (*OUTSIDE_COLOUR[:3], 0), (90, 30, 0, 230)
    stops = ((limit, transparent), (1.001 * limit, OUTSIDE_COLOUR), (4 * limit, dark))
    apply_colour_ramp(layer, stops)


def style_hillshade(layer: QgsRasterLayer) -> None:
    renderer = QgsHillshadeRenderer(layer.dataProvider(), 1, 315, 45)
    renderer.setZFactor(1e-5 if layer.crs().isGeographic() else 1)  # for elevations in metres
    renderer.setOpacity(0.6)
    layer.setRenderer(renderer)
