"""Convert QGIS layers to workflow inputs, preserving the state that QGIS displays.

A raster is read from its file, with QGIS's CRS and nodata overrides. A vector layer is copied
unless it equals its file: filters, selections, joins and unsaved edits are not in the file.
"""

import math
from dataclasses import dataclass
from pathlib import Path

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransformContext,
    QgsFeatureRequest,
    QgsFeatureSink,
    QgsFields,
    QgsMapLayer,
    QgsProcessingFeatureSource,
    QgsProviderRegistry,
    QgsRasterLayer,
    QgsVariantUtils,
    QgsVectorFileWriter,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
    QgsWkbTypes,
)

from ...core import InputError, Job
from ...io.gdal_errors import raise_gdal_failures
from ...io.redaction import redact_layer_name
from ...io.sources import ROW_NUMBER_FIELD, Layer, make_missing_crs_error
from ...io.tables.field_names import reserve_name
from ...io.tables.sheets import TEXT_SUFFIXES, WORKBOOK_SUFFIXES
from .locations import locate_layer


def _export_wkt(crs: QgsCoordinateReferenceSystem) -> str:
    return crs.toWkt(Qgis.CrsWktVariant.Preferred)


def _is_unmodified_file(layer: QgsVectorLayer) -> bool:
    if layer.providerType() != "ogr" or layer.isEditable() or not layer.crs().isValid():
        return False
    provider = layer.dataProvider()
    uri = QgsProviderRegistry.instance().decodeUri("ogr", layer.source())
    uri_keys = {key for key, value in uri.items() if value and not QgsVariantUtils.isNull(value)}
    extra_keys = uri_keys - {"path", "layerName"}
    if layer.subsetString() or layer.fields() != provider.fields() or extra_keys:
        return False
    if provider.storageType() == "ESRI Shapefile":  # QGIS may use another text encoding
        return all(field.isNumeric() for field in layer.fields()) and uri["path"].endswith(".shp")
    return provider.storageType() == "GPKG"


def _is_unmodified_sheet(layer: QgsVectorLayer) -> bool:
    """Return whether to re-read the file: QGIS assumes the first sheet and a header in row 1."""
    if layer.providerType() != "ogr" or layer.isSpatial() or layer.isEditable():
        return False
    provider = layer.dataProvider()
    uri = QgsProviderRegistry.instance().decodeUri("ogr", layer.source())
    return (
        provider.storageType() in ("CSV", "XLSX", "ODS")
        and Path(uri["path"]).suffix.lower() in (*TEXT_SUFFIXES, *WORKBOOK_SUFFIXES)
        and not (layer.subsetString() or uri.get("openOptions") or uri.get("vsiPrefix"))
        and layer.fields() == provider.fields()
        and provider.encoding().upper() in ("", "UTF-8")
    )


def _decode_gdal_source(layer: QgsRasterLayer) -> tuple[str, list[str]]:
    """Return the name by which GDAL opens the raster, with `authcfg` expanded, and its options."""
    registry = QgsProviderRegistry.instance()
    uri = registry.decodeUri("gdal", layer.dataProvider().dataSourceUri(expandAuthConfig=True))
    uri.pop("credentialOptions", None)  # QGIS gave them to GDAL when it opened the layer
    open_options = uri.pop("openOptions", [])
    return registry.encodeUri("gdal", uri), open_options


def capture_layer(layer: QgsMapLayer) -> "Layer | VectorSnapshot":
    """Return a thread-safe description of `layer`. Call this on the main thread."""
    name = redact_layer_name(layer.name(), layer.source())
    if isinstance(layer, QgsVectorLayer):
        if _is_unmodified_sheet(layer):
            location = locate_layer(layer)
            return Layer(location.container, name, sublayer=location.table or None)
        if _is_unmodified_file(layer):
            location = locate_layer(layer)
            return Layer(location.container, name, _export_wkt(layer.crs()), location.table or None)
        # QGIS treats a layer of geometry collections as a table: without a CRS, and from some
        # formats without its geometries.
        crs = layer.crs() if layer.isSpatial() else layer.dataProvider().crs()
        is_collection = QgsWkbTypes.flatType(layer.wkbType()) == Qgis.WkbType.GeometryCollection
        is_modified = layer.isEditable() or layer.subsetString()
        if is_collection and layer.providerType() == "ogr" and not is_modified:
            location = locate_layer(layer)
            return Layer(location.container, name, sublayer=location.table or None)
        source = QgsVectorLayerFeatureSource(layer)
        return VectorSnapshot(source, name, layer.fields(), layer.wkbType(), crs)
    if layer.type() == Qgis.LayerType.Mesh:
        raise InputError(
            f'Layer "{name}" opened as a mesh. Add one of its variables as a raster layer, '
            'or name it like NETCDF:"/folder/file.nc":variable.'
        )
    if not isinstance(layer, QgsRasterLayer) or layer.providerType() != "gdal":
        raise InputError(
            f'Layer "{name}" is a web map or another service ({layer.providerType()}), '
            "not a file of values. Download or export its data as a GeoTIFF, and use that."
        )
    provider, band_numbers = layer.dataProvider(), range(1, layer.bandCount() + 1)
    source, open_options = _decode_gdal_source(layer)
    raster_layer = Layer(
        source=source,
        open_options=open_options,
        name=name,
        crs=None if layer.crs() == provider.crs() else _export_wkt(layer.crs()),
        nodata_ranges={
            band: [
                (
                    -math.inf if math.isnan(interval.min()) else interval.min(),
                    math.inf if math.isnan(interval.max()) else interval.max(),
                )
                for interval in provider.userNoDataValues(band)
            ]
            for band in band_numbers
        },
        ignore_nodata=frozenset(
            band
            for band in band_numbers
            if provider.sourceHasNoDataValue(band) and not provider.useSourceNoDataValue(band)
        ),
    )
    if not layer.crs().isValid():
        raise make_missing_crs_error(raster_layer)
    return raster_layer


def capture_source(source: QgsProcessingFeatureSource, layer: QgsVectorLayer) -> "VectorSnapshot":
    # The workflows handle invalid geometries.
    source.setInvalidGeometryCheck(Qgis.InvalidGeometryCheck.NoCheck)
    name = redact_layer_name(layer.name(), layer.source())
    return VectorSnapshot(source, name, source.fields(), source.wkbType(), source.sourceCrs())


@dataclass(frozen=True)
class VectorSnapshot:
    """A vector layer's state, safe to read from another thread."""

    source: QgsProcessingFeatureSource | QgsVectorLayerFeatureSource
    name: str
    fields: QgsFields
    geometry_type: Qgis.WkbType
    crs: QgsCoordinateReferenceSystem

    def write_copy(self, path: Path, job: Job) -> Layer:
        def make_read_error(cause: str) -> InputError:
            return InputError(f'Layer "{self.name}" cannot be read: {cause}')

        options = QgsVectorFileWriter.SaveVectorOptions()
        options.driverName = "GPKG"
        # Non-default column names, so that an input's "fid" or "geom" stays an ordinary field.
        column_options = [f"FID={ROW_NUMBER_FIELD}", "GEOMETRY_NAME=_shape_"]
        options.layerOptions = [*column_options, "SPATIAL_INDEX=NO"]
        schema = _deduplicate_field_names(self.fields), self.geometry_type, self.crs
        transform_context = QgsCoordinateTransformContext()
        writer = QgsVectorFileWriter.create(str(path), *schema, transform_context, options)
        numeric_indices = [index for index, field in enumerate(self.fields) if field.isNumeric()]
        with raise_gdal_failures(make_read_error):
            try:
                if writer.hasError():
                    raise make_read_error(writer.errorMessage())
                for feature in job.iter_cancellable(self.source.getFeatures(QgsFeatureRequest())):
                    if feature.id() < 0:  # unsaved, so its key may hold "Autogenerate"
                        for index in (i for i in numeric_indices if isinstance(feature[i], str)):
                            feature[index] = None
                    if not feature.geometry().boundingBox().isFinite():
                        feature.clearGeometry()  # a GeoPackage cannot store its extent
                    if not writer.addFeature(feature, QgsFeatureSink.Flag.FastInsert):
                        raise make_read_error(writer.errorMessage())
            finally:
                del writer  # closes the file
        return Layer(str(path), self.name, _export_wkt(self.crs) or None)


def _deduplicate_field_names(fields: QgsFields) -> QgsFields:
    """Return `fields` with names unique ignoring case, as a GeoPackage requires."""
    unique_fields, used_names = QgsFields(), set[str]()
    for field in fields:
        field.setName(reserve_name(field.name(), used_names))
        unique_fields.append(field)
    return unique_fields
