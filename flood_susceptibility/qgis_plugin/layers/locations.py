"""Resolve the file and sublayer of inputs and outputs, so that no output overwrites an input."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsDataProvider,
    QgsDataSourceUri,
    QgsExpression,
    QgsExpressionContext,
    QgsExpressionContextScope,
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProviderRegistry,
    QgsProviderSublayerDetails,
    QgsVariantUtils,
    QgsVectorFileWriter,
    QgsVectorLayer,
)

from ...core import InputError
from ...io.redaction import redact_layer_name, redact_source

FILE_PROVIDER = "ogr"  # QGIS's provider for vector files, used here for all files
_PROVIDER_PATTERN = re.compile(r"(\w\w+):(.*)", re.DOTALL)  # memory:, ogr: or postgres:, but not C:
_SPREADSHEET_DRIVERS = {"CSV", "ODS", "XLS", "XLSX"}
_STYLE_TABLES = {"layer_styles", "qgis_projects"}


@dataclass(frozen=True)
class DataSourceLocation:
    """A file, a table in one, or a table in a database on a server."""

    provider: str
    container: str = ""
    table: str = ""

    @property
    def is_file(self) -> bool:
        return self.provider == FILE_PROVIDER and not self.table

    def has_overlap(self, other: "DataSourceLocation") -> bool:
        from ...io.output_transaction import has_common_file

        if not self.container or (self.table and self.table.casefold() != other.table.casefold()):
            return False
        return self.container == other.container or has_common_file(self.container, other.container)


def locate_output(value: Any, context: QgsProcessingContext) -> DataSourceLocation:
    """Return the location of sink `value`; `container` is empty for memory and append sinks."""
    if isinstance(value, QgsProcessingOutputLayerDefinition):
        text, _ = value.sink.valueAsString(context.expressionContext())
        value = None if value.useRemapping() else text
    if not isinstance(value, str) or value in ("", "TEMPORARY_OUTPUT"):
        return DataSourceLocation("memory")
    if match := _PROVIDER_PATTERN.fullmatch(value):
        return _locate_database_table(match[1], match[2])
    path, _, table = value.partition("|layername=")
    if not QgsVectorFileWriter.driverForExtension(Path(path).suffix or "none"):
        path += f".{context.preferredVectorFormat()}"
    return DataSourceLocation(FILE_PROVIDER, path, table)


def locate_layer(layer: QgsMapLayer) -> DataSourceLocation:
    uri = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    if not uri.get("path") or layer.providerType() == "spatialite":
        return _locate_database_table(layer.providerType(), layer.source())
    table = uri.get("layerName") or ""
    if not table and layer.providerType() == "ogr" and layer.dataProvider().storageType() == "GPKG":
        separator = QgsDataProvider.sublayerSeparator()
        tables = [row.split(separator) for row in layer.dataProvider().subLayers()]
        table = next((row[1] for row in tables if int(row[0]) == (uri.get("layerId") or 0)), "")
    return DataSourceLocation(layer.providerType(), uri["path"], table)


def list_model_inputs(context: QgsProcessingContext) -> list[QgsMapLayer]:
    """Return the enclosing Processing model's input layers, which other steps may read."""
    scopes = context.expressionContext().scopes()
    input_scopes = [scope for scope in scopes if scope.name() == "algorithm_inputs"]
    values = [scope.variable(name) for scope in input_scopes for name in scope.variableNames()]
    if input_scopes:  # QGIS creates no variable for a raster-or-vector parameter
        parameter_scopes = [scope for scope in scopes if scope.hasFunction("parameter")]
        outer_scopes = [QgsExpressionContextScope(scope) for scope in parameter_scopes[:1]]
        floods = QgsExpression("parameter('FLOODS')").evaluate(QgsExpressionContext(outer_scopes))
        if isinstance(floods, str):
            floods = QgsProcessingUtils.mapLayerFromString(floods, context)
        values.append(floods)
    return [value for value in values if isinstance(value, QgsMapLayer)]


def _locate_database_table(provider: str, source: str) -> DataSourceLocation:
    uri = QgsDataSourceUri(source)
    table = ".".join(filter(None, [uri.schema(), uri.table()]))
    return DataSourceLocation(provider, uri.database(), table)


def resolve_sublayer(
    layer: QgsMapLayer, parameter: str, may_be_raster: bool
) -> tuple[QgsMapLayer, str]:
    """Return the layer to read and its name in its source. Raise InputError if it is ambiguous."""
    name = redact_layer_name(layer.name(), layer.source())
    if layer.providerType() != "ogr":
        return layer, name
    uri = QgsProviderRegistry.instance().decodeUri("ogr", layer.source())
    if uri.get("layerName"):
        return layer, uri["layerName"]
    if layer.storageType() in _SPREADSHEET_DRIVERS:
        return layer, name
    sublayers = _list_sublayers(layer, "ogr")
    has_index = not QgsVariantUtils.isNull(uri.get("layerId"))
    if has_index or layer.project():
        index = uri["layerId"] if has_index else 0
        name = next((s.name() for s in sublayers if s.layerNumber() == index), name)
        return layer, redact_layer_name(name, layer.source())
    if may_be_raster and layer.storageType() == "GPKG":
        sublayers += _list_sublayers(layer, "gdal")
    if len(sublayers) > 1:
        names = ", ".join(f'"{sublayer.name()}"' for sublayer in sublayers)
        raise InputError(
            f'{parameter} is "{redact_source(layer.source())}", which has {len(sublayers)} layers: '
            f"{names}. Add one of them to the project and select it, or name it in the source, "
            f'as in "{redact_source(sublayers[0].uri())}".'
        )
    if not sublayers:
        return layer, name
    (sublayer,) = sublayers
    if sublayer.layerNumber() > 0:  # QGIS opened a style table that precedes it
        layer = QgsVectorLayer(sublayer.uri(), name)
    return layer, redact_layer_name(sublayer.name(), layer.source())


def _list_sublayers(layer: QgsMapLayer, provider: str) -> list[QgsProviderSublayerDetails]:
    metadata = QgsProviderRegistry.instance().providerMetadata(provider)
    sublayers = metadata.querySublayers(layer.source())
    return [sublayer for sublayer in sublayers if sublayer.name().lower() not in _STYLE_TABLES]
