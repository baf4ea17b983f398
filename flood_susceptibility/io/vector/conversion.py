"""Copy a finished GeoPackage to a destination that a workflow cannot write directly."""

from pathlib import Path

from osgeo import gdal

from ...core import Job
from ..datasets import check_files_can_grow, close_dataset, translate_write_errors
from ..gdal_errors import (
    disable_threaded_gpkg_reader,
    enable_gdal_exceptions,
    make_progress_callback,
)
from ..output_transaction import OutputTransaction
from .writer import make_layer_name


def convert_format(source: str, destination: str, driver: str, job: Job) -> None:
    with OutputTransaction() as outputs:
        path = outputs.stage_file(destination)
        layer_name = make_layer_name(Path(destination).stem, driver)
        with translate_write_errors(path):
            _translate_vector(source, path, job, format=driver, layerName=layer_name)
            check_files_can_grow(path.parent)


def store_as_layer(source: str, database: str, table: str, job: Job) -> None:
    """Copy in one transaction, so that a failure leaves an existing `table` unchanged."""
    options = ["-overwrite", "-ds_transaction", "-gt", "unlimited"] * Path(database).exists()
    Path(database).parent.mkdir(parents=True, exist_ok=True)
    try:
        with enable_gdal_exceptions():
            _translate_vector(source, Path(database), job, options=options, layerName=table)
    except RuntimeError as error:
        raise OSError(f'Writing the layer "{table}" in {database} failed: {error}') from error


def _translate_vector(source: str, path: Path, job: Job, **options: object) -> None:
    with (
        gdal.quiet_errors(),
        disable_threaded_gpkg_reader(),
        make_progress_callback(job.disable_progress()) as callback,
    ):
        dataset = gdal.VectorTranslate(str(path), source, callback=callback, **options)
    close_dataset(dataset)
