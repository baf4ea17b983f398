"""One run of an algorithm: its parameters as plain Python values, and its outputs as paths."""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProcessingUtils,
    QgsSettings,
    QgsVariantUtils,
)

from ..core import InputError, Job
from ..core.executor import count_usable_cores
from ..io.redaction import redact_layer_name, redact_secrets, redact_source
from .dependencies import REPORT_LIBRARIES, check_libraries
from .layers.locations import DataSourceLocation, list_model_inputs, locate_layer, resolve_sublayer
from .layers.output_layers import OutputLayers, Style
from .parameters.choices import normalize_choices
from .provenance import record_provenance

_VALUE_READERS = {
    "boolean": "parameterAsBoolean",
    "enum": "parameterAsEnumString",
    "field": "parameterAsString",
    "file": "parameterAsFile",
    "string": "parameterAsString",
}
_LAYER_READERS = {
    "raster": "parameterAsRasterLayer",
    "layer": "parameterAsLayer",
    "multilayer": "parameterAsLayerList",
    "source": "parameterAsVectorLayer",
}


def _is_empty(value: Any) -> bool:
    if value is None or value in ("", []):
        return True
    return not isinstance(value, list) and QgsVariantUtils.isNull(value)


@dataclass
class CapturedInputs:
    """The state of each input layer, captured on the main thread."""

    layers: dict[str, Any] = field(default_factory=dict)  # by parameter name
    # The layer name at each input location. No output may overwrite these.
    locations: dict[DataSourceLocation, str] = field(default_factory=dict)
    parameters: dict[str, Any] = field(default_factory=dict)  # with canonical enum values
    log_messages: list[str] = field(default_factory=list)


def capture_inputs(
    algorithm: QgsProcessingAlgorithm, parameters: dict[str, Any], context: QgsProcessingContext
) -> CapturedInputs:
    from .layers.input_layers import capture_layer, capture_source

    inputs = CapturedInputs(parameters=normalize_choices(algorithm, parameters, context))
    input_layers = list_model_inputs(context)
    for definition in algorithm.parameterDefinitions():
        name, parameter_type = definition.name(), definition.type()
        value: Any = parameters.get(name)
        if parameter_type not in _LAYER_READERS or _is_empty(value):
            continue
        # A selection or feature limit is a separate feature source that refers to its layer.
        is_subset = isinstance(value, QgsProcessingFeatureSourceDefinition)
        layer_parameters = {name: value.source if is_subset else value}
        loaded = getattr(algorithm, _LAYER_READERS[parameter_type])(layer_parameters, name, context)
        layers = loaded if parameter_type == "multilayer" else [loaded]
        expected_count = len(value) if isinstance(value, list) else 1
        if sum(layer is not None and layer.isValid() for layer in layers) < expected_count:
            sources, _ = definition.valueAsStringList(value, context)
            raise InputError(
                f"{definition.description()} ({name}) could not be loaded from "
                f"{', '.join(map(redact_secrets, sources))}."
            )
        for index, layer in enumerate(layers):
            if layer.type() == Qgis.LayerType.Vector:
                may_be_raster = parameter_type == "layer" and isinstance(value, str)
                layers[index], layer_name = resolve_sublayer(layer, name, may_be_raster)
                inputs.log_messages.append(
                    f'{name} is the layer "{layer_name}" of {redact_source(layer.source())}.'
                )
        if is_subset and parameter_type in ("source", "layer"):
            source = QgsProcessingUtils.variantToSource(value, context)
            inputs.layers[name] = capture_source(source, layers[0])
        elif parameter_type == "multilayer":
            inputs.layers[name] = [*map(capture_layer, layers)]
        else:
            inputs.layers[name] = capture_layer(layers[0])
        input_layers += layers
    inputs.locations = {
        locate_layer(layer): redact_layer_name(layer.name(), layer.source())
        for layer in input_layers
    }
    return inputs


class AlgorithmRun:
    def __init__(
        self,
        algorithm: QgsProcessingAlgorithm,
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
        inputs: CapturedInputs,
        temp_directory: Path,
    ) -> None:
        self._algorithm, self._parameters, self._context = algorithm, inputs.parameters, context
        self._layers, self._temp_directory = inputs.layers, temp_directory
        self.output_layers = OutputLayers(
            algorithm, inputs.parameters, context, temp_directory, inputs.locations
        )
        self.job = Job(
            threads=_get_thread_count(context),
            log=feedback.pushInfo,
            warn=feedback.pushWarning,
            on_progress=_make_progress_callback(feedback),
            is_cancelled=feedback.isCanceled,
        )
        for message in inputs.log_messages:
            self.job.log(message)

    def __getitem__(self, name: str) -> Any:
        """Return the value of parameter `name`, else its default, else None."""
        definition = self._algorithm.parameterDefinition(name)
        if definition.type() in _LAYER_READERS:
            self._layers[name] = self._write_snapshots(self._layers.get(name), name)
            return self._layers[name]
        if _is_empty(self._parameters.get(name)):
            default = definition.defaultValue()
            return None if _is_empty(default) else default
        if definition.type() == "crs":
            crs = self._algorithm.parameterAsCrs(self._parameters, name, self._context)
            if not crs.isValid() and not isinstance(self._parameters[name], type(crs)):
                raise InputError(f'{name} is "{self._parameters[name]}", which is no known CRS.')
            return crs.toWkt(Qgis.CrsWktVariant.Preferred) or None
        reader_name = _VALUE_READERS.get(definition.type())
        if definition.type() == "number":
            is_integer = definition.dataType() == Qgis.ProcessingNumberParameterType.Integer
            reader_name = "parameterAsInt" if is_integer else "parameterAsDouble"
        elif definition.type() in ("enum", "field") and definition.allowMultiple():
            is_enum = definition.type() == "enum"
            reader_name = "parameterAsEnumStrings" if is_enum else "parameterAsStrings"
        return getattr(self._algorithm, str(reader_name))(self._parameters, name, self._context)

    def read_keywords(self, *names: str) -> dict[str, Any]:
        """Return the parameters in `names` that exist and have a value, keyed in lower case."""
        values = {name: self[name] for name in names if self._algorithm.parameterDefinition(name)}
        return {name.lower(): value for name, value in values.items() if value is not None}

    def read_extent(self, name: str, raster_parameter: str) -> tuple[float, ...] | None:
        """Return (xmin, ymin, xmax, ymax) in the CRS of the layer in `raster_parameter`."""
        if _is_empty(self._parameters.get(name)):
            return None
        algorithm, parameters, context = self._algorithm, self._parameters, self._context
        crs = algorithm.parameterAsRasterLayer(parameters, raster_parameter, context).crs()
        extent = algorithm.parameterAsExtent(parameters, name, context, crs)
        return extent.xMinimum(), extent.yMinimum(), extent.xMaximum(), extent.yMaximum()

    def prepare_output(self, name: str, style: Style | None = None) -> Any:
        """Return the path that the workflow writes output `name` to, or None if not requested."""
        return self.output_layers.prepare_destination(name, style)

    def prepare_report(self) -> dict[str, Any]:
        """Return the workflow's keywords for the report, and attach provenance to `job`."""
        paths = {
            name.lower(): self.prepare_output(name) for name in ("OUTPUT_REPORT", "OUTPUT_FIGURES")
        }
        if any(paths.values()):
            if error_message := check_libraries(REPORT_LIBRARIES):
                raise InputError(f"{error_message} Or leave out the report.")
            provenance = record_provenance(self._algorithm, self._parameters, self._context)
            self.job = replace(self.job, provenance=provenance)
        return paths | self.read_keywords("TITLE")

    def read_numbers(self, name: str) -> list[float]:
        """Parse numbers separated by commas or, with decimal commas, by semicolons or spaces."""
        text = self[name] or ""
        parts = text.replace(";", " ").split()
        if ";" not in text and (len(parts) < 2 or any(part.endswith(",") for part in parts)):
            parts = text.replace(",", " ").split()
        try:
            numbers = [float(part.replace(",", ".")) for part in parts]
        except ValueError:
            numbers = [math.nan]
        if not all(map(math.isfinite, numbers)):
            raise InputError(f'{name} is "{text}", but it must be numbers with commas between.')
        return numbers

    def _write_snapshots(self, layer: Any, name: str) -> Any:
        if isinstance(layer, list):
            return [self._write_snapshots(item, f"{name}_{i}") for i, item in enumerate(layer)]
        if hasattr(layer, "write_copy"):
            layer = layer.write_copy(self._temp_directory / f"{name}.gpkg", self.job)
        return layer


def _get_thread_count(context: QgsProcessingContext) -> int:
    """Return the lower of the context's limit and Max Threads; a limit <= 0 is ignored."""
    setting = QgsSettings().value("Processing/Configuration/MAX_THREADS", 0, type=int)
    limits = [limit for limit in (context.maximumThreads(), setting) if limit > 0]
    return min(limits, default=count_usable_cores())


def _make_progress_callback(feedback: QgsProcessingFeedback) -> Callable[[float], None]:
    lock = threading.Lock()

    def report_progress(fraction: float) -> None:
        with lock:
            if 100 * fraction >= feedback.progress() + 0.5:
                feedback.setProgress(100 * fraction)

    feedback.setProgress(0)
    return report_progress
