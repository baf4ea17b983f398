"""Styles of depths, water levels and annual probabilities."""

from itertools import pairwise

from qgis.core import QgsRasterLayer

from ...io.palettes import ANNUAL_COLOURS, DEPTH_RAMP, DEVIATION_RAMP, Colour
from ..parameters.factories import tr
from .raster import apply_colour_ramp, apply_title


def style_depth(layer: QgsRasterLayer) -> None:
    """Show the last band of depths, which is the rarest flood. Dry land is transparent."""
    names = map(layer.bandName, range(1, layer.bandCount() + 1))
    apply_colour_ramp(layer, DEPTH_RAMP, sum("depth" in name for name in names) or 1)
    apply_title(layer)


def style_depth_uncertainty(layer: QgsRasterLayer) -> None:
    apply_colour_ramp(layer, DEVIATION_RAMP)
    apply_title(layer)


def style_water_level(layer: QgsRasterLayer) -> None:
    lowest, highest = layer.dataProvider().cumulativeCut(1, 0.02, 0.98, sampleSize=250_000)
    colours, span = [colour for _, colour in DEPTH_RAMP[1:]], max(highest - lowest, 0.1)
    step = span / (len(colours) - 1)
    apply_colour_ramp(layer, tuple((lowest + i * step, colour) for i, colour in enumerate(colours)))
    apply_title(layer)


def style_annual_probability(layer: QgsRasterLayer) -> None:
    """Apply a class between each two periods, and name the open classes at both ends as bounds."""
    from ...io.raster.reader import read_metadata

    periods = read_metadata(layer.source())["RETURN_PERIODS"].split()[::-1]
    # Each class ends just below a map's own probability, which belongs to the next.
    limits = [(1 - 1e-5) / float(period) for period in periods] + [1.0]
    labels = [
        f"{tr('Rarer than')} 1/{periods[0]}",
        *(f"1/{rare} \N{EN DASH} 1/{frequent}" for rare, frequent in pairwise(periods)),
        f"{tr('At least')} 1/{periods[-1]}",
    ]
    steps = (round(i * (len(ANNUAL_COLOURS) - 1) / (len(periods) - 1)) for i in range(len(periods)))
    colours: list[Colour] = [(255, 255, 255, 60), *(ANNUAL_COLOURS[step] for step in steps)]
    apply_colour_ramp(layer, tuple(zip(limits, colours, strict=True)), class_labels=labels)
    apply_title(layer)
