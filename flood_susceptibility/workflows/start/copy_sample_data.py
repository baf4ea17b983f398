"""Copy the sample data of the tutorial."""

import shutil
from collections.abc import Mapping

from ...core import SILENT, Job
from ...core.resources import RESOURCES
from ...io.gdal_errors import enable_gdal_exceptions
from ...io.output_transaction import GEOTIFF_SUFFIXES, OutputTransaction
from ...io.sources import PathLike
from ...io.vector.reader import Vector
from ...io.vector.writer import copy_features, stage_vector

_SAMPLE_DIRECTORY = RESOURCES / "sample"


@enable_gdal_exceptions()
def copy_sample_data(
    dem: PathLike,
    vectors: Mapping[str, PathLike],
    job: Job = SILENT,
    *,
    depths: Mapping[int, PathLike] | None = None,
) -> None:
    """Copy the sample DEM and the requested layers.

    Parameters
    ----------
    dem : PathLike
        Output GeoTIFF: elevations in metres on a grid in degrees.
    vectors : mapping of str to PathLike
        Output path by layer name: "floods", "study_area", "events" or "assets".
    job : Job
        Progress, cancellation, logging and threads.
    depths : mapping of int to PathLike, optional
        Output GeoTIFF of simulated depths in metres, by made-up return period: 10, 100 or 500.
    """
    with OutputTransaction(*_SAMPLE_DIRECTORY.iterdir()) as outputs:
        rasters = {"dem": dem} | {f"depth_{years}": path for years, path in (depths or {}).items()}
        for name, destination in rasters.items():
            path = outputs.stage_file(destination, *GEOTIFF_SUFFIXES)
            shutil.copyfile(_SAMPLE_DIRECTORY / f"{name}.tif", path)
        for name, destination in vectors.items():
            source = Vector(_SAMPLE_DIRECTORY / f"{name}.gpkg", job)
            copy_features(stage_vector(outputs, destination), source, {}, job.disable_progress())
