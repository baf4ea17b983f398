"""The description of an input layer."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..core import InputError
from .redaction import derive_layer_name, redact_secrets

# A file with this suffix only transfers features to QGIS. Its primary key is not a user field.
WORKING_COPY_SUFFIX, ROW_NUMBER_FIELD = ".working.gpkg", "_row_"


@dataclass(frozen=True)
class Layer:
    """A GDAL data source, with the settings that a QGIS layer can override.

    A plain path is accepted wherever a `Layer` is.

    Parameters
    ----------
    source : str
        A path or GDAL connection string. It can hold credentials, so `repr` omits it.
    name : str
        The name of the layer in messages and reports.
    crs : str, optional
        WKT that overrides the CRS of the source.
    sublayer : str, optional
        The layer or sheet to read from a vector source or workbook that has several.
    nodata_ranges : mapping of int to sequence of (float, float), optional
        Additional nodata values by 1-based band number, as inclusive (minimum, maximum) ranges.
        They are compared with the values after the band's scale and offset are applied.
    ignore_nodata : frozenset of int, optional
        The 1-based numbers of the bands whose declared nodata value is read as data.
    open_options : sequence of str, optional
        GDAL open options, each as "NAME=VALUE".
    """

    source: str = field(repr=False)
    name: str
    crs: str | None = None
    sublayer: str | None = None
    nodata_ranges: Mapping[int, Sequence[tuple[float, float]]] = field(default_factory=dict)
    ignore_nodata: frozenset[int] = frozenset()
    open_options: Sequence[str] = ()

    def make_error(self, problem: str) -> InputError:
        return InputError(f'Layer "{self.name}" {redact_secrets(problem)}')


PathLike = str | os.PathLike[str]
Source = Layer | PathLike


def to_layer(source: Source) -> Layer:
    if isinstance(source, Layer):
        return source
    return Layer(os.fspath(source), derive_layer_name(os.fspath(source)))


def make_missing_crs_error(layer: Layer) -> InputError:
    return layer.make_error(
        "has no coordinate reference system (CRS), so its place and scale are unknown. "
        "Assign the one that it was made in (Layer Properties > Source)."
    )
