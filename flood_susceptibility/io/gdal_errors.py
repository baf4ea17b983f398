"""Turn GDAL's errors and cancellations into exceptions, and work around its known bugs."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from osgeo import gdal, ogr, osr

from ..core import Job
from .redaction import redact_secrets
from .sources import Layer

_VERSION = int(gdal.VersionInfo())
_CACHE_EVICTION_COUNT = 100  # GDAL caches at most 74 transformations
_thread_local = threading.local()


@contextmanager
def enable_gdal_exceptions() -> Iterator[None]:
    """Enable exceptions in this thread only: other plugins share GDAL's global settings."""
    with gdal.ExceptionMgr(), ogr.ExceptionMgr(), osr.ExceptionMgr():
        drop_inherited_transformations()
        yield


@contextmanager
def translate_read_errors(layer: Layer) -> Iterator[None]:
    # GDAL's warnings and exceptions quote the source, so neither is passed on as it is.
    has_secrets = redact_secrets(layer.source) != layer.source
    try:
        with enable_gdal_exceptions(), gdal.quiet_errors() if has_secrets else nullcontext():
            yield
    except RuntimeError as error:
        cause = str(error).replace(layer.source, redact_secrets(layer.source))
        raise layer.make_error(f"cannot be read: {cause}") from None


@contextmanager
def raise_gdal_failures(make_error: Callable[[str], Exception]) -> Iterator[None]:
    """Raise the first GDAL failure in the block. QGIS's readers and writers ignore them."""
    failures: list[str] = []

    def record_failure(level: int, _: int, message: str) -> None:
        if level >= gdal.CE_Failure:
            failures.append(message)

    gdal.PushErrorHandler(record_failure)
    try:
        yield
    finally:
        gdal.PopErrorHandler()
    if failures:
        raise make_error(failures[0])


@contextmanager
def make_progress_callback(job: Job) -> Iterator[Callable[..., int]]:
    """Yield a GDAL progress callback. A cancellation raises CancelledError, not GDAL's error."""

    def report_progress(fraction: float, *_: object) -> int:
        job.on_progress(fraction)
        return int(not job.is_cancelled())

    try:
        yield report_progress
    finally:
        job.raise_if_cancelled()


def disable_threaded_gpkg_reader() -> AbstractContextManager[None]:
    """Avoid a race in the threaded GeoPackage reader that corrupts rows before GDAL 3.12."""
    return gdal.config_option("OGR_GPKG_STREAM_BASE_IMPL", "YES" if _VERSION < 3_12_00_00 else "NO")


def drop_inherited_transformations() -> None:
    """Evict GDAL's cached transformations, once per thread, before it transforms or warps.

    GDAL 3.10.0 to 3.10.2 cache each transformation with the PROJ context of its last thread. A new
    thread that reuses a finished thread's id writes to that freed context (GDAL PR 11846).
    The cache cannot be cleared, so it is filled with dummy transformations.
    """
    if not 3_10_00_00 <= _VERSION < 3_10_03_00 or hasattr(_thread_local, "has_dropped"):
        return
    options = osr.CoordinateTransformationOptions()
    for shift in range(_CACHE_EVICTION_COUNT):
        options.SetOperation(f"+proj=affine +xoff={shift}")
        osr.CoordinateTransformation(None, None, options)
    _thread_local.has_dropped = True
