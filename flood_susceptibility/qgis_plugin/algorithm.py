"""The base class of all algorithms: metadata, dependency check, input capture, error handling."""

import html
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProcessingOutputNumber,
    QgsProcessingUtils,
)
from qgis.PyQt.QtGui import QIcon

from ..core import CancelledError, InputError
from ..io.redaction import redact_secrets
from .algorithm_run import AlgorithmRun, CapturedInputs, capture_inputs
from .dependencies import BASE_LIBRARIES, check_libraries, describe_import_failure
from .parameters.choices import normalize_choices
from .parameters.factories import Parameter, tr

ICON = Path(__file__).parents[1] / "icon.svg"
# The toolbox sorts groups by name, so the numeric prefixes keep them in workflow order.
GROUPS = {
    "start": "1. Start here",
    "features": "2. Terrain and factors",
    "samples": "3. Samples",
    "train": "4. Train",
    "check": "5. Compare and evaluate",
    "predict": "6. Predict",
    "deliver": "7. Zones and exposure",
    "depth": "8. Depth and loss",
}


def check_parameter_values(
    algorithm: QgsProcessingAlgorithm, parameters: dict[str, Any], context: QgsProcessingContext
) -> tuple[bool, str]:
    """Run QGIS's parameter check with canonical enum values, and redact secrets in its message."""
    try:
        parameters = normalize_choices(algorithm, parameters, context)
    except InputError as error:
        return False, str(error)
    # QGIS rejects a feature selection for a parameter that also accepts rasters.
    for name, value in parameters.items():
        definition = algorithm.parameterDefinition(name)
        is_selection = isinstance(value, QgsProcessingFeatureSourceDefinition)
        if is_selection and definition and definition.type() == "layer":
            parameters[name] = value.source
    is_valid, message = QgsProcessingAlgorithm.checkParameterValues(algorithm, parameters, context)
    if not is_valid and any(str(value).lower().endswith(".txt") for value in parameters.values()):
        message += ". QGIS opens no table named .txt: rename it to .csv."
    return is_valid, redact_secrets(message)


class Algorithm(QgsProcessingAlgorithm):
    """A subclass sets the metadata attributes and defines `make_parameters` and `run_workflow`."""

    identifier: str
    title: str
    group_id: str
    summary: str
    details: str  # paragraphs separated by a blank line
    keywords: str
    required_libraries: Sequence[str] = BASE_LIBRARIES
    number_outputs: Mapping[str, str] = {}  # description of each numeric output, by name

    def make_parameters(self) -> list[Parameter]:
        raise NotImplementedError

    def run_workflow(self, run: AlgorithmRun) -> Mapping[str, float | None] | None:
        """Run the workflow and return the values of `number_outputs`.

        Import the workflow inside this method, so that the toolbox loads quickly.
        """
        raise NotImplementedError

    def name(self) -> str:
        return self.identifier

    def displayName(self) -> str:
        return tr(self.title)

    def groupId(self) -> str:
        return self.group_id

    def group(self) -> str:
        return tr(GROUPS[self.group_id])

    def shortDescription(self) -> str:
        return tr(self.summary)

    def shortHelpString(self) -> str:
        paragraphs = [tr(self.summary), *tr(self.details).split("\n\n")]
        return "\n".join(html.escape(paragraph, quote=False) for paragraph in paragraphs)

    def tags(self) -> list[str]:
        return ["flood", *tr(self.keywords).split(",")]

    def icon(self) -> QIcon:
        return QIcon(str(ICON))

    def svgIconPath(self) -> str:
        return str(ICON)

    def createInstance(self) -> "Algorithm":
        return type(self)()

    def initAlgorithm(self, configuration: Any = None) -> None:
        outputs = [
            QgsProcessingOutputNumber(name, tr(description))
            for name, description in self.number_outputs.items()
        ]
        is_added = [self.addParameter(parameter) for parameter in self.make_parameters()]
        if not all(is_added + [self.addOutput(output) for output in outputs]):
            raise ValueError(f"{self.identifier} uses a name twice.")

    def canExecute(self) -> tuple[bool, str]:
        error_message = check_libraries(self.required_libraries)
        return not error_message, error_message

    def checkParameterValues(
        self, parameters: dict[str, Any], context: QgsProcessingContext
    ) -> tuple[bool, str]:
        return check_parameter_values(self, parameters, context)

    def prepareAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> bool:
        self._inputs = CapturedInputs()
        self._error_message = check_libraries(self.required_libraries)
        try:
            if not self._error_message:
                self._inputs = capture_inputs(self, parameters, context)
        except InputError as error:
            self._error_message = str(error)  # processing.run would hide a message raised from here
        return True

    def processAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> dict[str, Any]:
        feedback = feedback or QgsProcessingFeedback()
        result = self._error_message or self._try_run_workflow(context, feedback)
        if isinstance(result, str):
            # Raised only here, because PyQGIS never frees a traceback or the arrays in its frames.
            raise QgsProcessingException(redact_secrets(result))
        return result

    def _try_run_workflow(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any] | str:
        """Return the results, or the message of an error that the user can fix."""
        inputs, self._inputs = self._inputs, CapturedInputs()
        temp_root = QgsProcessingUtils.tempFolder(context)
        with tempfile.TemporaryDirectory(dir=temp_root, ignore_cleanup_errors=True) as directory:
            run = AlgorithmRun(self, context, feedback, inputs, Path(directory))
            try:
                number_results = self.run_workflow(run) or {}
                return {**run.output_layers.finish_outputs(run.job), **number_results}
            except CancelledError:
                message = tr("Cancelled. No file is left half written.")
            except MemoryError:
                message = tr("Out of memory. Use a smaller area, coarser cells or fewer samples.")
            except ImportError as error:  # SciPy loads its subpackages on first use
                message = describe_import_failure(error.name or "a library", error)
            except (InputError, OSError) as error:
                message = str(error)
            run.output_layers.discard_outputs()
            return message
