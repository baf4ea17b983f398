"""Create and close GDAL datasets, and report failed writes."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from osgeo import gdal

from .gdal_errors import enable_gdal_exceptions
from .output_transaction import GEOTIFF_SUFFIXES


@contextmanager
def translate_write_errors(path: Path) -> Iterator[None]:
    """Convert GDAL's errors on a staged `path` to an OSError that names its output directory."""
    try:
        with enable_gdal_exceptions():
            yield
    except (RuntimeError, sqlite3.OperationalError) as error:
        hint = "Is the disk full?"
        if path.suffix.lower() not in (*GEOTIFF_SUFFIXES, ".gpkg"):
            hint += f" If not, {path.suffix} cannot hold these fields or geometries: use .gpkg."
        root_cause = str(error).rpartition("May be caused by: ")[2].rstrip(".")
        raise OSError(f"Writing in {path.parent.parent} failed: {root_cause}. {hint}") from error


@contextmanager
def create_dataset(driver: str, path: Path, *args: Any) -> Iterator[gdal.Dataset]:
    """Yield a new dataset and close it on exit. `args` go to Create; omit them for vectors."""
    dataset = gdal.GetDriverByName(driver).Create(str(path), *args or (0, 0, 0, gdal.GDT_Unknown))
    try:
        yield dataset
    finally:
        close_dataset(dataset)


def close_dataset(dataset: gdal.Dataset) -> None:
    try:
        dataset.Close()
    except RuntimeError:
        if dataset.this is not None:  # GDAL 3.10 would free it twice and crash
            dataset.thisown = False
        raise


def check_files_can_grow(directory: Path) -> None:
    """Detect a full disk by appending to each file: some vector drivers ignore failed writes."""
    for path in filter(Path.is_file, directory.iterdir()):
        size = path.stat().st_size
        try:
            with path.open("ab") as file:
                file.write(bytes(1 << 16))
        except OSError as error:
            raise RuntimeError(error.strerror) from error
        os.truncate(path, size)
