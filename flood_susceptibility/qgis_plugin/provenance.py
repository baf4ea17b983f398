"""The parameters of a run as text, and the qgis_process command that repeats it."""

import os
import shlex
from typing import Any

from qgis.core import Qgis, QgsProcessingAlgorithm, QgsProcessingContext

from ..core.job import Provenance
from ..io.redaction import redact_secrets, redact_source

_SOURCE_TYPES = {"extent", "file", "layer", "multilayer", "raster", "source"}


def record_provenance(
    algorithm: QgsProcessingAlgorithm, parameters: dict[str, Any], context: QgsProcessingContext
) -> Provenance:
    arguments, parameter_texts = [], {}
    for definition in algorithm.parameterDefinitions():
        name = definition.name()
        default = None if definition.isDestination() else definition.defaultValue()
        texts, _ = definition.valueAsStringList(parameters.get(name, default), context)
        # Reports are shared, so sources are redacted. An extent can also be a layer source.
        is_source = definition.isDestination() or definition.type() in _SOURCE_TYPES
        redact = redact_source if is_source else redact_secrets
        if texts := [redact(text) for text in texts if text]:
            parameter_texts[name] = ", ".join(texts)
            values = [",".join(texts)] if definition.type() == "enum" else texts
            arguments += [f"{name}={value}" for value in values]
    algorithm_id = f"floodsusceptibility:{algorithm.name()}"
    command = _format_command(["qgis_process", "run", algorithm_id, "--", *arguments])
    return Provenance(f"QGIS {Qgis.version()}", command, parameter_texts)


def _format_command(arguments: list[str]) -> str:
    """Join `arguments`, quoted for a POSIX shell, or on Windows for the OSGeo4W Shell."""
    if os.name != "nt":
        return shlex.join(arguments)
    quoted = ['"{}"'.format(argument.replace('"', '""')) for argument in arguments[1:]]
    return " ".join([arguments[0], *quoted])
