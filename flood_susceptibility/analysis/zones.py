"""Write a zone raster, and read the names and ranges of its zones back."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..core import Job
from ..core.tiled_array import TiledArray
from ..io.grid import Window
from ..io.palettes import ZONE_CLASSES
from ..io.raster.geotiff import CLASS_NODATA, create_geotiff
from ..io.raster.reader import Raster
from ..io.tables.labels import FLOOD
from ..io.vector.writer import to_columns
from .susceptibility_map import SusceptibilityMap
from .zone_choices import AUTOMATIC_RULE, QUANTILES
from .zone_rules import ZoneRule, compute_breaks, read_held_out_percentiles

HIGH_ZONE = 4
_QUANTILE_NAMES = ("Lowest fifth", "Second fifth", "Middle fifth", "Fourth fifth", "Highest fifth")


@dataclass(frozen=True)
class Zone:
    zone: int
    name: str
    lowest: float
    highest: float
    area_km2: float
    area_fraction: float
    flood_capture: float  # the fraction of the floods whose value lies in its range; NaN if unknown
    range: str  # for legends


def write_zones(
    source: SusceptibilityMap,
    path: Path,
    rule: ZoneRule,
    job: Job,
    labels: TiledArray | None = None,
    known_floods: TiledArray | None = None,
) -> list[Zone]:
    """Write the zone raster to `path`, and return its attribute table.

    Flood capture is computed from the FLOOD cells of `labels`. Cells in `known_floods` are at least
    HIGH_ZONE.
    """
    breaks_job, write_job = job.split(1, 2)
    breaks, rule_name = compute_breaks(source, rule, labels, breaks_job)
    breaks = breaks.astype(np.float32)
    names = [name for name, _ in ZONE_CLASSES.values()]
    if rule.name == AUTOMATIC_RULE and rule_name == QUANTILES:
        names = list(_QUANTILE_NAMES)
        if "SCREENING" in source.tags:
            job.log(
                "The zones are fifths of the area. They rank the ground, and are no hazard zones."
            )
        else:
            job.warn(
                f'"{source.layer.name}" holds no probabilities of this plugin, so the zones are '
                "only fifths of the area (quantiles). For hazard zones, give the known floods "
                "(FLOODS)."
            )

    def classify_scores(scores: NDArray) -> NDArray:
        return sum((scores >= limit for limit in breaks), np.ones(scores.shape, np.uint8))

    def classify_window(window: Window) -> tuple[NDArray, NDArray, NDArray]:
        scores, row_areas = source.read_scores(window), source.grid.sizes.area_km2[window[0]]
        zones = np.where(np.isnan(scores), np.uint8(CLASS_NODATA), classify_scores(scores))
        areas = np.zeros((2, len(ZONE_CLASSES)))
        if labels is not None:
            areas[1] = _sum_areas(zones * (labels[window] == FLOOD), row_areas)
        if known_floods is not None:
            np.maximum(zones, HIGH_ZONE, out=zones, where=known_floods[window])
        areas[0] = _sum_areas(zones, row_areas)
        return zones, areas, np.array([np.fmin.reduce(s, None) for s in (scores, -scores)])

    windows = source.make_windows()
    totals, minima = np.zeros((2, len(ZONE_CLASSES))), np.full(2, np.nan)
    classes = {zone: (names[zone - 1], colour) for zone, (_, colour) in ZONE_CLASSES.items()}
    with create_geotiff(path, source.grid, job, np.uint8) as writer:
        stored_breaks = " ".join(map(str, np.sort(source.sign * breaks)))
        writer.set_band_metadata("zone", metadata={"RULE": rule_name, "BREAKS": stored_breaks})
        writer.set_classes(classes)
        for window, (zone_values, areas, window_minima) in zip(
            windows, write_job.stream_results(classify_window, windows), strict=True
        ):
            writer.write_window(window, zone_values)
            totals, minima = totals + areas, np.fmin(minima, window_minima)
        if not totals[0].any():
            raise source.layer.make_error("has no values: every cell is nodata.")
        if labels is None:
            percentiles = read_held_out_percentiles(source)
            midpoints = percentiles[:-1] / 2 + percentiles[1:] / 2
            totals[1] = np.bincount(classify_scores(midpoints), minlength=6)[1:]
        limits = np.array([min(minima[0], breaks[0]), *breaks, max(-minima[1], breaks[-1])])
        limits = source.sign * limits + 0
        zones = _tabulate_zones(names, limits, totals[0], totals[1], known_floods is not None)
        writer.final_tags = {f"RANGE_{zone.zone}": zone.range for zone in zones}
        if meaning := source.tags.get("VALUE") and source.tags.get("MEANING"):
            writer.final_tags["MEANING"] = meaning
        if "SCREENING" in source.tags:
            writer.final_tags["TITLE"] = f"Zones of {source.tags['TITLE'].lower()}"
        writer.attach_table(to_columns([asdict(zone) for zone in zones]), classes)
    _log_zones(zones, "held-out" if labels is None else "known", job)
    return zones


def _sum_areas(zones: NDArray, row_areas: NDArray) -> list[float]:
    return [np.count_nonzero(zones == zone, axis=1) @ row_areas for zone in ZONE_CLASSES]


def _tabulate_zones(
    names: list[str], limits: NDArray, areas: NDArray, floods: NDArray, has_known_floods: bool
) -> list[Zone]:
    captures, zones = floods / (floods.sum() or np.nan), []
    for index, name in enumerate(names):
        lowest, highest = sorted(limits[index : index + 2].tolist())
        text = " to ".join(_format_limit(value, limits) for value in (lowest, highest))
        text += ", or a known flood" if has_known_floods and index + 1 == HIGH_ZONE else ""
        statistics = float(areas[index]), float(areas[index] / areas.sum()), float(captures[index])
        zones.append(Zone(index + 1, name, lowest, highest, *statistics, text))
    return zones


def _format_limit(value: float, limits: NDArray) -> str:
    """Format `value` with the fewest digits, at least three, that keep `limits` distinct."""
    digits = next(
        (n for n in range(3, 8) if len({f"{x:.{n}g}" for x in limits}) == len(set(limits))), 8
    )
    return np.format_float_positional(value, digits, fractional=False, trim="-")


def _log_zones(zones: list[Zone], flood_kind: str, job: Job) -> None:
    for zone in zones:
        capture = f", {zone.flood_capture:.0%} of the {flood_kind} floods"
        job.log(
            f"{zone.name}: {zone.range}, {zone.area_km2:,.2f} km² ({zone.area_fraction:.1%})"
            f"{'' if np.isnan(zone.flood_capture) else capture}."
        )
    if any(zone.area_km2 == 0 for zone in zones):
        job.warn("Some zones are empty: the map has no values between their breaks.")


def read_zone_legend(raster: Raster) -> tuple[list[str], list[str | None]]:
    """Return each zone's name and range. Rasters from other tools have default names only."""
    tags = raster.dataset.GetMetadata()
    names = [tags.get(f"CLASS_{zone}", name) for zone, (name, _) in ZONE_CLASSES.items()]
    return names, [tags.get(f"RANGE_{zone}") for zone in ZONE_CLASSES]
