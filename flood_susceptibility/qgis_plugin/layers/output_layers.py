"""Return workflow outputs to QGIS as named, styled layers."""

from collections.abc import Callable, Mapping
from itertools import chain, count
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsFeature,
    QgsFeatureSink,
    QgsFields,
    QgsMapLayer,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProject,
    QgsRasterLayer,
    QgsVectorFileWriter,
    QgsVectorLayer,
)

from ...core import InputError, Job
from ...io.sources import ROW_NUMBER_FIELD, WORKING_COPY_SUFFIX
from ...io.style_files import append_checksum, is_user_edited
from .locations import FILE_PROVIDER, DataSourceLocation, locate_output

Style = Callable[[QgsMapLayer], None]
_SHAPEFILE_SIDECAR_SUFFIXES = {".dbf", ".shx", ".prj", ".cpg", ".qix"}
_NON_LAYER_SUFFIXES = {".qml", ".html", ".htm", ".floodmodel", *_SHAPEFILE_SIDECAR_SUFFIXES}


class _StylePostProcessor(QgsProcessingLayerPostProcessorInterface):
    """Applies a style on load, because Processing ignores a result's sidecar style file."""

    # Keeps instances alive until they run, because QGIS holds no Python reference to them.
    pending: dict[str, "_StylePostProcessor"] = {}  # noqa: RUF012

    def __init__(self, destination: str, style: Style) -> None:
        super().__init__()
        self._destination, self._style = destination, style
        self.pending[destination] = self

    def postProcessLayer(
        self, layer: QgsMapLayer, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> None:
        self._style(layer)
        _make_name_unique(layer, context.project())
        layer.triggerRepaint()
        self.pending.pop(self._destination, None)


def _make_name_unique(layer: QgsMapLayer, project: QgsProject | None) -> None:
    """Number the layer if its name is taken, as in a batch run."""
    others = project.mapLayers().values() if project else ()
    used_names = {other.name() for other in others if other.id() != layer.id()}
    names = chain([layer.name()], (f"{layer.name()} ({number})" for number in count(2)))
    layer.setName(next(name for name in names if name not in used_names))


class OutputLayers:
    def __init__(
        self,
        algorithm: QgsProcessingAlgorithm,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        temp_directory: Path,
        input_locations: Mapping[DataSourceLocation, str],
    ) -> None:
        self._algorithm, self._parameters, self._context = algorithm, parameters, context
        self._temp_directory, self._input_locations = temp_directory, input_locations
        self._files: dict[str, tuple[str, Style | None]] = {}
        self._staged: dict[str, tuple[str, DataSourceLocation, Style | None]] = {}

    def prepare_destination(self, name: str, style: Style | None) -> str | None:
        """Return the path that the workflow writes output `name` to, or None if not requested.

        Common file formats are written directly. Other destinations get a temporary file, which
        `finish_outputs` copies.
        """
        from ...io.vector.writer import DRIVERS, make_layer_name

        if (target := self._locate_target(name)) is None:
            return None
        for location, input_name in self._input_locations.items():
            if target.has_overlap(location):
                raise InputError(
                    f'The output {name} is also the input "{input_name}". Choose another name.'
                )
        is_geopackage = target.container.lower().endswith(".gpkg")
        if is_geopackage and (valid_name := make_layer_name(target.table, "GPKG")) != target.table:
            raise InputError(
                f'{name} names the layer "{target.table}", which a GeoPackage reserves or '
                f'rejects. Choose another name, such as "{valid_name}".'
            )
        is_vector = self._algorithm.parameterDefinition(name).type() == "sink"
        if not is_vector or (target.is_file and Path(target.container).suffix.lower() in DRIVERS):
            self._files[name] = target.container, style
            return target.container
        suffix = ".gpkg" if target.provider == FILE_PROVIDER else WORKING_COPY_SUFFIX
        self._staged[name] = str(self._temp_directory / f"{name}{suffix}"), target, style
        return self._staged[name][0]

    def _locate_target(self, name: str) -> DataSourceLocation | None:
        """Return the location of output `name`, or None if it is not requested."""
        value = self._parameters.get(name)
        parameter_type = self._algorithm.parameterDefinition(name).type()
        if parameter_type == "sink" and value:
            return locate_output(value, self._context)
        if parameter_type in ("fileDestination", "folderDestination"):
            path = self._algorithm.parameterAsFileOutput(self._parameters, name, self._context)
        else:
            path = self._algorithm.parameterAsOutputLayer(self._parameters, name, self._context)
        return DataSourceLocation(FILE_PROVIDER, path) if path else None

    def finish_outputs(self, job: Job) -> dict[str, Any]:
        results = {}
        for name, (path, target, style) in self._staged.items():
            if target.provider == FILE_PROVIDER:
                results[name] = self._convert_output(path, target, job)
                self._load_on_completion(name, results[name])
            else:
                results[name] = self._fill_sink(name, QgsVectorLayer(path), job)
            if style is not None:
                self._register_style(results[name], style)
        for name, (path, style) in self._files.items():
            if not Path(path).exists() and path.lower().endswith(".shp"):
                path = path[:-4] + ".dbf"  # a Shapefile without geometry has only this file
            if Path(path).exists():
                results[name] = path
                self._load_on_completion(name, path)
                if style is not None:
                    self._save_style(name, path, style, job)
        return results

    def _convert_output(self, path: str, target: DataSourceLocation, job: Job) -> str:
        from ...io.vector.conversion import convert_format, store_as_layer

        if target.table:
            store_as_layer(path, target.container, target.table, job)
            return f"{target.container}|layername={target.table}"
        driver = QgsVectorFileWriter.driverForExtension(Path(target.container).suffix)
        convert_format(path, target.container, driver, job)
        return target.container

    def _load_on_completion(self, name: str, source: str) -> None:
        """Register a vector output for loading, as QGIS does when it creates a sink."""
        value, definition = self._parameters.get(name), self._algorithm.parameterDefinition(name)
        if not isinstance(value, QgsProcessingOutputLayerDefinition) or definition.type() != "sink":
            return
        if value.destinationProject:
            title = value.destinationName or definition.description()
            hint = QgsProcessingUtils.LayerHint.Vector
            details = QgsProcessingContext.LayerDetails(title, value.destinationProject, name, hint)
            self._context.addLayerToLoadOnCompletion(source, details)

    def discard_outputs(self) -> None:
        """Remove the file outputs from the layers that QGIS loads. Call this after a failure."""
        to_load = self._context.layersToLoadOnCompletion()
        unwritten = {path for path, _ in self._files.values()}
        if unwritten & set(to_load):
            remaining = {key: details for key, details in to_load.items() if key not in unwritten}
            self._context.setLayersToLoadOnCompletion(remaining)

    def _save_style(self, name: str, path: str, style: Style, job: Job) -> None:
        """Write a sidecar .qml file, which QGIS applies whenever the output is opened later."""
        is_raster = self._algorithm.parameterDefinition(name).type() == "rasterDestination"
        layer_class = QgsRasterLayer if is_raster else QgsVectorLayer
        options = layer_class.LayerOptions()
        options.loadDefaultStyle, options.skipCrsValidation = False, True
        layer = layer_class(path, "", "gdal" if is_raster else "ogr", options)
        if layer.isSpatial():
            style(layer)
            if _can_write_style_file(Path(path)):
                _write_style_file(layer, Path(path).with_suffix(".qml"), job)
            self._register_style(path, style, layer.name())

    def _register_style(self, destination: str, style: Style, title: str = "") -> None:
        """Apply `style` on load. `title` replaces the default layer name, but not a custom one."""
        if self._context.willLoadLayerOnCompletion(destination):
            details = self._context.layerToLoadOnCompletionDetails(destination)
            details.setPostProcessor(_StylePostProcessor(destination, _keep_layer_name(style)))
            definition = self._algorithm.parameterDefinition(details.outputName)
            if title and definition and details.name == definition.description():
                details.name = title

    def _fill_sink(self, name: str, layer: QgsVectorLayer, job: Job) -> str:
        fields = QgsFields(layer.fields())
        first_index = int(fields.at(0).name() == ROW_NUMBER_FIELD)  # 0 keeps a user's key
        if first_index:
            fields.remove(0)
        flags = QgsFeatureSink.SinkFlag.RegeneratePrimaryKey
        sink, destination = self._algorithm.parameterAsSink(
            self._parameters, name, self._context, fields, layer.wkbType(), layer.crs(), flags
        )

        def add_feature(feature: QgsFeature) -> bool:
            values = feature.attributes()[first_index:]
            feature.setFields(fields, False)
            feature.setAttributes(values)
            return sink.addFeature(feature, QgsFeatureSink.Flag.FastInsert)

        is_added = all(map(add_feature, job.iter_cancellable(layer.getFeatures())))
        if not (is_added and sink.flushBuffer()):
            raise InputError(f"Writing {name} failed: {sink.lastError()}")
        return destination


def _write_style_file(layer: QgsMapLayer, path: Path, job: Job) -> None:
    if is_user_edited(path):
        job.warn(
            f'The style "{path.name}" was edited or has another origin, so it is kept. Its legend '
            "may not match the new output. Delete it and run again to get a new one."
        )
        return
    _, is_saved = layer.saveNamedStyle(str(path), QgsMapLayer.StyleCategory.Symbology)
    if is_saved:
        append_checksum(path)


def _can_write_style_file(path: Path) -> bool:
    """Return False if another layer may own the .qml file, such as floods.shp for floods.tif."""
    siblings = (file for file in path.parent.iterdir() if file != path)
    suffixes = (file.suffix.lower() for file in siblings if file.stem == path.stem)
    return not path.with_suffix(".qml").exists() or _NON_LAYER_SUFFIXES.issuperset(suffixes)


def _keep_layer_name(style: Style) -> Style:
    def apply_style(layer: QgsMapLayer) -> None:
        name = layer.name()
        if layer.isSpatial():
            style(layer)
        layer.setName(name)

    return apply_style
