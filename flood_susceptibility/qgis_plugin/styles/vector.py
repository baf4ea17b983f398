"""Vector layer styles."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise

from qgis.core import (
    Qgis,
    QgsCategorizedSymbolRenderer,
    QgsFillSymbol,
    QgsGraduatedSymbolRenderer,
    QgsLineSymbol,
    QgsMarkerSymbol,
    QgsProperty,
    QgsRendererCategory,
    QgsRendererRange,
    QgsRuleBasedRenderer,
    QgsSingleSymbolRenderer,
    QgsSymbol,
    QgsVectorLayer,
)

from ...io import palettes
from ...io.palettes import ClassPalette, Colour
from ...io.sources import Source
from ..parameters.factories import tr
from .raster import format_class_label

_GREY = (150, 150, 150, 255)
_DIVERGING_COLOURS = (
    (179, 88, 6, 255),
    (241, 163, 64, 255),
    (225, 225, 225, 255),
    (103, 169, 207, 255),
    (33, 102, 172, 255),
)


def style_samples(layer: QgsVectorLayer) -> None:
    _apply_categories(layer, "label", palettes.LABEL_CLASSES, "Unlabeled")


def make_zone_style(zone_raster: Source) -> Callable[[QgsVectorLayer], None]:
    """Return a style with the legend of `zone_raster`, which is read when it is first applied."""

    @cache
    def read_classes() -> ClassPalette:
        from ...analysis.zones import read_zone_legend
        from ...io.raster.reader import Raster

        with Raster(zone_raster) as raster:
            labels = map(format_class_label, *read_zone_legend(raster))
        return {zone: (next(labels), colour) for zone, (_, colour) in palettes.ZONE_CLASSES.items()}

    return lambda layer: _apply_categories(layer, "zone", read_classes(), "Outside the map")


def style_scored_features(layer: QgsVectorLayer) -> None:
    breaks = [value for value, _ in palettes.PROBABILITY_RAMP]
    colours = [(*colour[:3], 255) for _, colour in palettes.PROBABILITY_RAMP[1:]]
    _apply_ranges(layer, "probability", breaks, colours)


def style_annual_losses(layer: QgsVectorLayer) -> None:
    """Colour by powers of ten. Assets without a loss are pale, and those not assessed are grey."""
    field = "annual_loss"
    field = field if field in layer.fields().names() else field[:10]  # as a Shapefile stores it
    highest = layer.maximumValue(layer.fields().indexOf(field)) or 1
    limits = [0, *(10.0 ** (math.ceil(math.log10(highest)) - power) for power in (3, 2, 1, 0))]
    classes = [(f'"{field}" IS NULL', tr("Not assessed"), _GREY)]
    classes.append((f'"{field}" = 0', tr("No loss"), (255, 255, 255, 160)))
    for (low, high), colour in zip(pairwise(limits), palettes.LOSS_COLOURS, strict=True):
        label = f"{low:,.12g} \N{EN DASH} {high:,.12g} {tr('a year')}"
        classes.append((f'"{field}" > {low} AND "{field}" <= {high}', label, colour))
    root = QgsRuleBasedRenderer.Rule(None)
    for expression, label, colour in classes:
        symbol = _make_symbol(layer, colour)
        root.appendChild(QgsRuleBasedRenderer.Rule(symbol, 0, 0, expression, label))
    layer.setRenderer(QgsRuleBasedRenderer(root))


def style_local_models(layer: QgsVectorLayer) -> None:
    """Colour by a forest's bandwidth, or by the coefficient with the largest absolute t-value."""

    def get_value_range(name: str) -> tuple[float, float]:
        low, high = layer.minimumAndMaximumValue(layer.fields().indexOf(name))
        return low or 0, high or 0

    t_fields = [name for name in layer.fields().names() if name.startswith("t_")][1:]
    if t_fields:
        name = max(t_fields, key=lambda name: max(map(abs, get_value_range(name))))
        limit = max(*map(abs, get_value_range(name)), 5) * 1.01
        _apply_ranges(layer, name, (-limit, -4, -1.96, 1.96, 4, limit), _DIVERGING_COLOURS)
    else:
        bandwidths = layer.uniqueValues(layer.fields().indexOf("bandwidth"))
        colours = [colour for _, colour in palettes.ZONE_CLASSES.values()][::-1]
        pairs = zip(sorted(filter(None, bandwidths)), colours, strict=False)
        classes = {count: (f"{count} {tr('neighbours')}", colour) for count, colour in pairs}
        _apply_categories(layer, "bandwidth", classes, "Left out")


def style_floods(layer: QgsVectorLayer) -> None:
    symbol = _make_symbol(layer, (0, 0, 0, 0), palettes.OUTSIDE_COLOUR)
    layer.setRenderer(QgsSingleSymbolRenderer(symbol))


def style_streams(layer: QgsVectorLayer) -> None:
    symbol = _make_symbol(layer, palettes.FLOOD_COLOUR)
    symbol.setDataDefinedWidth(QgsProperty.fromExpression('0.05 + 0.17 * "strahler"'))
    layer.setRenderer(QgsSingleSymbolRenderer(symbol))


def style_outlines(layer: QgsVectorLayer) -> None:
    symbol = _make_symbol(layer, (255, 255, 255, 30), (40, 40, 40, 255))
    layer.setRenderer(QgsSingleSymbolRenderer(symbol))


def _apply_categories(
    layer: QgsVectorLayer, field: str, classes: ClassPalette, default_label: str
) -> None:
    categories = [
        QgsRendererCategory(value, _make_symbol(layer, colour), tr(name))
        for value, (name, colour) in [*classes.items(), (None, (default_label, _GREY))]
    ]
    layer.setRenderer(QgsCategorizedSymbolRenderer(field, categories))


def _apply_ranges(
    layer: QgsVectorLayer, field: str, breaks: Sequence[float], colours: Sequence[Colour]
) -> None:
    names = layer.fields().names()
    field = field if field in names else field[:10]  # a Shapefile truncates names to 10 characters
    ranges = []
    for (low, high), colour in zip(pairwise(breaks), colours, strict=True):
        label = f"{field}: {low:.3g} \N{EN DASH} {high:.3g}"
        ranges.append(QgsRendererRange(low, high, _make_symbol(layer, colour), label))
    layer.setRenderer(QgsGraduatedSymbolRenderer(field, ranges))


def _make_symbol(
    layer: QgsVectorLayer, colour: Colour, outline: Colour = (60, 60, 60, 90)
) -> QgsSymbol:
    fill, stroke = (",".join(map(str, rgba)) for rgba in (colour, outline))
    if layer.geometryType() == Qgis.GeometryType.Line:
        return QgsLineSymbol.createSimple({"line_color": fill})
    colours = {"color": fill, "outline_color": stroke}
    if layer.geometryType() == Qgis.GeometryType.Polygon:
        return QgsFillSymbol.createSimple({**colours, "outline_width": "0.15"})
    return QgsMarkerSymbol.createSimple({**colours, "size": "1.6"})
