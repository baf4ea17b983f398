"""Factories for Processing's built-in parameter types, with translated labels and help."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from qgis.core import (
    Qgis,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterCrs,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterExtent,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterFolderDestination,
    QgsProcessingParameterMapLayer,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
)
from qgis.PyQt.QtCore import QCoreApplication

Parameter: TypeAlias = QgsProcessingParameterDefinition
SourceType: TypeAlias = Qgis.ProcessingSourceType
POINTS, LINES, POLYGONS = SourceType.VectorPoint, SourceType.VectorLine, SourceType.VectorPolygon
GEOMETRY, TABLE, RASTER = SourceType.VectorAnyGeometry, SourceType.Vector, SourceType.Raster
ANY_LAYER = SourceType.MapLayer
MODEL_FILTER = "Flood models (*.floodmodel)"


def tr(text: str) -> str:
    return QCoreApplication.translate("FloodSusceptibility", text)


def _make_param(cls: type, name: str, label: str, help_text: str, **kwargs: Any) -> Parameter:
    parameter = cls(name, tr(label), **kwargs)
    parameter.setHelp(tr(help_text))
    return parameter


def mark_advanced(*parameters: Parameter) -> list[Parameter]:
    for parameter in parameters:
        parameter.setFlags(parameter.flags() | Qgis.ProcessingParameterFlag.Advanced)
    return list(parameters)


def make_raster(name: str, label: str, help_text: str, optional: bool = False) -> Parameter:
    return _make_param(QgsProcessingParameterRasterLayer, name, label, help_text, optional=optional)


def make_vector(
    name: str, label: str, help_text: str, layer_type: SourceType, optional: bool = False
) -> Parameter:
    kwargs = {"types": [layer_type], "optional": optional}
    return _make_param(QgsProcessingParameterFeatureSource, name, label, help_text, **kwargs)


def make_layer(
    name: str, label: str, help_text: str, layer_types: Sequence[SourceType], optional: bool = False
) -> Parameter:
    kwargs = {"types": list(layer_types), "optional": optional}
    return _make_param(QgsProcessingParameterMapLayer, name, label, help_text, **kwargs)


def make_layer_list(
    name: str, label: str, help_text: str, layer_type: SourceType, optional: bool = True
) -> Parameter:
    kwargs = {"layerType": layer_type, "optional": optional}
    return _make_param(QgsProcessingParameterMultipleLayers, name, label, help_text, **kwargs)


def make_field(
    name: str,
    label: str,
    help_text: str,
    parent: str,
    default: str | None = None,
    multiple: bool = False,
) -> Parameter:
    """Use `make_text` instead if `parent` can be a raster: its field list crashes QGIS 3.44."""
    return _make_param(
        QgsProcessingParameterField,
        name,
        label,
        help_text,
        defaultValue=default,
        parentLayerParameterName=parent,
        allowMultiple=multiple,
        optional=default is None,
    )


def make_choice(
    name: str,
    label: str,
    help_text: str,
    options: Sequence[str],
    default: Any = None,
    multiple: bool = False,
) -> Parameter:
    return _make_param(
        QgsProcessingParameterEnum,
        name,
        label,
        help_text,
        options=list(options),
        allowMultiple=multiple,
        defaultValue=default,
        optional=default is None,
        usesStaticStrings=True,
    )


def make_number(
    name: str,
    label: str,
    help_text: str,
    value_type: type,
    default: float | None = None,
    minimum: float = 0,
    maximum: float = 1e12,
) -> Parameter:
    types = Qgis.ProcessingNumberParameterType
    return _make_param(
        QgsProcessingParameterNumber,
        name,
        label,
        help_text,
        type=types.Integer if value_type is int else types.Double,
        defaultValue=default,
        optional=default is None,
        minValue=minimum,
        maxValue=min(maximum, 2**31 - 1) if value_type is int else maximum,
    )


def make_flag(name: str, label: str, help_text: str, default: bool) -> Parameter:
    return _make_param(QgsProcessingParameterBoolean, name, label, help_text, defaultValue=default)


def make_text(name: str, label: str, help_text: str, optional: bool = True) -> Parameter:
    return _make_param(QgsProcessingParameterString, name, label, help_text, optional=optional)


def make_crs(name: str, label: str, help_text: str) -> Parameter:
    return _make_param(QgsProcessingParameterCrs, name, label, help_text, optional=True)


def make_extent(name: str, label: str, help_text: str) -> Parameter:
    return _make_param(QgsProcessingParameterExtent, name, label, help_text, optional=True)


def make_model(help_text: str, optional: bool = False) -> Parameter:
    kwargs = {"fileFilter": MODEL_FILTER, "optional": optional}
    return _make_param(QgsProcessingParameterFile, "MODEL", "Flood model", help_text, **kwargs)


def make_directory(name: str, label: str, help_text: str) -> Parameter:
    kwargs = {"behavior": Qgis.ProcessingFileParameterBehavior.Folder, "optional": True}
    return _make_param(QgsProcessingParameterFile, name, label, help_text, **kwargs)


def make_raster_output(
    name: str, label: str, help_text: str, optional: bool = False, enabled: bool = False
) -> Parameter:
    """Return a raster destination. With `enabled`, an optional one is created by default."""
    kwargs = {"optional": optional, "createByDefault": enabled or not optional}
    return _make_param(QgsProcessingParameterRasterDestination, name, label, help_text, **kwargs)


def make_vector_output(
    name: str,
    label: str,
    help_text: str,
    layer_type: SourceType,
    optional: bool = False,
    enabled: bool = False,
) -> Parameter:
    kwargs = {"type": layer_type, "optional": optional, "createByDefault": enabled or not optional}
    return _make_param(QgsProcessingParameterFeatureSink, name, label, help_text, **kwargs)


def make_directory_output(name: str, label: str, help_text: str) -> Parameter:
    kwargs = {"optional": True, "createByDefault": False}
    return _make_param(QgsProcessingParameterFolderDestination, name, label, help_text, **kwargs)


def make_file_output(
    name: str,
    label: str,
    help_text: str,
    file_filter: str,
    optional: bool = False,
    enabled: bool = False,
) -> Parameter:
    is_created = enabled or not optional
    kwargs = {"fileFilter": file_filter, "optional": optional, "createByDefault": is_created}
    return _make_param(QgsProcessingParameterFileDestination, name, label, help_text, **kwargs)
