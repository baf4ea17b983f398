"""Write rasters of depths, levels and annual probabilities, and find their bands again."""

import re
from collections.abc import Mapping
from pathlib import Path

from ...core import Job, format_list
from ...core.tiled_array import TiledArray
from ...io.dem.reader import Dem
from ...io.raster.geotiff import create_geotiff
from ...io.raster.reader import Raster
from .choices import SCREENING_NOTE

MODELLED_BAND = "modelled"
_DEPTH_BAND = re.compile(r"depth_(\d+(?:\.\d+)?)", re.IGNORECASE)


def format_period(period: float) -> str:
    return f"{period:.10g}"


def write_bands(
    path: Path,
    dem: Dem,
    bands: Mapping[str, TiledArray],
    unit: str,
    tags: Mapping[str, str],
    job: Job,
) -> None:
    """Write north-up `bands` in the orientation of the DEM's file."""
    grid, band_jobs = dem.file_grid, job.split(*[1] * len(bands))
    with create_geotiff(path, grid, job, band_count=len(bands)) as writer:
        writer.dataset.SetMetadata({**tags, "LIMITS": SCREENING_NOTE})
        for index, (name, values) in enumerate(bands.items()):
            writer.set_band_metadata(name, "" if name == MODELLED_BAND else unit, None, index + 1)
            writer.write_north_up(values.__getitem__, dem.elevation, band_jobs[index], index + 1)


def find_depth_bands(raster: Raster) -> tuple[dict[float, int], int | None]:
    """Return the band number of each period, ascending, and that of MODELLED_BAND if any."""
    numbers = range(1, raster.band_count + 1)
    names = [raster.get_band(number).GetDescription().strip() for number in numbers]
    matches = zip(map(_DEPTH_BAND.fullmatch, names), numbers, strict=True)
    pairs = sorted((float(match[1]), number) for match, number in matches if match)
    if not pairs or len(dict(pairs)) < len(pairs) or pairs[0][0] <= 0:
        raise raster.layer.make_error(
            f"has the bands {format_list(names)}, but needs one band for each return period, named "
            "like depth_100. Annual probability makes such a raster (OUTPUT_DEPTHS)."
        )
    return dict(pairs), names.index(MODELLED_BAND) + 1 if MODELLED_BAND in names else None
